"""fit, calibrate and score, on files and on replays."""

import json
import time

import numpy as np
import pytest
from confluent_kafka import Producer

from driftgauge import Store
from driftgauge.limits import MAX_LISTED_LABELS
from tests.support.commands import run
from tests.support.streams import EPOCH_MS, activate, draw, messages, small_gauge

QUICK = ("--window", 100, "--resamples", 500)


@pytest.fixture
def cli(tmp_path):
    """Runs a command for model m. A tuple of arrays stands for a file of them."""

    def command(verb, source, *options, code=0):
        if isinstance(source, tuple):
            path = tmp_path / f"{verb}.npz"
            np.savez(path, **dict(zip(("embeddings", "labels", "timestamp"), source, strict=False)))
            source = path
        return run(verb, source, "--model", "m", "--store", tmp_path / "store", *options, code=code)

    command.store = Store(tmp_path / "store")
    return command


@pytest.fixture
def calibrated(cli):
    cli("fit", draw(3000, 1))
    cli("calibrate", draw(3000, 2), *QUICK)
    return cli


def records(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_only_a_calibrated_revision_scores(cli):
    cli("fit", draw(3000, 1))
    assert cli.store.active("m") is None
    assert "calibrate" in cli("score", draw(200, 3), code=1).output


def test_a_report_to_a_missing_folder_is_refused_before_any_scoring(calibrated, tmp_path):
    result = calibrated("score", draw(200, 3), "--report", tmp_path / "missing" / "report.html", code=2)
    assert "no folder" in result.stderr and not result.stdout


def test_a_report_never_overwrites_a_file_of_data(calibrated, tmp_path):
    (week := tmp_path / "week.npz").write_bytes(b"embeddings")
    assert "end in .html" in calibrated("score", draw(200, 3), "--report", week, code=2).stderr
    assert week.read_bytes() == b"embeddings"


def test_a_short_last_window_is_partial(calibrated):
    found = records(calibrated("score", draw(250, 3), "--json"))
    assert [(r["first_offset"], r["count"], r["partial"]) for r in found] == [
        (0, 100, False),
        (100, 100, False),
        (200, 50, True),
    ]
    assert found[2]["threshold"] > found[0]["threshold"]
    table = calibrated("score", draw(250, 3, shift=1)).stdout
    assert "(partial)" in table and "3 windows: 3 with drift" in table


def test_a_revision_can_be_tried_before_it_is_active(calibrated):
    calibrated("calibrate", draw(3000, 4), *QUICK, "--window", 50, "--no-activate")
    assert calibrated.store.active("m") == 2
    assert {r["count"] for r in records(calibrated("score", draw(200, 3), "--json", "--revision", 3))} == {50}


def test_a_drift_is_not_learnt_unless_it_is_accepted(calibrated):
    drifted = draw(3000, 4, shift=0.5)
    assert "--accept-drift" in calibrated("calibrate", drifted, *QUICK, code=1).output
    assert calibrated.store.active("m") == 2
    calibrated("calibrate", draw(3000, 5), *QUICK)
    assert calibrated.store.active("m") == 4
    calibrated("calibrate", drifted, *QUICK, "--accept-drift")
    assert calibrated.store.active("m") == 5


def test_time_windows_go_through_calibrate_and_score(cli):
    cli("fit", draw(3000, 1))
    cli("calibrate", (*draw(3000, 2), EPOCH_MS + 10 * np.arange(3000)), *QUICK, "--window", "1s")
    times = EPOCH_MS + np.concatenate([np.arange(0, 1000, 2), np.arange(1000, 2000, 20), [2000, 2001]])
    busy, calm, empty = records(cli("score", (*draw(len(times), 3), times), "--json"))
    assert [r["count"] for r in (busy, calm, empty)] == [500, 50, 2]
    assert busy["threshold"] < calm["threshold"]
    assert (empty["status"], empty["fdd"], empty["drift"]) == ("too_few_events", None, False)


@pytest.mark.parametrize("labels", [3, MAX_LISTED_LABELS + 1])
@pytest.mark.parametrize("options", [(), ("--json",)])
def test_events_without_the_baselines_labels_are_remarked_on(cli, labels, options):
    activate(cli.store, "m", small_gauge(labels=labels))
    traffic = draw(200, 3, labels=labels)
    assert "--label-column" in cli("score", traffic[:1], *options).stderr
    assert not cli("score", traffic, *options).stderr


def test_a_baseline_without_labels_asks_for_none(cli):
    cli("fit", draw(3000, 1)[:1])
    cli("calibrate", draw(3000, 2)[:1], *QUICK)
    assert not cli("score", draw(200, 3)[:1]).stderr


@pytest.mark.parametrize(
    ("verb", "source", "options", "cause"),
    [
        ("fit", "missing.npz", (), "missing.npz"),
        ("fit", draw(5, 1), (), "at least"),
        ("fit", draw(100, 1), ("--since", "1d"), "kafka://"),
        ("fit", "kafka://127.0.0.1", (), "HOST:PORT/TOPIC"),
        ("fit", "kafka://127.0.0.1/t", ("--since", "yesterday"), "is not a time"),
        ("fit", "kafka://127.0.0.1/t", ("--since", "1d", "--until", "2d"), "is not before"),
        ("score", "kafka://127.0.0.1/t", ("--follow", "--until", "1d"), "never ends"),
        ("calibrate", draw(30, 1), (), "at least"),
        ("calibrate", draw(3000, 1), ("--window", "often"), "not a window size"),
        ("calibrate", draw(3000, 1), ("--alpha", 2), "alpha"),
        ("score", draw(100, 1, dimension=7), (), "7 dimensions, not 12"),
        ("score", draw(100, 1), ("--label-field", "y"), "Use --label-column"),
        ("score", draw(100, 1), ("--revision", 9), "revision 9"),
    ],
)
def test_bad_use_gets_its_cause(calibrated, verb, source, options, cause):
    assert cause in calibrated(verb, source, *options, code=1).output


def test_a_replay_keeps_to_its_time_range_and_its_model_and_commits_nothing(rig, cli):
    producer, now = Producer(rig.cluster.config()), int(time.time() * 1000)
    for seed, (model, hours, count) in enumerate(
        [("m", 30, 50), ("m", 5, 300), ("other", 5, 70), ("m", 1, 90)]
    ):
        for value in messages(model, *draw(count, seed)):
            producer.produce(rig.settings.topic, value, timestamp=now - hours * 3_600_000)
    producer.flush()
    assert "440 events" in cli("fit", rig.url).output
    assert "300 events" in cli("fit", rig.url, "--since", "1d", "--until", "2h").output
    assert "--since" in cli("fit", rig.url, "--since", "10m", code=1).output
    groups = rig.admin.list_consumer_groups().result().valid
    assert "driftgauge-reader" not in {group.group_id for group in groups}
    assert "nowhere" in cli("fit", f"{rig.url}-nowhere", code=1).output


def test_a_replay_stops_at_the_end_that_it_saw(rig):
    rig.send(messages("m", *draw(100, 1)))
    replay = rig.replay()
    rig.send(messages("m", *draw(100, 2)))
    assert sum(len(events) for batch in replay.batches() for _, events in batch.groups) == 100
