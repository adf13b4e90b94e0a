"""Publishing stored events. Unlike a model server, such a job should fail early and lose nothing."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from driftgauge.events import Events
from driftgauge.streaming.permissions import Acl, require
from driftgauge.streaming.producer import Producer
from driftgauge.streaming.settings import Cluster
from driftgauge.streaming.topics import connect, ensure_topics, events_topic

if TYPE_CHECKING:
    from driftgauge.streaming.registry import Registry

DELIVERY_SECONDS = 30


def bulk_producer(
    model: str, cluster: Cluster, topic: str, *, spread: bool, registry: "Registry | None", guid_header: bool
) -> Producer:
    """Creates the topic, and raises if Kafka or the registry would not take the events."""
    admin = connect(cluster)
    ensure_topics(admin, events_topic(topic))
    require(admin, cluster, [Acl("Write", "topic", topic)])
    if registry:
        registry.register(topic, guid_header)
    return Producer(
        model,
        cluster.bootstrap,
        topic,
        {"message.timeout.ms": str(DELIVERY_SECONDS * 1000), **cluster.properties},
        spread=spread,
        when_full="wait",
        registry=registry,
        guid_header=guid_header,
    )


def publish(producer: Producer, parts: Iterable[Events], progress: Callable[[int], None]) -> None:
    """Stops at the first loss. Closing the producer then raises it."""
    for events in parts:
        times = None if events.times is None else events.times.astype("datetime64[ms]")
        producer.send_batch(events.embeddings, events.labels, events.ids, times)
        counts = producer.counts
        progress(counts.accepted)
        if counts.failed or counts.dropped or counts.invalid:
            return
