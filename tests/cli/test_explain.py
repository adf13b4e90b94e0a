import json

import numpy as np
import pytest
from confluent_kafka import TopicPartition

from driftgauge.explaining import sample, topic
from driftgauge.formats.wire import Decoder
from driftgauge.sources import topic_source
from driftgauge.streaming.producer import Producer
from driftgauge.streaming.replay import Replay
from driftgauge.streaming.settings import Cluster
from driftgauge.streaming.topics import Topic, connect, ensure_topics
from driftgauge.windows.record import WindowId
from tests.support.commands import run
from tests.support.drift_records import MARKUP, START, publish, record
from tests.support.shifted import calibrated, traffic

LABELS = (f"cat {MARKUP}", "dog")


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("store")
    calibrated(folder, "timed", window="10s")
    return calibrated(folder, MARKUP, LABELS)


@pytest.fixture
def explain(store):
    return lambda *arguments, code=0: run("explain", *arguments, "--store", store.name, code=code)


def shown(result):
    explanation = json.loads(result.stdout)
    return explanation, [event for cluster in explanation["clusters"] for event in cluster["events"]]


@pytest.fixture
def week(tmp_path):
    """A clean window, a drifted one, and five events more."""
    parts = [traffic(3, 500, 0, LABELS), traffic(4, 505, 0.2, LABELS)]
    embeddings, labels, ids = map(np.concatenate, zip(*parts, strict=True))
    np.savez(tmp_path / "week.npz", embeddings=embeddings, labels=labels, ids=ids)
    return tmp_path / "week.npz"


def in_week(offset):
    return WindowId(MARKUP, "week.npz", 0, offset)


def test_a_files_window_shows_its_drifted_rows(explain, week):
    explanation, events = shown(explain(in_week(500), week, "--json"))
    ids = np.load(week)["ids"]
    assert len(events) >= 10
    assert all(event["id"] == ids[event["offset"]] and event["id"].startswith("new") for event in events)
    assert explanation["labels"] == [LABELS[0]]
    assert all(cluster["share"] > 5 * cluster["baseline_share"] for cluster in explanation["clusters"])
    assert 0.1 < sum(cluster["share"] for cluster in explanation["clusters"]) < 0.25


def test_the_papers_method_is_explained_too(week, tmp_path):
    plain = calibrated(tmp_path / "store", MARKUP, LABELS, method="paper")
    _, events = shown(run("explain", in_week(500), week, "--json", "--store", plain.name))
    assert len(events) >= 10
    assert all(event["id"].startswith("new") for event in events)


def test_a_clean_or_tiny_window_invents_nothing(explain, week, monkeypatch):
    monkeypatch.chdir(week.parent)
    assert "No cluster of events" in explain(in_week(0)).stdout
    assert "Too few events" in explain(in_week(1000)).stdout


def test_names_stay_text_in_the_terminal(explain, week):
    text = explain(in_week(500), week).stdout
    assert "Cluster 1: " in text
    assert "This window" in text
    assert text.count("[bold]\\n\\x1b[2J&amp;") > 10
    assert "\x1b" not in text


def test_bad_ids_are_named(explain, week):
    assert "is not a window id" in explain("yesterday", code=1).stderr
    assert "begins at offset 7 of week.npz" in explain(in_week(7), week, code=1).stderr
    assert "not of week.npz" in explain(WindowId(MARKUP, "other.npz", 0, 0), week, code=1).stderr
    assert "has no model" in explain("nobody:week.npz:0:0", week, code=1).stderr


def test_a_time_window_leaves_out_its_neighbours_events(explain, tmp_path):
    """A clean window's events lie between those of the drifted one before it."""
    parts = zip(traffic(5, 500, 0.5), traffic(6, 500), strict=True)
    embeddings, labels, ids = (np.stack(pair, axis=1).reshape(1000, *pair[0].shape[1:]) for pair in parts)
    np.savez(
        tmp_path / "t.npz",
        embeddings=embeddings,
        labels=labels,
        ids=ids,
        times=START + np.tile([9_000, 11_000], 500),
    )
    explanation, events = shown(explain("timed:t.npz:0:1", tmp_path / "t.npz", "--json"))
    assert (explanation["examined"], events) == (500, [])
    assert shown(explain("timed:t.npz:0:0", tmp_path / "t.npz", "--json"))[1]


@pytest.fixture
def records(bootstrap, unique, store):
    """Two drifted windows in a topic, with another model's events among theirs."""
    ensure_topics(connect(Cluster(bootstrap)), Topic(unique, 1))
    for seed in range(4):
        for model, count in ((MARKUP, 250), ("other", 30)):
            with Producer(model, bootstrap, unique, when_full="wait") as producer:
                producer.send_batch(*traffic(10 + seed, count, 0.3, LABELS))
    source = topic_source(Replay.between(Cluster(bootstrap), unique, Decoder(), None, None))
    return list(source.score(MARKUP, store.revision(MARKUP)))


def test_a_topics_window_is_found_or_scored_again(explain, records, bootstrap, unique):
    arguments = records[0].window_id, "--bootstrap", bootstrap, "--drift-topic", f"{unique}-drift", "--json"
    scored_again = explain(*arguments)
    assert "scored again" in scored_again.stderr
    publish(bootstrap, f"{unique}-drift", [b"foreign", *records, *(record(n, MARKUP) for n in range(3000))])
    found = explain(*arguments)
    assert (found.stderr, found.stdout) == ("", scored_again.stdout)
    explanation, events = shown(found)
    assert explanation["examined"] == 500
    assert {event["id"][:3] for event in events} == {"new"}


def test_a_large_window_is_sampled(explain, records, bootstrap, monkeypatch):
    monkeypatch.setattr(topic, "MAX_READ_EVENTS", 400)
    monkeypatch.setattr(sample, "MAX_EVENTS", 300)
    explanation, events = shown(explain(records[1].window_id, "--bootstrap", bootstrap, "--json"))
    assert 250 < explanation["examined"] < 350
    assert f"From a sample of {explanation['examined']} of 500 events." in explanation["notes"]
    assert events[0]["id"].startswith("new")


def test_events_that_kafka_does_not_have_get_a_clear_message(explain, records, bootstrap, unique):
    admin = connect(Cluster(bootstrap))
    for deletion in admin.delete_records([TopicPartition(unique, 0, 100)]).values():
        deletion.result()
    messages = {
        records[0].window_id: "Retention has deleted this window's events",
        WindowId(MARKUP, unique, 0, 10**9): "ends before this window does",
        WindowId(MARKUP, unique, 5, 0): "partition 5",
        WindowId(MARKUP, "gone.npz", 0, 0): "give the file after the window id",
    }
    for window_id, message in messages.items():
        assert message in explain(window_id, "--bootstrap", bootstrap, code=1).stderr
