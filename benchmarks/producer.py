"""Our producer against confluent-kafka with its stock Avro serializer, until Kafka has every event."""

import uuid
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from functools import partial

import confluent_kafka
import numpy as np
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from benchmarks.harness import OURS, Result, Timing, compare, timed
from driftgauge.formats.avro import schema_text
from driftgauge.formats.wire import Encoder
from driftgauge.streaming.producer import Producer
from driftgauge.streaming.settings import Cluster
from driftgauge.streaming.topics import Topic, connect, ensure_topics

EVENTS = 10_000
BATCH = 100
DIMENSION = 768


def measure(bootstrap: str) -> list[Result]:
    topic = f"bench-{uuid.uuid4().hex[:8]}"
    admin = connect(Cluster(bootstrap))
    ensure_topics(admin, Topic(topic, 1))
    vectors = np.random.default_rng(0).standard_normal((EVENTS, DIMENSION), dtype=np.float32)
    labels = [str(row % 3) for row in range(EVENTS)]
    ids = [str(uuid.uuid4()) for _ in range(EVENTS)]
    batches = [slice(start, start + BATCH) for start in range(0, EVENTS, BATCH)]

    stock = confluent_kafka.Producer({"bootstrap.servers": bootstrap, "linger.ms": 20})
    # The serializer asks its registry once, so one in memory costs the same per event as a server.
    serialize = AvroSerializer(SchemaRegistryClient.new_client({"url": "mock://"}), schema_text("event"))
    context = SerializationContext(topic, MessageField.VALUE)
    encoded = Encoder("m").encode(vectors[0], 0, labels[0], ids[0])

    def stock_events() -> None:
        for vector, label, id in zip(vectors, labels, ids, strict=True):
            event = {
                "model": "m",
                "timestamp": datetime.now(UTC),
                "id": id,
                "label": label,
                "embedding": vector.tolist(),
            }
            stock.produce(topic, serialize(event, context), "m")
            stock.poll(0)
        assert stock.flush(60) == 0

    def floor() -> None:
        for _ in range(EVENTS):
            stock.produce(topic, encoded, "m")
        assert stock.flush(60) == 0

    def singly(producer: Producer, embeddings: Iterable[object]) -> None:
        for vector, label, id in zip(embeddings, labels, ids, strict=True):
            producer.send(vector, label, id)
        producer.flush()

    def batched(producer: Producer) -> None:
        for rows in batches:
            producer.send_batch(vectors[rows], labels[rows], ids[rows])
        producer.flush()

    def warm(work: Callable[[], None]) -> Callable[[], Timing]:
        work()
        return partial(timed, work, EVENTS)

    with (
        Producer("m", bootstrap, topic) as ours,
        Producer("m", bootstrap, topic, when_full="wait") as waiting,
    ):
        others = {"stock Avro serializer": warm(stock_events), "floor": warm(floor)}
        paths = {
            "Producer, single events": partial(singly, ours, vectors),
            "Producer, single events as lists": partial(singly, ours, vectors.tolist()),
            f"Producer, batches of {BATCH}": partial(batched, ours),
            f"Producer, batches of {BATCH}, idempotent": partial(batched, waiting),
        }
        results = [compare(path, "event", {OURS: warm(work), **others}) for path, work in paths.items()]
    admin.delete_topics([topic])[topic].result()
    return results
