"""History from a topic. A replay joins no group and commits nothing."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from confluent_kafka import Consumer, TopicPartition

from driftgauge.errors import DriftgaugeError
from driftgauge.events import Batch
from driftgauge.formats.wire import Decoder
from driftgauge.streaming.messages import decode
from driftgauge.streaming.permissions import require, to_read
from driftgauge.streaming.reading import Poller, by_partition, read_stretch, reader
from driftgauge.streaming.settings import Cluster
from driftgauge.streaming.topics import REQUEST_SECONDS, asking_kafka, connect, partition_count


@dataclass(frozen=True)
class Replay:
    """`stretches` holds each partition's offsets. They are fixed, so every pass reads the same events."""

    cluster: Cluster
    topic: str
    stretches: dict[int, range]
    decoder: Decoder

    @classmethod
    def between(
        cls, cluster: Cluster, topic: str, decoder: Decoder, since: int | None, until: int | None
    ) -> Self:
        """From `since` to `until` in Kafka's record times (milliseconds), or to the present end."""
        admin = connect(cluster)
        require(admin, cluster, to_read(cluster, topic))
        partitions = partition_count(admin, topic)
        if not partitions:
            raise DriftgaugeError(f"{cluster.bootstrap} has no topic {topic!r} that this user may read.")
        with reader(cluster) as consumer, asking_kafka(f"find the offsets of {topic!r}"):
            stretches = {p: _stretch(consumer, topic, p, since, until) for p in range(partitions)}
        return cls(cluster, topic, stretches, decoder)

    def batches(self) -> Iterator[Batch]:
        """One partition after another."""
        with reader(self.cluster) as consumer:
            for partition, stretch in self.stretches.items():
                for messages in read_stretch(consumer, self.topic, partition, stretch.start, stretch.stop):
                    yield decode(self.decoder, messages, partition)

    def follow(self) -> Iterator[Batch]:
        """All partitions side by side, from the end of the stretches on, for ever."""
        with reader(self.cluster) as consumer:
            consumer.assign([TopicPartition(self.topic, p, s.stop) for p, s in self.stretches.items()])
            poll = Poller(consumer)
            while True:
                for partition, delivery in by_partition(poll()).items():
                    delivery.check(self.topic, partition)
                    yield decode(self.decoder, delivery.messages, partition)


def read_offsets(
    cluster: Cluster, topic: str, partition: int, first: int, last: int, decoder: Decoder
) -> Iterator[Batch]:
    """The events from offset `first` to offset `last`, both included."""
    return Replay(cluster, topic, {partition: range(first, last + 1)}, decoder).batches()


def _stretch(consumer: Consumer, topic: str, partition: int, since: int | None, until: int | None) -> range:
    low, high = consumer.get_watermark_offsets(TopicPartition(topic, partition), timeout=REQUEST_SECONDS)

    def offset_at(time: int) -> int:
        query = TopicPartition(topic, partition, max(time, 0))
        offset = consumer.offsets_for_times([query], REQUEST_SECONDS)[0].offset
        return high if offset < 0 else min(offset, high)

    return range(low if since is None else offset_at(since), high if until is None else offset_at(until))
