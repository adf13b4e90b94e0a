"""Made-up drift records, for the states that a real pipeline would take too long to reach."""

import time

import confluent_kafka

from driftgauge.formats.avro import codec
from driftgauge.method.verdict import LabelVerdict
from driftgauge.streaming.settings import Cluster
from driftgauge.streaming.topics import connect, drift_topic, ensure_topics
from driftgauge.windows.record import DriftRecord, WindowId

START = 1_790_000_000_000
MARKUP = "<script>document.title='run'</script><img src=x onerror=alert(1)>\"'{{x}}${x}[bold]\n\x1b[2J&amp;"


def label(name, ratio=0.5, count=10, share=0.01):
    return LabelVerdict(
        label=name,
        count=count,
        status="scored",
        fdd=ratio,
        threshold=1.0,
        drift=ratio > 1,
        baseline_share=share,
    )


def record(number, model="ranker", ratio=0.5, partition=0, **fields):
    """Window `number` of a partition: 1,000 events in one second, with an FDD of `ratio` thresholds."""
    offset = 1000 * number
    usual = {
        "model": model,
        "window_id": str(WindowId(model, "events", partition, offset)),
        "count": 1000,
        "status": "scored",
        "fdd": 2.0 * ratio,
        "threshold": 2.0,
        "drift": ratio > 1,
        "cause": "within_labels" if ratio > 1 else None,
        "labels": (label("cat", ratio), label("dog")),
        "revision": 1,
        "topic": "events",
        "partition": partition,
        "first_offset": offset,
        "last_offset": offset + 999,
        "start_time": START + 1000 * number,
        "end_time": START + 1000 * number + 999,
        "closed_by": "count",
        "closed_at": offset + 1000,
        "partial": False,
        "late": 0,
    }
    return DriftRecord(**usual | fields)


def publish(bootstrap, topic, records, seconds_ago=0):
    """Bytes and None go out as they are."""
    ensure_topics(connect(Cluster(bootstrap)), drift_topic(topic))
    producer = confluent_kafka.Producer({"bootstrap.servers": bootstrap, "queue.buffering.max.messages": 0})
    for item in records:
        key, value = (
            ("", item)
            if not isinstance(item, DriftRecord)
            else (item.model, codec("drift-record").encode(item))
        )
        producer.produce(topic, value, key, timestamp=round(1000 * (time.time() - seconds_ago)))
    assert producer.flush(60) == 0
