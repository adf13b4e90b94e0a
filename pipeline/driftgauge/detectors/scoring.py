"""A stream of rows in, one record a window out."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from driftgauge.detectors.encoder import Encoder
from driftgauge.detectors.protocol import MIN_WINDOW
from driftgauge.detectors.testing import DriftTest
from driftgauge.events import Events
from driftgauge.formats.files.table import Chunk
from driftgauge.windows.record import WindowId


@dataclass(frozen=True, kw_only=True)
class DetectorRecord:
    """The fields mean what they do in a drift record. A last window of one row has no statistic."""

    model: str
    detector: str
    window_id: str
    partition: int
    first_offset: int
    last_offset: int
    start_time: int | None
    end_time: int | None
    count: int
    partial: bool
    statistic: float | None
    threshold: float | None
    p_value: float | None
    drift: bool


def encoded_events(encoder: Encoder, parts: Iterable[Events]) -> Iterator[Events]:
    return (replace(events, embeddings=encoder.encode(events.embeddings)) for events in parts)


def encoded_chunks(encoder: Encoder, chunks: Iterable[Chunk]) -> Iterator[Events]:
    first = 0
    for rows in map(encoder.encode, chunks):
        yield Events(rows, np.full(len(rows), None), first + np.arange(len(rows)))
        first += len(rows)


def score(
    test: DriftTest, encoded: Iterable[Events], size: int, model: str, source: str
) -> Iterator[DetectorRecord]:
    for window in _windows(encoded, size):
        outcome = (
            test.test_encoded(window.embeddings, window.partition) if len(window) >= MIN_WINDOW else None
        )
        first, times = int(window.offsets[0]), window.times
        yield DetectorRecord(
            model=model,
            detector=test.name,
            window_id=str(WindowId(model, source, window.partition, first)),
            partition=window.partition,
            first_offset=first,
            last_offset=int(window.offsets[-1]),
            start_time=None if times is None else int(times.min()),
            end_time=None if times is None else int(times.max()),
            count=len(window),
            partial=len(window) < size,
            statistic=outcome.statistic if outcome else None,
            threshold=outcome.threshold if outcome else None,
            p_value=outcome.p_value if outcome else None,
            drift=outcome.drift if outcome else False,
        )


def _windows(parts: Iterable[Events], size: int) -> Iterator[Events]:
    """Each partition's full windows as they fill, and at the end what is left of each."""
    waiting: dict[int, list[Events]] = defaultdict(list)
    counts: dict[int, int] = defaultdict(int)
    for part in parts:
        partition = part.partition
        waiting[partition].append(part)
        counts[partition] += len(part)
        if counts[partition] >= size:
            events = Events.join(waiting[partition])
            full, counts[partition] = divmod(len(events), size)
            waiting[partition] = [events[full * size :]]
            yield from (events[index * size : (index + 1) * size] for index in range(full))
    yield from (Events.join(rest) for partition, rest in waiting.items() if counts[partition])
