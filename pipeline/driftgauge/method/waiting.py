"""The events of rare labels, which wait from window to window until there are enough to score.

A window adds one chunk and changes no other, so that a checkpoint writes little more than the new rows.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from driftgauge.arrays import Float32, Ints, Mask
from driftgauge.method.pool import Pool
from driftgauge.method.sizes import MIN_EVENTS

_MAX_CHUNKS = 64


@dataclass(frozen=True)
class Chunk:
    codes: Ints
    rows: Float32


@dataclass(frozen=True)
class Waiting:
    """Per code: its `counts` of waiting rows, and the first chunk in which its rows are still unscored."""

    counts: np.ndarray[tuple[int], np.dtype[np.uint8]]
    since: np.ndarray[tuple[int], np.dtype[np.uint8]]
    chunks: tuple[Chunk, ...] = ()

    @classmethod
    def empty(cls, codes: int) -> Self:
        return cls(np.zeros(codes, np.uint8), np.zeros(codes, np.uint8))

    def add(self, pool: Pool, counts: Ints) -> tuple[Pool, Ints, Self]:
        """Take a window's rows and their counts. Return those of the labels that are ready, and what waits.

        A label with enough events in the window itself is scored on these alone.
        """
        alone = counts >= MIN_EVENTS
        totals = np.where(alone, counts, counts + self.counts)
        ready = totals >= MIN_EVENTS
        scored = pool.only(ready)
        if (released := ready & ~alone).any():
            earlier = self._gather(released)
            scored += Pool(earlier.codes, earlier.rows, {})
        if not (totals * ~ready).any():
            return scored, totals * ready, self.empty(len(counts))
        stays = ~ready[pool.codes]
        chunks = (*self.chunks, Chunk(pool.codes[stays], pool.rows[stays])) if stays.any() else self.chunks
        since = np.where(ready, len(chunks), self.since).astype(np.uint8)
        waiting = type(self)((totals * ~ready).astype(np.uint8), since, chunks)
        return scored, totals * ready, waiting._compacted()

    def _compacted(self) -> Self:
        held = sum(len(chunk.codes) for chunk in self.chunks)
        if len(self.chunks) < _MAX_CHUNKS and held <= 3 * int(self.counts.sum()):
            return self
        return type(self)(self.counts, np.zeros_like(self.since), (self._gather(self.counts > 0),))

    def _gather(self, wanted: Mask) -> Chunk:
        since = np.where(wanted, self.since, len(self.chunks))
        parts = [(chunk, (since[chunk.codes] <= at).nonzero()[0]) for at, chunk in enumerate(self.chunks)]
        codes = np.concatenate([chunk.codes[kept] for chunk, kept in parts])
        return Chunk(codes, np.concatenate([chunk.rows[kept] for chunk, kept in parts]))
