"""Read what the last owner of some partitions committed."""

from collections.abc import Collection, Iterator

from confluent_kafka import OFFSET_BEGINNING, IsolationLevel, TopicPartition
from confluent_kafka.admin import AdminClient, OffsetSpec

from driftgauge.errors import DriftgaugeError, Unavailable
from driftgauge.formats.checkpoint import Checkpoint
from driftgauge.streaming.reading import read_stretch, reader
from driftgauge.streaming.topics import REQUEST_SECONDS, asking_kafka, ensure_partitions
from driftgauge.streaming.worker.settings import WorkerSettings


def read_checkpoints(
    admin: AdminClient, settings: WorkerSettings, partitions: Collection[int]
) -> Iterator[tuple[int, Checkpoint]]:
    """Fetch the committed offsets before this: that waits until the last owner can commit no more."""
    topic = settings.checkpoint_topic
    ensure_partitions(admin, topic, max(partitions) + 1)  # This also renews the leaders that `admin` knows.
    with asking_kafka("give the checkpoints"), reader(settings.cluster) as consumer:
        for partition in sorted(partitions):
            live: dict[bytes, tuple[bytes, float]] = {}
            end = _high_watermark(admin, topic, partition)
            for messages in read_stretch(consumer, topic, partition, OFFSET_BEGINNING, end):
                for message in messages:
                    key, value = message.key() or b"", message.value()
                    if value is None:
                        live.pop(key, None)
                    else:
                        live[key] = value, message.timestamp()[1] / 1000
            # If the partition has a new owner, compaction may have dropped what that one has replaced.
            if _high_watermark(admin, topic, partition) != end:
                raise Unavailable(f"Partition {partition} of {topic!r} changed while it was read.")
            try:
                checkpoint = Checkpoint(settings.topic, live)
            except DriftgaugeError as error:
                raise DriftgaugeError(
                    f"Cannot restore partition {partition} from {topic!r}: {error}"
                ) from error
            yield partition, checkpoint


def _high_watermark(admin: AdminClient, topic: str, partition: int) -> int:
    """Not the last stable offset: another's open transaction can hide committed state behind that."""
    place = TopicPartition(topic, partition)
    ends = admin.list_offsets(
        {place: OffsetSpec.latest()},
        isolation_level=IsolationLevel.READ_UNCOMMITTED,
        request_timeout=REQUEST_SECONDS,
    )
    return int(ends[place].result().offset)
