"""Events reduced to their coordinates in the baseline's spaces."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from driftgauge.arrays import Float16, Float32, Ints
from driftgauge.events import Events
from driftgauge.method.baseline import Baseline


@dataclass(frozen=True)
class Rows:
    """One row per event, in the events' order.

    `codes` (n,) are the labels' codes. `batch` (n, k) holds coordinates in the batch's space and `local`
    (n, k') those in the label's own, padded with zeros. `energy` (n, 2) is the squared distance from the
    batch's mean and from the label's.
    """

    codes: Ints
    batch: Float32
    local: Float32
    energy: Float32

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: slice | Ints) -> Self:
        return type(self)(self.codes[rows], self.batch[rows], self.local[rows], self.energy[rows])

    @property
    def nbytes(self) -> int:
        return self.codes.nbytes + self.batch.nbytes + self.local.nbytes + self.energy.nbytes

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        return cls(
            np.concatenate([part.codes for part in parts]),
            np.concatenate([part.batch for part in parts]),
            np.concatenate([part.local for part in parts]),
            np.concatenate([part.energy for part in parts]),
        )


@dataclass(frozen=True)
class CompactRows:
    """Rows at half the size: float16, in units of each column's largest value, so that none overflows."""

    codes: Ints
    values: Float16
    units: Float32
    batch_width: int

    @classmethod
    def of(cls, rows: Rows) -> Self:
        values = np.hstack([rows.batch, rows.local, rows.energy])
        units = np.abs(values).max(axis=0).clip(np.finfo(np.float32).tiny)
        return cls(rows.codes, (values / units).astype(np.float16), units, rows.batch.shape[1])

    def expand(self) -> Rows:
        return Rows(self.codes, *np.hsplit(self.values * self.units, [self.batch_width, -2]))


def by_code(codes: Ints) -> Iterator[tuple[int, Ints]]:
    """Each code that occurs, with its positions in order."""
    order = np.argsort(codes, kind="stable")
    counts = np.bincount(codes)
    present = counts.nonzero()[0]
    start = 0
    for code, count in zip(present.tolist(), counts[present].tolist(), strict=True):
        yield code, order[start : start + count]
        start += count


class Projector:
    """Applies a baseline in float32. Centring comes first, so that a large common offset costs no digits."""

    def __init__(self, baseline: Baseline) -> None:
        self._baseline = baseline
        self._origin = baseline.batch.mean.astype(np.float32)
        self._rounding = baseline.batch.project(self._origin)
        self._labels = {
            code: ((space.mean - self._origin).astype(np.float32), space.components.T)
            for code, space in enumerate(baseline.spaces)
            if space
        }
        self._width = baseline.label_variances.shape[1]

    def __call__(self, events: Events) -> Rows:
        codes = self._baseline.encode(events.labels)
        centred = events.embeddings - self._origin
        batch = centred @ self._baseline.batch.components.T
        batch += self._rounding
        local = np.zeros((len(codes), self._width), np.float32)
        energy = np.vecdot(centred, centred).repeat(2).reshape(-1, 2)
        for code, positions in by_code(codes):
            if code in self._labels:
                mean, basis = self._labels[code]
                own = centred.take(positions, 0)
                own -= mean
                local[positions, : basis.shape[1]] = own @ basis
                energy[positions, 1] = np.vecdot(own, own)
        return Rows(codes, batch, local, energy)
