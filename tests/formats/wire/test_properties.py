"""Seeded random schemas, events and damage, against fastavro's general reader."""

import io
import itertools
import json
import random
import struct

import fastavro
import numpy as np
import pytest

from driftgauge.events import label_text
from driftgauge.formats.wire import Decoder, Encoder, Fields, SchemaText
from tests.support.messages import NOW, avro, blocks, by_offset, capped, decode, decoder_of, long, record

WORDS = ["a", "", "1.0", "猫", "nul\0", "x" * 150, "spam"]
FIELDS = Fields(embedding="output.vector", label="output.class", model="name", time="at", id="request")


class Writer:
    """Makes a schema, and messages that choose their branches and blocks at random."""

    def __init__(self, seed):
        self.random = pick = random.Random(seed)
        self.names = (f"T{number}" for number in itertools.count())
        items = pick.choice(["float", "float", "double", ["float", "double"], ["null", "float"]])
        label = pick.choice(["string", "int", "double", "boolean", self.enum(), ["long", "string"]])
        output = self.record(
            {"vector": self.optional({"type": "array", "items": items}), "class": self.optional(label)}
        )
        time = {"type": "long", "logicalType": "timestamp-millis"}
        request = self.optional(pick.choice(["string", "long"]))
        self.schema = self.record(
            {"output": output, "name": "string", "at": self.optional(time), "request": request}
        )
        self.dimensions = pick.choices(range(1, 40), k=pick.choice([1, 3]))
        self.block = pick.choice([7, 1000, 1000])

    def optional(self, kind):
        branches = kind if isinstance(kind, list) else [kind]
        return self.random.choice([kind, ["null", *branches], [*branches, "null"]])

    def enum(self):
        return {"type": "enum", "name": next(self.names), "symbols": ["A", "B", "C"]}

    def record(self, fields, depth=0):
        extras = {f"extra{i}": self.any_type(depth) for i in range(self.random.randrange(4))}
        entries = list((fields | extras).items())
        return record(next(self.names), **dict(self.random.sample(entries, len(entries))))

    def any_type(self, depth):
        scalars = ["int", "long", "float", "double", "boolean", "string", "bytes", "enum", "fixed"]
        kind = self.random.choice(scalars + ["array", "map", "record"] * (depth < 2))
        if kind == "enum":
            kind = self.enum()
        elif kind == "fixed":
            kind = {"type": "fixed", "name": next(self.names), "size": 3}
        elif kind == "record":
            kind = self.record({"first": "int"}, depth + 1)
        elif kind in ("array", "map"):
            kind = {"type": kind, "items" if kind == "array" else "values": self.any_type(depth + 1)}
        return self.optional(kind)

    def write(self, schema, name=""):
        pick = self.random
        if isinstance(schema, list):
            weights = [0.02 if branch == "null" and name in ("vector", "item") else 1 for branch in schema]
            [index] = pick.choices(range(len(schema)), weights)
            return long(index) + self.write(schema[index], name)
        kind = schema if isinstance(schema, str) else schema["type"]
        if kind == "record":
            return b"".join(self.write(field["type"], field["name"]) for field in schema["fields"])
        if name == "vector" and kind == "array":
            items = [self.write(schema["items"], "item") for _ in range(pick.choice(self.dimensions))]
            return blocks(items, pick.choice([self.block, 1000]), pick.random() < 0.2)
        if kind in ("array", "map"):
            key = avro("string", pick.choice(WORDS)) if kind == "map" else b""
            items = [
                key + self.write(schema.get("items") or schema["values"]) for _ in range(pick.randrange(4))
            ]
            return blocks(items, 2, pick.random() < 0.2)
        if name == "name":
            return avro("string", pick.choice(["m", "模型", "other"]))
        return {
            "null": lambda: b"",
            "int": lambda: long(pick.randint(-300, 300)),
            "long": lambda: long(
                NOW + pick.randrange(10**9) if name == "at" else pick.getrandbits(64) - 2**63
            ),
            "float": lambda: struct.pack("<f", pick.gauss()),
            "double": lambda: struct.pack("<d", pick.choice([pick.gauss(), 2.0])),
            "boolean": lambda: bytes([pick.randrange(2)]),
            "string": lambda: avro("string", pick.choice(WORDS)),
            "bytes": lambda: avro("bytes", pick.randbytes(pick.randrange(200))),
            "enum": lambda: long(pick.randrange(3)),
            "fixed": lambda: pick.randbytes(3),
        }[kind]()


def expected(message, schema):
    event = fastavro.schemaless_reader(io.BytesIO(message), schema)
    vector, request = event["output"]["vector"], event["request"]
    if vector is None or None in vector:
        return None
    return (
        event["name"],
        label_text(event["output"]["class"]),
        None if request is None else str(request),
        NOW if event["at"] is None else round(event["at"].timestamp() * 1000),
        np.float32(vector).tolist(),
    )


def damage(message, pick):
    at = pick.randrange(len(message))
    junk = pick.choice(
        [pick.randbytes(1), pick.randbytes(9), long(2**60), long(-1), b"\xff" * 12, b"\x80\0", b""]
    )
    return message[:at] + junk + message[at + pick.choice([0, 1, 1, 4, 10**6]) :]


def check_accounting(batch, count):
    offsets = [offset for _, events in batch.groups for offset in events.offsets.tolist()]
    assert sorted(offsets + [reject.offset for reject in batch.rejects]) == list(range(count))
    assert len({(model, events.dimension) for model, events in batch.groups}) == len(batch.groups)
    for model, events in batch.groups:
        assert (np.diff(events.offsets) > 0).all()
        assert events.embeddings.dtype == np.float32
        "".join([model, *filter(None, events.labels), *filter(None, events.ids)]).encode()
    for reject in batch.rejects:
        assert len(f"{reject.detail}{reject.model}".encode()) < 2_000


@pytest.mark.parametrize("seed", range(60))
def test_events_equal_those_of_fastavro(seed):
    writer = Writer(seed)
    messages = [writer.write(writer.schema) for _ in range(writer.random.choice([3, 40, 120]))]
    batch = decode(messages, decoder_of(writer.schema, FIELDS))
    check_accounting(batch, len(messages))
    wanted = {row: expected(message, writer.schema) for row, message in enumerate(messages)}
    assert by_offset(batch) == {row: event for row, event in wanted.items() if event}


@pytest.mark.parametrize(
    "seed", [*range(40), *(pytest.param(s, marks=pytest.mark.slow) for s in range(40, 1000))]
)
def test_damaged_messages_fare_the_same_in_a_batch_as_alone(seed):
    """Alone, a message takes the general reader."""
    writer = Writer(seed)
    decoder = decoder_of(writer.schema, FIELDS)
    messages = [writer.write(writer.schema) for _ in range(80)]
    messages = [damage(m, writer.random) if writer.random.random() < 0.7 else m for m in messages]
    batch = decode(messages, decoder)
    check_accounting(batch, len(messages))
    events, rejects = by_offset(batch), {reject.offset: reject for reject in batch.rejects}
    for row, message in enumerate(messages):
        alone = decode([message], decoder)
        assert repr(events.get(row)) == repr(by_offset(alone).get(0))
        assert [(r.reason, r.detail) for r in alone.rejects] == [
            (r.reason, r.detail) for r in [rejects.get(row)] if r
        ]


@pytest.mark.parametrize(
    "seed", [*range(10), *(pytest.param(s, marks=pytest.mark.slow) for s in range(10, 100))]
)
def test_any_bytes_give_an_event_or_a_reject(seed):
    writer = Writer(seed)
    pick = writer.random
    schemas = {1: SchemaText(json.dumps(writer.schema)), 2: SchemaText("{}", "JSON"), 3: SchemaText("{")}
    text = {
        "name": "m\ud800"[: pick.choice([1, 2])],
        "at": 1.7e9,
        "output": {"vector": [1, 2e30], "class": 1},
    }
    seeds = [
        Encoder("m").encode(np.ones(5, np.float32), NOW, "label", "id"),
        b"\0\0\0\0\1" + writer.write(writer.schema),
        b"\0\0\0\0\2" + json.dumps(text).encode(),
        json.dumps(text).encode(),
        pick.randbytes(30),
    ]
    messages = [
        damage(damage(pick.choice(seeds), pick) + b"\0"[: pick.randrange(2)] or b"x", pick)
        for _ in range(2000)
    ]
    tags = [b"\0\0\0\0\1", b"\1" + bytes(16), b"", b"\1", None]
    headers = [[("__value_schema_id", pick.choice(tags))] if pick.random() < 0.1 else None for _ in messages]
    with capped(seconds=10, memory=20_000_000):
        batch = decode([*messages, *seeds], Decoder(FIELDS, schemas.get), headers + [None] * len(seeds))
    check_accounting(batch, len(messages) + len(seeds))
    assert batch.groups
