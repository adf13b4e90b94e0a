"""Windows whose events lie in Kafka."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import count

from confluent_kafka import TopicPartition

from driftgauge.errors import DriftgaugeError
from driftgauge.explaining.findings import Explanation
from driftgauge.explaining.sample import WindowSample
from driftgauge.formats.avro import codec
from driftgauge.formats.wire import Decoder
from driftgauge.method.gauge import Gauge
from driftgauge.sources import Source, topic_source
from driftgauge.streaming.permissions import require, to_read
from driftgauge.streaming.reading import read_stretch, reader
from driftgauge.streaming.replay import Replay, read_offsets
from driftgauge.streaming.settings import Cluster
from driftgauge.streaming.topics import REQUEST_SECONDS, asking_kafka, connect, partition_count
from driftgauge.windows.record import DriftRecord, WindowId

MAX_READ_EVENTS = 50_000
"""Of a larger window, only about this many are read, in evenly spread stretches."""
_STRETCHES = 20
_FIRST_SEARCH = 500


@dataclass(frozen=True)
class TopicWindows:
    cluster: Cluster
    decoder: Decoder

    def find(self, window_id: WindowId, drift_topic: str) -> DriftRecord | None:
        """Search from the newest records backwards, since it is mostly a recent window that is asked for."""
        wanted = str(window_id)
        admin = connect(self.cluster)
        require(admin, self.cluster, to_read(self.cluster, window_id.topic))
        if not partition_count(admin, window_id.topic):
            raise DriftgaugeError(
                f"{self.cluster.bootstrap} has no topic {window_id.topic!r}. Check --bootstrap, or, for a "
                "window of a file, give the file after the window id."
            )
        if not partition_count(admin, drift_topic):
            return None
        partitions = Replay.between(self.cluster, drift_topic, self.decoder, None, None).stretches
        with reader(self.cluster) as consumer:
            for partition, offsets in _newest_first(partitions):
                for messages in read_stretch(consumer, drift_topic, partition, offsets.start, offsets.stop):
                    for value in (message.value() or b"" for message in messages):
                        if wanted.encode() in value:
                            with suppress(DriftgaugeError):
                                record = codec("drift-record").decode(value, DriftRecord)
                                if record.window_id == wanted:
                                    return record
        return None

    def source_from(self, window_id: WindowId) -> Source:
        """The window's partition, from its first offset on."""
        offsets = self._offsets_from(window_id)
        return topic_source(
            Replay(self.cluster, window_id.topic, {window_id.partition: offsets}, self.decoder)
        )

    def explain(self, record: DriftRecord, gauge: Gauge) -> Explanation:
        self._offsets_from(WindowId.parse(record.window_id), record.last_offset)
        coverage = min(1.0, MAX_READ_EVENTS / max(record.count, 1))
        sample = WindowSample(record, gauge, coverage)
        length = record.last_offset + 1 - record.first_offset
        step = length if coverage == 1 else -(-length // _STRETCHES)
        for first in range(record.first_offset, record.last_offset + 1, step):
            last = min(first + round(coverage * step) - 1, record.last_offset)
            for batch in read_offsets(
                self.cluster, record.topic, record.partition, first, last, self.decoder
            ):
                sample.add(batch)
        return sample.explain()

    def _offsets_from(self, window_id: WindowId, last: int = 0) -> range:
        """Refuse at once if the partition no longer has the window."""
        topic, partition, first = window_id.topic, window_id.partition, window_id.first_offset
        with reader(self.cluster) as consumer, asking_kafka(f"find partition {partition} of {topic!r}"):
            low, high = consumer.get_watermark_offsets(TopicPartition(topic, partition), REQUEST_SECONDS)
        if first < low:
            raise DriftgaugeError(
                f"Retention has deleted this window's events: it begins at offset {first}, and partition "
                f"{partition} of {topic!r} now at {low}. Choose a later window, or raise retention.ms."
            )
        if max(first, last) >= high:
            raise DriftgaugeError(
                f"Partition {partition} of {topic!r} ends before this window does, at offset {high}. "
                "Check the window id and --bootstrap, and whether the topic was made anew."
            )
        return range(first, high)


def _newest_first(partitions: dict[int, range]) -> Iterator[tuple[int, range]]:
    """Ever longer stretches, with the partitions taking turns."""
    for turn in count():
        length = _FIRST_SEARCH * 4**turn
        yield from ((partition, offsets[-length:]) for partition, offsets in partitions.items() if offsets)
        partitions = {partition: offsets[:-length] for partition, offsets in partitions.items()}
        if not any(partitions.values()):
            return
