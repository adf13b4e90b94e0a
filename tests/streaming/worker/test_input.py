"""What a topic can hold besides clean events, and what operators do to it."""

import time

import numpy as np
import pytest
from confluent_kafka import ConsumerGroupTopicPartitions, Producer, TopicPartition
from confluent_kafka.admin import NewPartitions

from tests.support.commands import eventually
from tests.support.recompute import Differences, audit
from tests.support.streams import EPOCH_MS, activate, draw, messages, small_gauge


def spans(rig):
    return [(record.first_offset, record.count, record.closed_by) for record in rig.records()]


def test_bad_messages_become_dead_letters_and_their_neighbours_are_scored(rig):
    activate(rig.store, "m", small_gauge())
    good = messages("m", *draw(200, 0))
    bad = {
        "undecodable": [b"junk", None, good[0][:-9], b"x" * 999_000],
        "dimension": messages("m", *draw(1, 0, dimension=5)),
        "not_finite": messages("m", np.float32([[np.nan] * 12, [np.inf] * 12, [3e38] * 12]), [0, 0, 0]),
    }
    letters = [(reason, value) for reason, values in bad.items() for value in values]
    rig.send([*good[:50], *(value for _, value in letters), *messages("other", *draw(7, 0)), *good[50:]])
    worker = rig.start_worker()
    rig.catch_up()

    assert spans(rig) == [(0, 100, "count"), (115, 100, "count")]
    found = sorted(rig.dead_letters(), key=lambda letter: letter.offset)
    assert [(letter.offset, letter.reason, letter.value) for letter in found] == [
        (offset, reason, value and value[:900_000]) for offset, (reason, value) in enumerate(letters, 50)
    ]
    assert [letter.offset for letter in found if letter.truncated] == [53]
    assert "5 dimensions, not 12" in found[4].detail
    assert worker.metric("dead_letters_total") == 8
    assert worker.metric("skipped_events_total", model="other") == 7


def test_a_storm_of_bad_messages_does_not_flood_the_log(rig):
    activate(rig.store, "m", small_gauge())
    rig.send([b"junk"] * 30_000)
    worker = rig.start_worker("--commit-interval", "10ms")
    rig.catch_up()
    assert worker.metric("dead_letters_total") == 30_000
    assert len(worker.log.splitlines()) < 60
    assert {"partition": 0, "offset": 0, "reason": "undecodable"}.items() <= worker.logged("dead letters")[
        0
    ].items()


def test_aborted_and_compressed_input_gives_the_windows_of_what_was_committed(rig, unique):
    activate(rig.store, "m", small_gauge())
    worker = rig.start_worker()
    for number, compression in enumerate(["gzip", "snappy", "lz4", "zstd"]):
        producer = Producer(rig.cluster.config({"transactional.id": unique, "compression.type": compression}))
        producer.init_transactions()
        for shift, end in ((0, producer.commit_transaction), (9, producer.abort_transaction)):
            producer.begin_transaction()
            for value in messages("m", *draw(80, number, shift=shift)):
                producer.produce(rig.settings.topic, value)
            producer.flush()
            end()
    rig.catch_up()
    assert spans(rig) == [(0, 100, "count"), (182, 100, "count"), (364, 100, "count")]
    assert audit(rig) == Differences()
    eventually(lambda: worker.metric("consumer_lag") == 0)
    assert (worker.metric("events_total"), worker.metric("lost_offsets_total")) == (320, 0)


def test_an_offset_reset_wins_over_the_checkpoint_and_ids_stay_unique(rig):
    activate(rig.store, "m", small_gauge())
    rig.send(messages("m", *draw(250, 0)))
    worker = rig.start_worker()
    rig.catch_up()
    assert worker.stop() == 0
    reset = ConsumerGroupTopicPartitions(rig.settings.group, [TopicPartition(rig.settings.topic, 0, 100)])
    rig.admin.alter_consumer_group_offsets([reset])[rig.settings.group].result()
    rig.start_worker()
    rig.catch_up()

    assert spans(rig) == [(0, 100, "count"), (100, 100, "count"), (200, 50, "reset"), (100, 100, "count")]
    assert len({record.window_id for record in rig.records()}) == 4


def test_a_group_whose_offsets_expired_goes_on_from_its_checkpoint(rig):
    activate(rig.store, "m", small_gauge())
    events = messages("m", *draw(300, 0))
    rig.send(events[:150])
    worker = rig.start_worker()
    rig.catch_up()
    worker.stop()
    rig.admin.delete_consumer_groups([rig.settings.group])[rig.settings.group].result()
    rig.send(events[150:])
    rig.start_worker("--start", "latest")
    rig.catch_up()
    assert spans(rig) == [(0, 100, "count"), (100, 100, "count"), (200, 100, "count")]


def test_offsets_lost_to_retention_are_reported_and_work_goes_on(rig):
    activate(rig.store, "m", small_gauge())
    events = messages("m", *draw(400, 0))
    rig.send(events[:150])
    worker = rig.start_worker()
    rig.catch_up()
    worker.stop()
    rig.send(events[150:])
    (deletion,) = rig.admin.delete_records([TopicPartition(rig.settings.topic, 0, 250)]).values()
    deletion.result()
    worker = rig.start_worker()
    rig.catch_up()

    assert spans(rig) == [(0, 100, "count"), (100, 100, "count"), (300, 100, "count")]
    assert [(letter.reason, letter.offset) for letter in rig.dead_letters()] == [("gap", 150)]
    assert worker.metric("lost_offsets_total") == 100


def test_a_new_group_can_start_at_the_end_and_added_partitions_are_read_whole(rig):
    activate(rig.store, "m", small_gauge())
    rig.send(messages("m", *draw(130, 0)))
    worker = rig.start_worker("--start", "latest", DRIFTGAUGE_KAFKA_TOPIC_METADATA_REFRESH_INTERVAL_MS="1000")
    eventually(lambda: worker.logged("partition restored"))
    rig.send(messages("m", *draw(150, 1)))
    rig.admin.create_partitions([NewPartitions(rig.settings.topic, 2)])[rig.settings.topic].result()
    eventually(lambda: len(rig.replay().stretches) == 2)
    rig.send(messages("m", *draw(200, 2)), partition=1)
    rig.catch_up()
    rig.send(messages("m", *draw(50, 3)))
    rig.catch_up()
    assert sorted((r.partition, r.first_offset) for r in rig.records()) == [
        (0, 130),
        (0, 230),
        (1, 0),
        (1, 100),
    ]


@pytest.mark.partitions(2)
def test_an_idle_partitions_last_time_window_closes_and_a_count_window_waits(rig):
    activate(rig.store, "timed", small_gauge("1s", "200ms"))
    activate(rig.store, "counted", small_gauge())
    times = np.append(EPOCH_MS + 10 * np.arange(250), [EPOCH_MS, int(time.time() * 1000) + 10**11])
    rig.send([*messages("counted", *draw(30, 0)), *messages("timed", *draw(252, 0), times)])
    worker = rig.start_worker()
    eventually(lambda: worker.metric("windows_total") == 3)
    rig.catch_up()

    assert spans(rig) == [(30, 100, "time"), (130, 100, "time"), (230, 50, "idle")]
    assert [letter.reason for letter in rig.dead_letters()] == ["future"]
    assert worker.metric("late_events_total") == 1
    assert audit(rig) == Differences()
