import io
import re
import subprocess
import sys

import numpy as np
import pytest
from matplotlib.image import imread
from playwright.sync_api import expect

from driftgauge.monitoring.report import write_report
from tests.support.commands import run
from tests.support.drift_records import MARKUP, label, record
from tests.support.shifted import calibrated, traffic


def test_score_writes_one_file_that_shows_the_events_offline(page, tmp_path):
    calibrated(tmp_path / "store", "pets")
    parts = zip(traffic(3, 3000), traffic(4, 3000, drifted=0.2), strict=True)
    embeddings, labels, ids = map(np.concatenate, parts)
    np.savez(tmp_path / "week.npz", embeddings=embeddings, labels=labels, ids=ids)
    report = tmp_path / "report.html"
    run("score", tmp_path / "week.npz", "--model", "pets", "--store", tmp_path / "store", "--report", report)

    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.as_uri())
    expect(page.locator(".headline")).to_have_text("6 of 12 windows drifted, with 1 alert.")
    expect(page.locator(".detail h2")).to_contain_text("row ")
    expect(page.locator(".cluster").first.locator("td:first-child")).to_have_text([re.compile("^new-4-")] * 5)
    assert requests == [report.as_uri()]


@pytest.mark.parametrize("name", [MARKUP, "</script><!--<script>", "__proto__", "$data \u2028 \\u003c"])
def test_names_stay_text(page, tmp_path, name):
    write_report([record(0, name, 2, labels=(label(name, 2),), topic=name)], tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    page.locator(".labels .u-over").click()
    for place in ("h1", ".ranks", ".shares", ".facts", ".labels .tip"):
        assert page.locator(f"{place} .name").text_content() == name
    assert page.locator("main img, main script").count() == 0


def test_it_fits_a_phone_and_follows_the_dark_scheme(page, tmp_path):
    labels = tuple(label(f"{'long' * 48}{number}", 2) for number in range(1000))
    write_report((record(n, "m" * 200, 2, alert=True, labels=labels) for n in range(30)), tmp_path / "r.html")
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    page.goto((tmp_path / "r.html").as_uri())
    page.locator(".chip").click()
    expect(page.locator(".detail")).to_contain_text("leaves out the 980 least affected labels")
    expect(page.locator(".cause")).to_be_in_viewport()
    expect(page.locator("body")).to_have_css("background-color", "rgb(15, 18, 23)")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_100_000_windows_can_be_zoomed_down_to_one(page, tmp_path):
    records = (record(n, ratio=2, alert=True) if n == 77_777 else record(n) for n in range(100_000))
    write_report(records, tmp_path / "report.html")
    assert (tmp_path / "report.html").stat().st_size < 15e6
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator(".headline")).to_have_text("1 of 100,000 windows drifted, with 1 alert.")
    page.locator(".chip").click()
    expect(page.locator(".facts")).to_contain_text("77777000 to 77777999")

    box = page.locator(".timeline .u-over").bounding_box()
    page.mouse.move(box["x"] + 100, box["y"] + 50)
    page.mouse.down()
    page.mouse.move(box["x"] + 200, box["y"] + 50, steps=3)
    page.mouse.up()
    expect(page.locator(".chip")).to_have_count(0)
    expect(page.locator(".facts")).to_contain_text("77777000 to 77777999")
    page.get_by_role("button", name="Zoom out").click()
    expect(page.locator(".chip")).to_have_count(1)


def test_an_alerts_onset_is_marked_where_its_drift_began(page, tmp_path):
    alerting = {"ratio": 2, "alert": True, "onset_offset": 5_000}
    write_report([record(n, **alerting if n >= 15 else {}) for n in range(20)], tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator(".chip")).to_have_count(1)
    box = page.locator(".timeline .u-over").bounding_box()
    picture = imread(io.BytesIO(page.screenshot(clip=box | {"height": box["height"] / 3})))
    red = (picture[..., 0] > 0.7) & (picture[..., 1] < 0.45)
    assert set(np.rint(20 * np.flatnonzero(red.sum(axis=0) > 10) / box["width"])) == {5}


def test_windows_without_a_score_and_no_windows_at_all(page, tmp_path):
    unscored = record(0, status="too_few_events", fdd=None, threshold=None, labels=())
    write_report([unscored], tmp_path / "one.html")
    page.goto((tmp_path / "one.html").as_uri())
    page.locator(".timeline .u-over").click()
    expect(page.locator(".cause")).to_contain_text("too few events")
    write_report([], tmp_path / "none.html")
    page.goto((tmp_path / "none.html").as_uri())
    expect(page.locator("#notices")).to_contain_text("No windows")


def test_a_report_needs_neither_kafka_nor_a_web_server():
    check = "import sys, driftgauge.monitoring.report; assert not {'confluent_kafka', 'aiohttp'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
