"""The demo's broker, topics and worker. Broker and worker run inside this process, so neither can outlive it."""

import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

import confluent_kafka
from confluent_kafka import TopicPartition

from driftgauge import defaults
from driftgauge.demo.traffic import HISTORY_TOPIC
from driftgauge.formats.avro import codec
from driftgauge.formats.store import Store
from driftgauge.formats.wire import Decoder
from driftgauge.monitoring.service import serve_worker
from driftgauge.streaming import topics
from driftgauge.streaming.reading import Poller, by_partition, reader
from driftgauge.streaming.replay import Replay
from driftgauge.streaming.settings import Cluster
from driftgauge.streaming.worker.settings import WorkerSettings
from driftgauge.windows.record import DriftRecord


def worker_settings(cluster: Cluster) -> WorkerSettings:
    """Topics of its own keep the demo apart from real traffic on the same cluster."""
    return WorkerSettings(
        cluster=cluster,
        group="driftgauge-demo",
        topic="driftgauge-demo-embeddings",
        drift_topic="driftgauge-demo-drift",
        dead_letter_topic="driftgauge-demo-dead-letters",
        commit_seconds=0.2,
    )


@contextmanager
def embedded_cluster() -> Iterator[Cluster]:
    """The mock broker inside librdkafka, on loopback. It lives as long as the client that hosts it."""
    host = confluent_kafka.Producer({"test.mock.num.brokers": 1, "log_level": 0})
    (broker,) = host.list_topics(timeout=10).brokers.values()
    cluster = Cluster(f"{broker.host}:{broker.port}")
    # It cannot create a topic on request, but does so when it is asked about one.
    for topic in (HISTORY_TOPIC, *worker_settings(cluster).topics):
        host.list_topics(topic, timeout=10)
    yield cluster


def create_topics(cluster: Cluster, topic: str, drift_topic: str | None) -> None:
    """Those that are written or read before a worker has made its own."""
    needed = [topics.events_topic(HISTORY_TOPIC), topics.events_topic(topic)]
    if drift_topic:
        needed.append(topics.drift_topic(drift_topic))
    topics.ensure_topics(topics.connect(cluster), *needed)


@contextmanager
def running_worker(settings: WorkerSettings, store: Store) -> Iterator[Iterator[DriftRecord]]:
    """Run a worker, and give the records that it writes from now on."""
    stop = threading.Event()
    ends = Replay.between(settings.cluster, settings.drift_topic, Decoder(), None, None).stretches
    with ThreadPoolExecutor(1) as thread, reader(settings.cluster) as consumer:
        consumer.assign(
            [TopicPartition(settings.drift_topic, p, stretch.stop) for p, stretch in ends.items()]
        )
        try:
            worker = thread.submit(serve_worker, settings, store, Decoder(), defaults.HOST, 0, stop)
            yield _records(consumer, worker)
        finally:
            stop.set()


def _records(consumer: confluent_kafka.Consumer, worker: Future[None]) -> Iterator[DriftRecord]:
    poll = Poller(consumer)
    while not worker.done():
        for delivery in by_partition(poll()).values():
            for message in delivery.messages:
                yield codec("drift-record").decode(message.value() or b"", DriftRecord)
    worker.result()
