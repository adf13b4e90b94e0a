import json
import random
import traceback
import uuid

import pytest

from driftgauge.errors import DriftgaugeError, Unavailable
from driftgauge.formats.wire import Decoder
from driftgauge.streaming import registry as module
from driftgauge.streaming.registry import Registry
from tests.support.messages import FLOATS, NOW, avro, by_offset, decode, record
from tests.support.registry import StandIn
from tools.broker import free_port

SCHEMA = record(model="string", embedding=FLOATS)
DATUM = avro(SCHEMA, {"model": "m", "embedding": [1, 2]})
EVENT = ("m", None, None, NOW, [1, 2])


@pytest.fixture
def server():
    with StandIn() as server:
        server.add("t-value", SCHEMA)
        yield server


def framed(number, datum=DATUM):
    return b"\0" + number.to_bytes(4) + datum


def guid_header(guid):
    return [("trace", b"x"), ("__value_schema_id", b"\1" + uuid.UUID(guid).bytes)]


def reading(url, **properties):
    return Decoder(registry=Registry(url, properties).lookup)


def test_several_schemas_and_framings_share_a_topic(server):
    newer = record(first="int", embedding=FLOATS, label="string", model="string")
    # This datum starts like the prefix of another schema.
    datum = avro(newer, {"first": 0, "embedding": [3, 4], "label": "cat", "model": "m"})
    guid = server.add("t-value", newer)["guid"]
    server.add("t-value", "{}", schemaType="JSON")
    text = json.dumps({"model": "m", "embedding": [1, 2]}).encode()
    messages = [framed(1), framed(2, datum), datum, framed(3, text), text] * 5
    headers = [None, [("trace", b"x")], guid_header(guid), None, None] * 5
    decoder = reading(server.url)

    for _ in range(2):
        batch = decode(messages, decoder, headers)

    cat = ("m", "cat", None, NOW, [3, 4])
    assert by_offset(batch) == dict(enumerate([EVENT, cat, cat, EVENT, EVENT] * 5))
    assert server.requests == 3


def test_a_schema_may_refer_to_others(server):
    def reference(name):
        return [{"name": name, "subject": name, "version": 1}]

    server.add("Inner", record("Inner", n="int"))
    server.add("Outer", record("Outer", inner="Inner"), references=reference("Inner"))
    top = record(outer="Outer", model="string", embedding=FLOATS, inner="Inner")
    number = server.add("t-value", top, references=reference("Outer") + reference("Inner"))["id"]
    for count in (1, 5):
        batch = decode([framed(number, b"\2" + DATUM + b"\4")] * count, reading(server.url))
        assert list(by_offset(batch).values()) == [EVENT] * count


def test_an_unknown_id_is_one_reject_until_it_is_registered(server):
    decoder = reading(server.url)
    batch = decode([framed(1), framed(2), DATUM], decoder, [None, None, guid_header(str(uuid.uuid4()))])
    assert ["knows no schema" in reject.detail for reject in batch.rejects] == [True, True]
    assert by_offset(batch) == {0: EVENT}
    server.add("other", SCHEMA)
    assert by_offset(decode([framed(2)], decoder)) == {0: EVENT}


def test_protobuf_is_a_reject_that_says_so(server):
    server.add("t-value", "message M {}", schemaType="PROTOBUF")
    assert "PROTOBUF" in decode([framed(2)], reading(server.url)).rejects[0].detail


@pytest.mark.parametrize("status", [500, 503, 429, 403, 404, 200])
def test_an_outage_rejects_nothing_and_the_batch_can_be_repeated(server, status):
    decoder = reading(server.url)
    server.outage = status
    with pytest.raises(Unavailable):
        decode([framed(1)], decoder)
    server.outage = None
    assert by_offset(decode([framed(1)], decoder)) == {0: EVENT}
    server.outage = status
    assert by_offset(decode([framed(1)], decoder)) == {0: EVENT}


def test_a_wrong_url_is_not_an_unknown_id(server):
    for url in (f"{server.url}/wrong", f"http://127.0.0.1:{free_port()}"):
        for headers in (None, [guid_header(server.entries[0]["guid"])]):
            with pytest.raises(Unavailable, match="--registry"):
                decode([framed(1)], reading(url), headers)


def test_credentials_are_used_and_never_shown(server):
    server.credentials = "me:right"
    assert not decode([framed(1)], reading(server.url, **{"basic.auth.user.info": "me:right"})).rejects
    secret = uuid.uuid4().hex
    in_url = server.url.replace("//", f"//me:a@{secret}@")
    for registry in (
        Registry(f"{in_url},{in_url}"),
        Registry(server.url, {"basic.auth.user.info": f"me:{secret}"}),
    ):
        with pytest.raises(Unavailable, match="credentials") as raised:
            registry.lookup(1)
        assert secret not in "".join(traceback.format_exception(raised.value)) + repr(registry)


@pytest.mark.parametrize(
    ("url", "properties"),
    [
        ("me:hunter2@127.0.0.1", {}),
        ("http://127.0.0.1,me:hunter2@127.0.0.1", {}),
        ("http://127.0.0.1", {"basic.auth.user.info": "hunter2"}),
        ("http://127.0.0.1", {"pasword": "hunter2"}),
        ("http://127.0.0.1", {"ssl.ca.location": "no-such-file"}),
    ],
)
def test_wrong_settings_are_refused_without_their_secrets(url, properties):
    with pytest.raises(DriftgaugeError) as raised:
        Registry(url, properties)
    assert "hunter2" not in str(raised.value)


def test_a_storm_of_garbage_makes_few_requests_and_spares_new_schemas(server, monkeypatch):
    decoder, pick = reading(server.url), random.Random(0)
    for _ in range(20):
        garbage = [b"\0" + pick.randbytes(20) for _ in range(500)]
        assert len(decode([*garbage, framed(7), framed(1)], decoder).rejects) == 501
    assert server.requests < 50
    assert not decode([framed(server.add("other", SCHEMA)["id"])], decoder).rejects

    server.add("high", SCHEMA, id=2**30)
    monkeypatch.setattr(module, "STORM_SECONDS", 0)
    assert not decode([framed(2**30)], decoder).rejects
