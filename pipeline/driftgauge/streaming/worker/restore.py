"""Read what the last owner of some partitions committed."""

from collections.abc import Collection, Iterator

from confluent_kafka import OFFSET_BEGINNING, IsolationLevel, TopicPartition
from confluent_kafka.admin import AdminClient, OffsetSpec

from driftgauge.errors import DriftgaugeError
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
        # Up to the high watermark, since another's open transaction can hide committed state behind it.
        ends = admin.list_offsets(
            {TopicPartition(topic, partition): OffsetSpec.latest() for partition in partitions},
            isolation_level=IsolationLevel.READ_UNCOMMITTED,
            request_timeout=REQUEST_SECONDS,
        )
        for place, end in ends.items():
            live: dict[bytes, tuple[bytes, float]] = {}
            for messages in read_stretch(
                consumer, topic, place.partition, OFFSET_BEGINNING, end.result().offset
            ):
                for message in messages:
                    key, value = message.key() or b"", message.value()
                    if value is None:
                        live.pop(key, None)
                    else:
                        live[key] = value, message.timestamp()[1] / 1000
            try:
                checkpoint = Checkpoint(settings.topic, live)
            except DriftgaugeError as error:
                raise DriftgaugeError(
                    f"Cannot restore partition {place.partition} from {topic!r}: {error}"
                ) from error
            yield place.partition, checkpoint
