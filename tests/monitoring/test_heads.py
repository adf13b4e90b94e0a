from dataclasses import replace

import numpy as np

from driftgauge.errors import DriftgaugeError
from driftgauge.formats.avro import codec
from driftgauge.formats.heads import KEPT_LABELS, Head, read_heads
from driftgauge.method.verdict import LabelVerdict
from driftgauge.monitoring.history import History, Place
from driftgauge.windows.record import DriftRecord
from tests.support.drift_records import START, label, record

CODEC = codec("drift-record")


def varied(count):
    names = ["", "猫\0", "long " * 40, *map(str, range(count))]
    labels = (
        label(names[n], 9 / (1 + n), count=7 ** (n % 9))
        if (n + count) % 3
        else LabelVerdict(label=names[n], count=n, status="unknown_label", drift=n < 2)
        for n in range(count)
    )
    return record(count, labels=tuple(labels), distances={"mahalanobis": 2.0})


def head_of(whole):
    return Head(replace(whole, labels=()), Head.of(whole).points)


def test_a_head_is_the_record_with_its_first_labels():
    records = [varied(count) for count in (0, 1, 2, 3, KEPT_LABELS, 1000)]
    messages = list(map(CODEC.encode, records))
    assert list(read_heads(messages)) == list(map(head_of, records))
    assert [next(read_heads([message])) for message in messages] == list(map(head_of, records))
    assert [len(head.points) for head in read_heads(messages)] == [0, 1, 2, 3, KEPT_LABELS, KEPT_LABELS]


def test_a_flaw_in_a_label_refuses_its_record_alone():
    message = CODEC.encode(record(7))
    flawed = [
        message.replace(b"dog", b"d\xffg"),
        message.replace(b"dog\x14\x0cscored", b"dog\x14\x0cscared"),
        message.replace(b"dog\x14\x0cscored\x02", b"dog\x14\x0cscored\x04"),
        *(message[:size] for size in range(len(message) - 1)),
    ]
    for bad in flawed:
        assert list(read_heads([message, bad, message])) == [head_of(record(7)), None, head_of(record(7))]
        assert list(read_heads([bad])) == [None]


def test_a_damaged_message_is_refused_or_read_as_the_general_reader_does():
    message, rng = CODEC.encode(record(7)), np.random.default_rng(0)
    messages = []
    for _ in range(2000):
        damaged = bytearray(message)
        at = rng.integers(10, len(message))
        damaged[at : at + rng.integers(1, 12)] = rng.bytes(rng.integers(12))
        messages.append(bytes(damaged))
    heads = list(read_heads(messages))
    assert heads.count(None) > 1000
    compared = 0
    for damaged, head in zip(messages, heads, strict=True):
        if head:
            History().add(head, Place(0, 0, START))
            try:
                whole = CODEC.decode(damaged, DriftRecord)
            except DriftgaugeError:  # The damage lies past the head.
                continue
            assert repr(head) == repr(head_of(whole))  # NaN equals nothing.
            compared += 1
    assert compared > 20
