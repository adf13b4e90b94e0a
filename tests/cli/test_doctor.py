import json
import re

import numpy as np
import pytest

from driftgauge.streaming import topics
from driftgauge.streaming.reading import read_stretch, reader
from tests.support.commands import run
from tests.support.streams import activate, draw, messages, small_gauge
from tools.rig import Rig


@pytest.fixture
def rig(bootstrap, tmp_path):
    with Rig(bootstrap, tmp_path, 2) as rig:
        activate(rig.store, "m", small_gauge())
        yield rig


def doctor(rig, *options, code=0):
    """Each check's findings, as (level, text)."""
    findings = {}
    for line in run("doctor", "--json", *options, env=rig.environment, code=code).stdout.splitlines():
        check, level, text = json.loads(line).values()
        findings.setdefault(check, []).append((level, text))
    return findings


def test_before_the_first_worker_it_passes_and_creates_nothing(rig):
    rig.send(messages("m", *draw(150, 0)))
    rig.send(messages("m", *draw(20, 1)), partition=1)
    files = sorted(rig.folder.rglob("*"))
    findings = doctor(rig)
    assert [level for level, _ in findings["topics"]] == ["ok", "warn", "warn", "warn"]
    assert findings["events"] == [("ok", "'m': 120 events fit revision 1.")]
    assert [name for name in topics.metadata(rig.admin).topics if rig.settings.group in name] == [
        rig.settings.topic
    ]
    groups = rig.admin.list_consumer_groups().result().valid
    assert rig.settings.group not in [group.group_id for group in groups]
    assert sorted(rig.folder.rglob("*")) == files
    stretches = rig.replay("__transaction_state").stretches
    with reader(rig.cluster) as consumer:
        for partition, offsets in stretches.items():
            for read in read_stretch(consumer, "__transaction_state", partition, offsets.start, offsets.stop):
                assert not any(rig.settings.group.encode() in message.key() for message in read)


def test_it_does_not_disturb_a_running_worker(rig):
    worker = rig.start_worker("--commit-interval", "200ms")
    rig.send(messages("m", *draw(150, 0)))
    rig.catch_up()
    assert {level for found in doctor(rig).values() for level, _ in found} == {"ok"}
    rig.send(messages("m", *draw(50, 1)))
    rig.catch_up()
    assert [record.first_offset for record in rig.records()] == [0, 100]
    assert len(worker.logged("partitions assigned")) == 1
    assert not worker.logged("partitions revoked") + worker.logged("transaction failed; restoring")


def test_it_tells_how_events_differ_from_their_baselines(rig):
    for model in ("wide", "holes", "spelt", "bare"):
        activate(rig.store, model, small_gauge())
    embeddings, labels = draw(10, 0)
    holes = embeddings.copy()
    holes[3, 0] = np.nan
    rig.send(
        [
            *messages("wide", *draw(10, 0, dimension=13)),
            *messages("holes", holes, labels),
            *messages("spelt", embeddings, ["cat"] * 10),
            *messages("bare", embeddings, [""] * 10),
            *messages("new", embeddings, labels),
            b"not an event",
        ]
    )
    findings = doctor(rig, code=1)["events"]
    expected = [
        ("fail", r"'wide': 10 of 10 .* 13 dimensions, not 12 \(partition 0, offset 9\)"),
        ("warn", r"'holes': 1 of 10 .* NaN.* offset 13"),
        ("warn", r"'spelt': .* lacks the labels 'cat'"),
        ("warn", r"'bare': .* no labels"),
        ("warn", r"skip the events of 'new'"),
        ("warn", r"1 of 51 .* --event-schema"),
    ]
    assert len(findings) == len(expected)
    for level, pattern in expected:
        assert [found for found, text in findings if re.search(pattern, text)] == [level], pattern


def test_a_topic_of_nothing_but_foreign_messages_fails_and_an_empty_one_warns(rig):
    assert doctor(rig)["events"][0][0] == "warn"
    rig.send([b"\x00\x00\x00\x00\x07framed for a registry"] * 5)
    [(level, text)] = doctor(rig, code=1)["events"]
    assert level == "fail"
    assert "--registry" in text


def test_damage_and_an_uncompacted_checkpoint_topic_fail(rig):
    topics.ensure_topics(rig.admin, topics.Topic(rig.settings.checkpoint_topic, 2))
    next(rig.folder.glob("store/models/*/data/*")).write_bytes(b"damaged")
    rig.store.save("unfinished", small_gauge().baseline)
    rig.send(messages("m", *draw(10, 0)))
    report = run("doctor", env=rig.environment, code=1).output
    assert re.search("^fail +topics .*Set it to compact", report, re.MULTILINE)
    assert re.search("^fail +store +'m': .*roll back", report, re.MULTILINE)
    assert re.search("^warn +store .*'unfinished'.*calibrate", report, re.MULTILINE)
    assert "Failed checks: 2." in report


def test_a_failed_check_stops_only_those_that_rest_on_it(rig):
    findings = doctor(rig, "--store", rig.folder / "typo", code=1)
    assert [findings[check][0][0] for check in ("topics", "store", "events")] == ["ok", "fail", "skip"]
    rig.environment["DRIFTGAUGE_KAFKA_NO_SUCH_SETTING"] = "1"
    levels = {check: found[0][0] for check, found in doctor(rig, code=1).items()}
    assert levels == {
        "connection": "fail",
        "permissions": "skip",
        "topics": "skip",
        "store": "ok",
        "events": "skip",
    }
