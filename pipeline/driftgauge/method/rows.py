"""Events reduced to their coordinates in the baseline's spaces."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise, starmap
from typing import Self

import numpy as np

from driftgauge.arrays import Float16, Float32, Ints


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
    order = code_order(codes)
    return ((code, order[own]) for code, own in code_spans(codes))


def code_order(codes: Ints) -> Ints:
    """The positions that sort the codes, stably. NumPy sorts narrow integers in linear time."""
    return np.argsort(codes.astype(np.min_scalar_type(codes.max(initial=0))), kind="stable")


def code_spans(codes: Ints) -> Iterator[tuple[int, slice]]:
    """Each code that occurs, and where it lies once the codes are sorted."""
    counts = np.bincount(codes)
    present = counts.nonzero()[0]
    return zip(present.tolist(), spans(counts[present].tolist()), strict=True)


def spans(lengths: Iterable[int]) -> Iterator[slice]:
    """Where pieces of these lengths lie when they are put end to end."""
    return starmap(slice, pairwise(accumulate(lengths, initial=0)))
