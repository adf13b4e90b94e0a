"""Avro messages in layouts that fastavro never writes, and ways to decode and read them back."""

import io
import json
import struct
import time
import tracemalloc
from contextlib import contextmanager

import confluent_kafka
import fastavro
import numpy as np

from driftgauge.formats.wire import Decoder, Envelope

NOW = 1_790_000_000_000
FLOATS = {"type": "array", "items": "float"}


def record(name="Prediction", /, **fields):
    return {"type": "record", "name": name, "fields": [{"name": k, "type": v} for k, v in fields.items()]}


def avro(schema, datum):
    buffer = io.BytesIO()
    fastavro.schemaless_writer(buffer, schema, datum)
    return buffer.getvalue()


def long(number):
    return avro("long", number)


def blocks(items, size, sized=False):
    """An array or a map of encoded items. A sized block has a negative count and then its size in bytes."""
    out = b""
    for start in range(0, len(items), size):
        block = items[start : start + size]
        body = b"".join(block)
        out += (long(-len(block)) + long(len(body)) if sized else long(len(block))) + body
    return out + long(0)


def floats(vector):
    return [struct.pack("<f", value) for value in vector]


def decoder_of(schema, fields=None):
    return Decoder(fields, schema=json.dumps(schema))


def decode(values, decoder=None, headers=None):
    def envelope(index):
        return Envelope(headers[index] if headers else None, NOW)

    return (decoder or Decoder()).decode(values, np.arange(len(values)), 0, envelope)


@contextmanager
def capped(seconds, memory):
    """Fail if the block takes more CPU time, or allocates more bytes at once."""
    started = time.process_time()
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < memory
    finally:
        tracemalloc.stop()
    assert time.process_time() - started < seconds


def by_offset(batch):
    """Each event as (model, label, id, time, embedding)."""
    return {
        int(e.offsets[i]): (model, e.labels[i], e.ids[i], int(e.times[i]), e.embeddings[i].tolist())
        for model, e in batch.groups
        for i in range(len(e))
    }


def consume(bootstrap, topic):
    """All of a topic's messages, partition by partition."""
    consumer = confluent_kafka.Consumer({"bootstrap.servers": bootstrap, "group.id": topic})
    numbers = consumer.list_topics(topic, timeout=30).topics[topic].partitions
    partitions = [confluent_kafka.TopicPartition(topic, number, 0) for number in numbers]
    count = sum(consumer.get_watermark_offsets(partition, timeout=30)[1] for partition in partitions)
    consumer.assign(partitions)
    messages, deadline = [], time.monotonic() + 60
    while len(messages) < count and time.monotonic() < deadline:
        messages += consumer.consume(count - len(messages), 1)
    consumer.close()
    return sorted(messages, key=lambda message: (message.partition(), message.offset()))


def events_on(bootstrap, topic, decoder=None):
    messages = consume(bootstrap, topic)
    batch = decode([m.value() for m in messages], decoder, [m.headers() for m in messages])
    assert not batch.rejects
    return [event for _, event in sorted(by_offset(batch).items())]
