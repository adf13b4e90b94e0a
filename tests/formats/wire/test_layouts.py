"""Every way in which Avro may lay out an embedding, and every way in which one may be broken."""

import io
import struct

import fastavro
import numpy as np
import pytest

from driftgauge.formats.wire import Encoder
from driftgauge.formats.wire.schema import WriterSchema
from tests.support.messages import (
    FLOATS,
    NOW,
    avro,
    blocks,
    by_offset,
    capped,
    decode,
    decoder_of,
    floats,
    long,
    record,
)

VECTORS = np.random.default_rng(0).standard_normal((20, 768), dtype=np.float32)
MODEL = avro("string", "m")


def array(items):
    return {"type": "array", "items": items}


def doubles(vector):
    return [struct.pack("<d", value) for value in vector]


def tagged(branch, items):
    return [long(branch) + item for item in items]


LAYOUTS = {
    "one block": (FLOATS, lambda v: blocks(floats(v), 768)),
    "blocks of 100": (FLOATS, lambda v: blocks(floats(v), 100)),
    "negative counts and byte sizes": (FLOATS, lambda v: blocks(floats(v), 300, sized=True)),
    "doubles": (array("double"), lambda v: blocks(doubles(v), 768)),
    "null first": (["null", FLOATS], lambda v: long(1) + blocks(floats(v), 768)),
    "null last": ([FLOATS, "null"], lambda v: long(0) + blocks(floats(v), 768)),
    "items that are floats": (array(["float", "double"]), lambda v: blocks(tagged(0, floats(v)), 768)),
    "items that are doubles": (array(["float", "double"]), lambda v: blocks(tagged(1, doubles(v)), 100)),
    "nullable items": (array(["null", "float"]), lambda v: blocks(tagged(1, floats(v)), 768)),
}
GENERAL_LAYOUTS = {
    "items of both kinds": (
        array(["float", "double"]),
        lambda v: blocks(tagged(0, floats(v[:5])) + tagged(1, doubles(v[5:])), 768),
    ),
    "blocks of one": (FLOATS, lambda v: blocks(floats(v), 1)),
    "whole numbers": (array("int"), lambda v: blocks([long(int(x * 50)) for x in v], 768)),
}


@pytest.fixture
def no_general_reader(monkeypatch):
    monkeypatch.setattr(WriterSchema, "read", lambda *_: pytest.fail("the walk gave up"))


@pytest.mark.parametrize("name", [*LAYOUTS, *GENERAL_LAYOUTS])
def test_layout_gives_what_fastavro_gives(name, request):
    kind, write = (LAYOUTS | GENERAL_LAYOUTS)[name]
    if name in LAYOUTS:
        request.getfixturevalue("no_general_reader")
    schema = record(model="string", embedding=kind, label="int")
    messages = [MODEL + write(vector) + long(row) for row, vector in enumerate(VECTORS)]

    [(_, events)] = decode(messages, decoder_of(schema)).groups

    expected = [fastavro.schemaless_reader(io.BytesIO(message), schema)["embedding"] for message in messages]
    assert np.array_equal(events.embeddings, np.float32(expected))
    assert events.labels.tolist() == [str(row) for row in range(20)]


def test_fields_may_be_added_reordered_and_follow_the_embedding(no_general_reader):
    schema = record(
        scores=array("double"),
        embedding=FLOATS,
        tags={"type": "map", "values": ["null", "string"]},
        id="string",
        tokens=array("int"),
        model="string",
    )
    extras = {"scores": [0.5, 2.0], "tags": {"a": "b", "c": None}, "tokens": [1, 70_000], "model": "m"}
    messages = [
        avro(schema, {"embedding": v.tolist(), "id": f"r{i}", **extras}) for i, v in enumerate(VECTORS)
    ]
    events = by_offset(decode(messages, decoder_of(schema)))
    assert events == {i: ("m", None, f"r{i}", NOW, v.tolist()) for i, v in enumerate(VECTORS)}


NULLABLE = record(model="string", embedding=["null", array(["null", "float"])])
GOOD = MODEL + long(1) + blocks(tagged(1, floats([1, 2, 3])), 3)
FAULTS = {
    "null embedding": (MODEL + long(0), "null or missing"),
    "empty embedding": (MODEL + long(1) + long(0), "empty"),
    "null item": (MODEL + long(1) + blocks([*tagged(1, floats([1, 2])), long(0)], 3), "holds a null"),
    "truncated": (GOOD[:-3], "ends before"),
    "no last block": (GOOD[:-1], "ends before"),
    "trailing bytes": (GOOD + b"\0\0", "2 bytes follow"),
    "block count of 2^60": (MODEL + long(1) + long(2**60) + GOOD[4:-1], "ends before"),
    "block count of -2^63": (MODEL + long(1) + long(-(2**63)) + GOOD[4:], "Avro"),
    "string of 2^60 bytes": (long(2**60) + GOOD[1:], "ends before"),
    "no such branch": (MODEL + long(2) + GOOD[3:], "does not follow"),
    "negative branch": (MODEL + long(-3) + GOOD[3:], "does not follow"),
    "too many dimensions": (MODEL + long(1) + blocks(tagged(1, floats([0])) * 16_385, 10**6), "16,385"),
    "too many bytes": (GOOD + bytes(1_000_000), "limit is 1,000,000"),
    "tombstone": (None, "tombstone"),
    "no bytes": (b"", "empty"),
}


@pytest.mark.parametrize("neighbours", [1, 10])
@pytest.mark.parametrize("name", FAULTS)
def test_fault_is_one_reject_and_spares_its_neighbours(name, neighbours):
    message, words = FAULTS[name]
    batch = decode([GOOD] * neighbours + [message] + [GOOD] * neighbours, decoder_of(NULLABLE))
    [reject] = batch.rejects
    assert reject.offset == neighbours
    assert words in reject.detail
    assert list(by_offset(batch).values()) == [("m", None, None, NOW, [1, 2, 3])] * 2 * neighbours


def test_only_the_odd_messages_take_the_general_reader(monkeypatch):
    schema = record(model="string", tokens=array("int"), embedding=FLOATS)
    usual = MODEL + blocks([long(1)] * 3, 3) + blocks(floats([1, 2]), 2)
    long_loop = MODEL + blocks([long(1)] * 500_000, 10**6) + blocks(floats([1, 2]), 2)
    read, general = [], WriterSchema.read
    monkeypatch.setattr(WriterSchema, "read", lambda self, data: read.append(data) or general(self, data))
    batch = decode([usual] * 500 + [long_loop, usual[:-1]] + [usual] * 500, decoder_of(schema))
    assert read == [long_loop, usual[:-1]]
    assert len(by_offset(batch)) == 1001


def test_hostile_messages_take_bounded_time_and_memory():
    head = Encoder("m").encode(VECTORS[0], NOW)[: -768 * 4 - 3]
    messages = [Encoder("m").encode(VECTORS[0], NOW)] * 1000
    messages += [head + blocks(floats([0]) * count, 1) for count in range(1, 300)]
    messages += [
        head[:10] + avro("string", "x" * 900_000) + messages[0][12:],
        head + long(2**60) + bytes(900_000),
    ]
    with capped(seconds=10, memory=6 * sum(map(len, messages))):
        batch = decode(messages)
    assert len(batch.rejects) == 2
