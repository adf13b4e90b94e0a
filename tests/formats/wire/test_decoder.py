import io
import json
import sys
import uuid
from datetime import UTC, datetime

import fastavro
import numpy as np
import pytest

from driftgauge.errors import DriftgaugeError
from driftgauge.formats.avro import schema_text, single_object_header
from driftgauge.formats.wire import Decoder, Encoder, Envelope, Fields, SchemaText
from tests.support.messages import FLOATS, NOW, avro, by_offset, decode, decoder_of, record

EVENT = json.loads(schema_text("event"))
VECTOR = np.float32([1, 2])


@pytest.fixture(params=[1, 8], ids=["general", "walk"])
def outcome(request):
    """The event or the reject that a message gives, by each of the two ways of reading."""

    def read(message, decoder=None):
        batch = decode([message] * request.param, decoder)
        return batch.rejects[0] if batch.rejects else by_offset(batch)[0]

    return read


def own(**changes):
    event = {"model": "m", "timestamp": NOW, "id": None, "label": None, "embedding": [1, 2]}
    return single_object_header(EVENT) + avro(EVENT, event | changes)


def as_json(**changes):
    return json.dumps({"model": "m", "embedding": [1, 2]} | changes).encode()


def test_every_field_of_the_schema_is_documented():
    assert all(field["doc"] for field in [EVENT, *EVENT["fields"]])


@pytest.mark.parametrize(("label", "id"), [(None, None), ("猫" * 100, "r" * 300)])
def test_encoder_writes_the_bytes_that_fastavro_writes(label, id):
    vector = np.linspace(0, 1, 768, dtype=np.float32)
    message = Encoder("模型").encode(vector, NOW, label, id)
    assert message == own(model="模型", label=label, id=id, embedding=vector.tolist())
    assert fastavro.schemaless_reader(io.BytesIO(message[10:]), EVENT)["label"] == label


def test_events_are_grouped_by_model_and_dimension_in_log_order():
    shapes = [("b", 2), ("a", 2), ("b", 3), ("a", 2), ("b", 2)]
    messages = [own(model=model, embedding=[row] * size) for row, (model, size) in enumerate(shapes)]
    batch = Decoder().decode(
        [*messages, as_json(model="a", timestamp=NOW)], np.arange(10, 70, 10), 4, lambda _: Envelope(None, 0)
    )
    assert [
        (model, e.offsets.tolist(), e.embeddings[:, 0].tolist(), e.partition) for model, e in batch.groups
    ] == [
        ("b", [10, 50], [0, 4], 4),
        ("a", [20, 40, 60], [1, 3, 1], 4),
        ("b", [30], [2], 4),
    ]


def test_no_messages_give_an_empty_batch():
    assert (decode([]).groups, decode([]).rejects) == ([], [])


@pytest.mark.parametrize(("kind", "label"), [("int", 1), ("string", "1"), ("double", 1.0), ("string", "1.0")])
def test_label_one_has_one_spelling(outcome, kind, label):
    schema = record(model="string", label=kind, embedding=FLOATS)
    assert (
        outcome(avro(schema, {"model": "m", "label": label, "embedding": [1]}), decoder_of(schema))[1] == "1"
    )
    assert outcome(as_json(label=label))[1] == "1"
    assert outcome(Encoder("m").encode(VECTOR, NOW, label))[1] == "1"


def test_true_is_not_label_one():
    assert [e[1] for e in by_offset(decode([as_json(label=1), as_json(label=True)])).values()] == [
        "1",
        "True",
    ]


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ({"type": "long", "logicalType": "timestamp-millis"}, NOW),
        ({"type": "long", "logicalType": "timestamp-micros"}, NOW * 1000 + 999),
        ({"type": "long", "logicalType": "local-timestamp-micros"}, NOW * 1000),
        ("long", NOW // 1000),
        ("long", NOW),
        ("long", NOW * 10**3),
        ("long", NOW * 10**6),
        ("double", NOW / 1000),
        ("string", datetime.fromtimestamp(NOW / 1000, UTC).isoformat()),
        ("string", "2026-09-21T16:13:20+02:00"),
        ("string", "2026-09-21 14:13:20"),
        ("string", str(NOW)),
    ],
)
def test_times_come_in_any_unit(outcome, kind, value):
    schema = record(model="string", timestamp=kind, embedding=FLOATS)
    message = avro(schema, {"model": "m", "timestamp": value, "embedding": [1]})
    batch = decoder_of(schema).decode([message] * 5, np.arange(5), 0, None)
    assert batch.groups[0][1].times.tolist() == [NOW] * 5
    assert outcome(as_json(timestamp=value))[3] == NOW


def test_an_event_without_a_time_takes_the_records(outcome):
    assert outcome(as_json())[3] == NOW
    assert outcome(own(timestamp=5))[3] == 5


@pytest.mark.parametrize(
    ("message", "reason", "words"),
    [
        (own(model=""), "undecodable", "names no model"),
        (own(model="m" * 201), "limit", "201 characters"),
        (own(label="é" * 201), "limit", "201 characters"),
        (own(id="i" * 2049), "limit", "2,049 characters"),
        (own(timestamp=2**63 - 1), "limit", "9999"),
        (own(timestamp=-1), "limit", "1970"),
        (own(label="abc").replace(b"abc", b"\xed\xa0\x80"), "undecodable", "UTF-8"),
        (as_json(label="\ud800"), "undecodable", "not valid JSON"),
        (as_json(label=["a"]), "undecodable", "--label-field"),
        (as_json(timestamp="noon"), "undecodable", "ISO 8601"),
        (as_json(timestamp="nan"), "limit", "1970"),
        (as_json(timestamp=10**40), "limit", "9999"),
        (as_json(embedding="AAAA"), "undecodable", "not an array"),
        (as_json(embedding=[[1, 2]]), "undecodable", "not a number"),
        (b'{"model": "m", "vector": [1]}', "undecodable", "--embedding-field"),
        (b'{"embedding": [1]}', "undecodable", "--event-model"),
        (b'{"a":' + b"[" * 100_000, "undecodable", "not valid JSON"),
        (b"\0\0\0\0\7" + own()[10:], "undecodable", "--registry"),
        (b"\xc3\x01" + bytes(20), "undecodable", "--event-schema"),
        (own()[10:], "undecodable", "--event-schema"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_reject_names_its_cause(outcome, message, reason, words):
    reject = outcome(message)
    assert reject.reason == reason
    assert words in reject.detail


def test_a_reject_names_its_model_where_it_can(outcome):
    assert outcome(own(embedding=[])).model == "m"


def test_a_schema_header_without_a_registry_names_the_option():
    batch = decode([own()[10:]], headers=[[("__value_schema_id", b"\1" + bytes(16))]])
    assert "--registry" in batch.rejects[0].detail


def test_fields_may_be_nested_in_records_unions_and_maps(outcome):
    output = record("Output", vector=FLOATS, top=["null", "string"])
    schema = record(
        output=["null", output], tags={"type": "map", "values": "string"}, previous=["null", "Output"]
    )
    event = {"output": {"vector": [1, 2], "top": "cat"}, "tags": {"team": "x", "name": "m"}, "previous": None}
    fields = Fields(embedding="output.vector", label="output.top", model="tags.name")
    assert outcome(avro(schema, event), decoder_of(schema, fields)) == ("m", "cat", None, NOW, [1, 2])
    assert outcome(json.dumps(event).encode(), Decoder(fields)) == ("m", "cat", None, NOW, [1, 2])


def test_a_constant_model_and_other_fields_leave_our_own_events_alone(outcome):
    decoder = Decoder(Fields(embedding="v", constant_model="fixed"))
    assert outcome(b'\xef\xbb\xbf {"v": [3], "model": "m"}\r\n', decoder) == ("fixed", None, None, NOW, [3])
    assert outcome(own(), decoder) == ("m", None, None, NOW, [1, 2])


def test_a_teams_schema_may_have_single_object_framing(outcome):
    schema = record(model="string", id={"type": "fixed", "name": "Id", "size": 16}, embedding=FLOATS)
    id = uuid.UUID("f47ac10b-58cc-4372-a567-0e02b2c3d479")
    message = single_object_header(schema) + avro(schema, {"model": "m", "id": id.bytes, "embedding": [1]})
    assert outcome(message, decoder_of(schema)) == ("m", None, id.hex, NOW, [1])


@pytest.mark.parametrize(
    ("schema", "words"),
    [
        (record(model="string", vector=FLOATS), "it has model, vector.*--embedding-field"),
        (record(embedding=FLOATS), "--event-model"),
        (record(model="string", embedding=FLOATS, next=["null", "Prediction"]), "recursive"),
        (record(model="string", embedding=FLOATS, x={"type": "array", "items": "null"}), "no bytes"),
        (record(model="text"), "not valid Avro"),
    ],
)
def test_a_schema_that_cannot_work_is_refused(schema, words):
    with pytest.raises(DriftgaugeError, match=words):
        decoder_of(schema)
    batch = decode([b"\0\0\0\0\1x"], Decoder(registry=lambda _: SchemaText(json.dumps(schema))))
    assert len(batch.rejects) == 1


def test_a_misspelt_optional_field_is_logged(caplog):
    decoder_of(record(model="string", label="string", embedding=FLOATS), Fields(label="lable"))
    assert "no field 'lable'" in caplog.text


def test_two_roles_cannot_share_a_field():
    with pytest.raises(DriftgaugeError, match="different fields"):
        Fields(embedding="output", label="output.label")


def test_distinct_labels_leave_memory_bounded():
    decoder, encoder, sizes = Decoder(), Encoder("m"), []
    for start in range(0, 100_000, 4_000):
        decode([encoder.encode(VECTOR, NOW, f"label {n}") for n in range(start, start + 4_000)], decoder)
        sizes.append(sys.getallocatedblocks())
    assert sizes[-1] - sizes[10] < 5_000
