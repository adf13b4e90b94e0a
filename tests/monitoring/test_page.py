"""The live page in Chromium, over real Kafka."""

import re
import socket
import subprocess
import sys
from urllib.parse import urlencode, urlsplit

import pytest
from playwright.sync_api import expect

from driftgauge.streaming.producer import Producer
from driftgauge.streaming.settings import Cluster
from driftgauge.streaming.topics import connect, ensure_topics, events_topic
from tests.support.drift_records import MARKUP, label, publish, record
from tests.support.shifted import calibrated, traffic

LABELS = (f"cat {MARKUP}", "dog")


@pytest.fixture
def send(bootstrap, unique, tmp_path):
    """Runs a real worker, and gives a function that sends it windows of a model with markup for a name."""
    calibrated(tmp_path / "store", MARKUP, LABELS)
    topic = f"{unique}-events"
    ensure_topics(connect(Cluster(bootstrap)), events_topic(topic))
    options = {
        "bootstrap": bootstrap, "store": tmp_path / "store", "topic": topic, "drift-topic": unique,
        "dead-letter-topic": f"{unique}-dead", "group": unique, "metrics-port": 0,
    }  # fmt: skip
    command = [sys.executable, "-m", "driftgauge", "worker", *(f"--{k}={v}" for k, v in options.items())]

    def send_windows(seed, windows, drifted):
        with Producer(MARKUP, bootstrap, topic, when_full="wait") as producer:
            producer.send_batch(*traffic(seed, 500 * windows, drifted, LABELS))

    with subprocess.Popen(command) as worker:
        yield send_windows
        worker.terminate()


def test_drift_appears_live_and_a_click_leads_to_its_events(page, serve, send):
    page.goto(url := serve())
    send(seed=3, windows=6, drifted=0)
    expect(page.locator(".model .value b").last).to_have_text("6 windows")
    expect(page.locator(".model .badge")).to_have_text("Healthy")
    assert page.locator(".model h2").text_content() == MARKUP
    page.locator(".model").click()
    expect(page.locator("h1 .badge")).to_have_text("Healthy")

    send(seed=4, windows=14, drifted=0.2)
    expect(page.locator("h1 .badge")).to_have_text("Alert")
    expect(page.locator(".headline")).to_contain_text("Sustained drift since")
    expect(page.locator(".ranks tbody td:nth-child(3)").first).to_have_text("14")
    assert page.locator(".ranks .name").first.text_content() == LABELS[0]
    expect(page.locator(".cluster").first, "an alert opens its events by itself").to_be_visible()

    chart = page.locator(".timeline .u-over")
    chart.click(position={"x": chart.bounding_box()["width"] * 15.5 / 20, "y": 100})
    expect(page.locator(".facts")).to_contain_text("7500 to 7999")
    expect(page.locator(".cluster").first.locator("td:first-child")).to_have_text([re.compile("^new-4-")] * 5)
    assert page.locator(".events td:nth-child(2)").first.text_content() == LABELS[0]
    assert page.locator(".picture circle.cluster-1").count() > 10
    assert page.locator("main img, main script").count() == 0

    link = page.url
    page.goto(url)
    page.goto(link)
    expect(page.locator(".facts")).to_contain_text("7500 to 7999")
    page.get_by_role("button", name="Show the events").click()
    expect(page.locator(".cluster").first).to_contain_text("of the baseline")


def test_missing_empty_and_stale_say_what_is_wrong(page, serve, bootstrap, unique):
    page.goto(serve())
    expect(page.locator("#notices")).to_contain_text("A worker creates it")
    publish(bootstrap, unique, [])
    expect(page.locator("#notices")).to_contain_text("No windows yet")
    publish(bootstrap, unique, [record(0, "silent"), b"not a record"], seconds_ago=3600)
    publish(bootstrap, unique, [record(0, "fine"), record(0, "worst", 2, alert=True)])
    expect(page.locator(".model .badge")).to_have_text(["Alert", "Stale", "Healthy"])
    expect(page.locator(".model").nth(1)).to_contain_text("No window for 60 min")
    expect(page.locator("#notices")).to_contain_text("Skipped 1 message")


def test_it_says_when_kafka_is_away(page, serve):
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        page.goto(serve(address=f"127.0.0.1:{refusing.getsockname()[1]}"))
        expect(page.locator("#notices")).to_contain_text(re.compile("cannot reach Kafka.*Connection refused"))
        expect(page.locator("#connection")).to_have_text("Disconnected")


def test_it_says_when_the_monitor_is_away_and_recovers(page, serve, monitors, bootstrap, unique):
    publish(bootstrap, unique, [record(0), record(1)])
    url = serve()
    page.goto(f"{url}#model=ranker")
    expect(page.locator("h1 .badge")).to_have_text("Healthy")
    monitors.close()
    expect(page.locator("#notices")).to_contain_text("The monitor does not answer")
    publish(bootstrap, unique, [record(2, ratio=2, alert=True)])
    serve(port=urlsplit(url).port)
    expect(page.locator(".chip")).to_contain_text("1 window")
    expect(page.locator("#connection")).to_have_text("Live")
    expect(page.locator(".failure")).to_contain_text("There is no store")
    page.errors[:] = [text for text in page.errors if not re.search("net::ERR_|does not answer|503", text)]


def test_a_link_finds_an_old_window_among_partitions_and_labels(page, serve, bootstrap, unique):
    def labels(number):
        return (
            label("rare", 3 if number == 5 else 0.9),
            *(label(f"l{(number + k) % 1000}") for k in range(25)),
        )

    windows = [(number, partition) for partition in (0, 1) for number in range(700)]
    publish(bootstrap, unique, (record(n, "a b", partition=p, labels=labels(n)) for n, p in windows))
    page.goto(f"{serve()}#{urlencode({'model': 'a b', 'window': '1-5000'})}")
    expect(page.locator(".facts")).to_contain_text("a%20b:events:1:5000")
    expect(page.locator(".ranks tbody tr").first).to_have_text("rare23.00×")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".facts")).to_contain_text("a%20b:events:0:6000")
    page.get_by_label("Partition").select_option("1")
    expect(page.locator(".ranks tbody tr").first).to_have_text("rare13.00×")
    page.get_by_label("Find a label").fill("L333")
    expect(page.locator(".ranks .name")).to_have_text(["l333"])
