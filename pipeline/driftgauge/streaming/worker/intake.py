"""The group's consumer. The worker's state, not the client's position, decides what is read next."""

import logging
from collections.abc import Iterable
from typing import Any

from confluent_kafka import OFFSET_END, Consumer, KafkaError, KafkaException, TopicPartition

from driftgauge.errors import Unavailable
from driftgauge.streaming.reading import FETCHING, READ_COMMITTED, Delivery, Poller, by_partition
from driftgauge.streaming.topics import REQUEST_SECONDS, asking_kafka
from driftgauge.streaming.worker.settings import WorkerSettings

log = logging.getLogger(__name__)

_DEFAULTS = {
    **FETCHING,
    "session.timeout.ms": 15_000,
    "heartbeat.interval.ms": 1_000,
    "topic.metadata.refresh.interval.ms": 30_000,
}
_REQUIRED = {
    **READ_COMMITTED,
    "auto.offset.reset": "earliest",
    "group.protocol": "classic",
    "partition.assignment.strategy": "cooperative-sticky",
}


class Intake:
    """Not thread-safe. Rebalance callbacks run inside `poll`, so they never overlap a batch."""

    def __init__(self, settings: WorkerSettings) -> None:
        self._topic = settings.topic
        self._consumer = Consumer(
            settings.cluster.config(_DEFAULTS, {**_REQUIRED, "group.id": settings.group})
        )
        self._consumer.subscribe([self._topic], self._assigned, self._revoked, self._revoked)
        self._poll = Poller(self._consumer)
        self._rebalanced = False
        self._revocations: set[int] = set()
        self._paused: set[int] = set()
        self.owned: set[int] = set()
        self.placed: set[int] = set()
        """Partitions that are being read from where `place` put them. Only these deliver."""
        self.membership: Any = None
        """Our generation in the group as of the last assignment, which is what fences a zombie."""

    def poll(self, seconds: float) -> dict[int, Delivery]:
        with asking_kafka("deliver events"):
            deliveries = by_partition(self._poll(seconds))
        if self._rebalanced:
            # The poll may hold messages from both sides of the rebalance.
            self._rebalanced = False
            self.placed.clear()
        for partition, delivery in deliveries.items():
            if delivery.error:
                log.warning("cannot read", extra={"partition": partition, "error": delivery.error.str()})
        return {p: d for p, d in deliveries.items() if p in self.placed and d.next_offset >= 0}

    @property
    def in_group(self) -> bool:
        """A worker without partitions may be a spare one, or its session may have timed out."""
        return self.membership is not None and bool(self.owned or self._consumer.memberid())

    def take_revocations(self) -> set[int]:
        """Partitions that were taken away since the last call, even if they have come back."""
        revocations, self._revocations = self._revocations, set()
        return revocations

    def place(self, partition: int, offset: int) -> None:
        """Read on from `offset`. A partition that has not started fetching stays unplaced; call again."""
        place = TopicPartition(self._topic, partition, offset)
        with asking_kafka(f"seek in partition {partition}"):
            if partition in self._paused:
                self._consumer.resume([place])
                self._paused.remove(partition)
            try:
                self._consumer.seek(place)
                self.placed.add(partition)
            except KafkaException as error:
                if error.args[0].code() != KafkaError._STATE:
                    raise

    def pause(self, partition: int) -> None:
        self.placed.discard(partition)
        self._paused.add(partition)
        with asking_kafka(f"pause partition {partition}"):
            self._consumer.pause([TopicPartition(self._topic, partition)])

    def committed(self, partitions: Iterable[int]) -> dict[int, int | None]:
        """Waits for transactions that have sent offsets and are still open."""
        with asking_kafka("give the group's offsets"):
            places = [TopicPartition(self._topic, partition) for partition in partitions]
            places = self._consumer.committed(places, 2 * REQUEST_SECONDS)
        if error := next((place.error for place in places if place.error), None):
            raise Unavailable(f"Kafka could not give the group's offsets: {error.str()}")
        return {place.partition: place.offset if place.offset >= 0 else None for place in places}

    def bounds(self, partition: int, *, cached: bool) -> tuple[int, int]:
        """The log's first offset and its end. Cached ones are as of the last fetch, and negative before it."""
        with asking_kafka(f"give the offsets of partition {partition}"):
            place = TopicPartition(self._topic, partition)
            return self._consumer.get_watermark_offsets(place, REQUEST_SECONDS, cached)

    def close(self) -> None:
        self._consumer.close()

    def _assigned(self, consumer: Consumer, places: list[TopicPartition]) -> None:
        # `place` sets the offsets. Left to fetch them itself, the client never starts if that fetch fails.
        consumer.incremental_assign([TopicPartition(self._topic, p.partition, OFFSET_END) for p in places])
        self._rebalanced = True
        self.owned |= {place.partition for place in places}
        membership = consumer.consumer_group_metadata()
        # A member that has timed out meanwhile has no id, and Kafka does not fence offsets sent without one.
        self.membership = membership if consumer.memberid() else None
        if places:
            log.info("partitions assigned", extra={"partitions": [place.partition for place in places]})

    def _revoked(self, _consumer: Consumer, places: list[TopicPartition]) -> None:
        self._rebalanced = True
        partitions = {place.partition for place in places}
        self.owned -= partitions
        self._revocations |= partitions
        if places:
            log.info("partitions revoked", extra={"partitions": sorted(partitions)})
