"""Both directions with the Java libraries, and with confluent-kafka's serializer on real and stand-in registries."""

import json
import subprocess
from datetime import UTC, datetime

import confluent_kafka
import numpy as np
import pytest
from confluent_kafka import schema_registry
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from driftgauge.formats.avro import schema_text
from driftgauge.formats.wire import Decoder, Fields
from driftgauge.streaming.producer import Producer
from driftgauge.streaming.registry import Registry
from driftgauge.streaming.settings import Cluster
from driftgauge.streaming.topics import Topic, connect, ensure_topics
from tests.support.messages import FLOATS, NOW, consume, decode, events_on, record
from tests.support.needs import need
from tests.support.registry import StandIn, apicurio
from tools.broker import ROOT, classpath, missing_programs

VECTORS = np.random.default_rng(0).standard_normal((6, 768), dtype=np.float32)
WHEN = datetime.fromtimestamp(NOW / 1000, UTC)


@pytest.fixture(scope="module")
def real_registry(tmp_path_factory):
    need(not missing_programs(), "Apicurio needs Java and Maven")
    with apicurio(tmp_path_factory.mktemp("apicurio")) as url:
        yield url


@pytest.fixture(params=["id in the prefix, Apicurio", "GUID in a header, stand-in"])
def framing(request):
    """A registry's URL, and whether to use the header."""
    if "Apicurio" in request.param:
        yield request.getfixturevalue("real_registry"), False
        return
    with StandIn() as server:
        yield server.url, True


def test_java_reads_our_events_and_we_read_its_own(bootstrap, unique):
    need(not missing_programs(), "needs Java and Maven")
    back = f"{unique}-back"
    ensure_topics(connect(Cluster(bootstrap)), Topic(unique, 7), Topic(back, 7))
    sent = [
        (f"模型 {i}", [None, "猫"][i % 2], [f"r{i}", None][i % 2], NOW + i, v.tolist())
        for i, v in enumerate(VECTORS)
    ]
    for model, label, id, time, vector in sent:
        with Producer(model, bootstrap, unique) as producer:
            producer.send(vector, label, id, time)

    folder = ROOT / "tools" / "interop"
    java = ["java", "-Dfile.encoding=UTF-8", "-Dstdout.encoding=UTF-8", "-XX:TieredStopAtLevel=1"]
    program = ["-cp", classpath(folder / "pom.xml"), folder / "Interop.java"]
    arguments = [bootstrap, ROOT / "schemas" / "event.avsc", unique, back, str(len(sent))]
    lines = subprocess.check_output([*java, *program, *arguments], timeout=120).splitlines()

    read = [
        (e["model"], e["label"], e["id"], e["timestamp"], np.float32(e["embedding"]).tolist())
        for e in map(json.loads, lines)
    ]
    assert sorted(read) == sent
    assert sorted(events_on(bootstrap, back)) == sorted(sent * 2)
    ours, theirs = consume(bootstrap, unique), consume(bootstrap, back)
    assert {m.key(): m.partition() for m in ours} == {m.key(): m.partition() for m in theirs}
    assert {m.value() for m in ours} < {m.value() for m in theirs}


def test_the_stock_deserializer_reads_our_events(bootstrap, unique, framing):
    url, in_header = framing
    with Producer("m", bootstrap, unique, registry=Registry(url), guid_header=in_header) as producer:
        producer.send_batch(VECTORS, labels=["猫"] * 6, times=[WHEN] * 6)
    deserialize = AvroDeserializer(schema_registry.SchemaRegistryClient({"url": url}))
    messages = consume(bootstrap, unique)
    events = [
        deserialize(m.value(), SerializationContext(unique, MessageField.VALUE, m.headers()))
        for m in messages
    ]
    assert events == [
        {"model": "m", "timestamp": WHEN, "id": None, "label": "猫", "embedding": v.tolist()} for v in VECTORS
    ]
    assert bool(messages[0].headers()) == in_header


def test_we_read_the_stock_serializers_events(bootstrap, unique, framing):
    url, in_header = framing
    client = schema_registry.SchemaRegistryClient({"url": url})
    settings = {"subject.name.strategy": schema_registry.topic_record_subject_name_strategy}
    if in_header:
        settings["schema.id.serializer"] = schema_registry.header_schema_id_serializer
    theirs = record(timestamp={"type": "long", "logicalType": "timestamp-micros"}, vector=FLOATS, label="int")
    producer = confluent_kafka.Producer({"bootstrap.servers": bootstrap})
    for schema, label in ((schema_text("event"), "1"), (json.dumps(theirs), 1)):
        serialize = AvroSerializer(client, schema, conf=settings)
        for vector in VECTORS.tolist():
            context = SerializationContext(unique, MessageField.VALUE, [])
            event = {"model": "m", "timestamp": WHEN, "label": label, "embedding": vector, "vector": vector}
            producer.produce(unique, serialize(event, context), "m", headers=context.headers)
    assert producer.flush(30) == 0

    decoder = Decoder(Fields(embedding="vector", constant_model="m"), Registry(url).lookup)
    assert events_on(bootstrap, unique, decoder) == [("m", "1", None, NOW, v) for v in VECTORS.tolist()] * 2


def test_a_real_registry_confirms_unknown_ids(real_registry):
    headers = [None, [("__value_schema_id", b"\1" + bytes(16))]]
    batch = decode([b"\0\0\1\0\0x", b"x"], Decoder(registry=Registry(real_registry).lookup), headers)
    assert ["knows no schema" in reject.detail for reject in batch.rejects] == [True, True]
