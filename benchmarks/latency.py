"""From a window's last event being produced to its record being readable, at half a worker's capacity."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from confluent_kafka import OFFSET_END, TopicPartition

from benchmarks.harness import OURS, Result, Timing
from benchmarks.stage import Stage, staged
from benchmarks.workload import POOL, Workload
from driftgauge import DriftRecord, Producer
from driftgauge.formats.avro import codec
from driftgauge.streaming.reading import reader
from driftgauge.streaming.topics import partition_count

SECONDS = 25
BATCH = 100


def measure(bootstrap: str) -> Iterator[Result]:
    for interval in ("1s", "50ms"):
        with staged(bootstrap, Workload()) as stage:
            stage.start_worker("--commit-interval", interval)
            stage.ours(10_000)
            rate = 0.5 / stage.ours(100_000).cpu
            median, p99 = np.quantile(_delays(stage, rate), [0.5, 0.99]).tolist()
            timings = {OURS: Timing(0, p99), "median": Timing(0, median)}
            yield Result(f"Latency p99, commits every {interval}, {rate:,.0f} events/s", "window", timings)


def _delays(stage: Stage, rate: float) -> list[float]:
    rig, delays = stage.rig, []
    topic = rig.settings.drift_topic
    with reader(rig.cluster) as consumer, ThreadPoolExecutor(1) as thread:
        consumer.assign(
            [TopicPartition(topic, p, OFFSET_END) for p in range(partition_count(rig.admin, topic))]
        )
        consumer.poll(1)
        publishing = thread.submit(_publish, stage, rate)
        while not publishing.done() or len(delays) < publishing.result():
            if (message := consumer.poll(0.1)) is not None and not message.error():
                record = codec("drift-record").decode(message.value(), DriftRecord)
                delays.append(time.time() - record.end_time / 1000)
    return delays


def _publish(stage: Stage, rate: float) -> int:
    """Return the number of full windows."""
    workload, rig = stage.workload, stage.rig
    embeddings, labels = workload.draw(POOL, 5)
    total = int(rate * SECONDS) // BATCH * BATCH
    with Producer(workload.names[0], rig.cluster.bootstrap, rig.settings.topic) as producer:
        start = time.monotonic()
        for sent in range(0, total, BATCH):
            time.sleep(max(0, start + sent / rate - time.monotonic()))
            rows = slice(sent % POOL, sent % POOL + BATCH)
            producer.send_batch(embeddings[rows], labels[rows])
    assert time.monotonic() - start < 1.05 * SECONDS, "the producer fell behind"
    return total // int(workload.window)
