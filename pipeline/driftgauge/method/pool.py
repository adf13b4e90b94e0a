"""Coordinates gathered per code: rows while a code has few, and moments once those are smaller."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from driftgauge.arrays import Float32, Float64, Ints, Mask
from driftgauge.method.moments import Moments
from driftgauge.method.rows import by_code, code_order
from driftgauge.method.sizes import MIN_EVENTS


@dataclass(frozen=True)
class Pool:
    """A code is either among the loose `rows` (n, k) with their `codes` (n,), or in `moments`."""

    codes: Ints
    rows: Float32
    moments: dict[int, Moments]

    @classmethod
    def of(cls, codes: Ints, rows: Float32, moments: dict[int, Moments] | None = None) -> Self:
        """Gather rows, on top of `moments`."""
        moments = dict(moments or {})
        sizes = np.bincount(codes, minlength=max(moments, default=0) + 1)
        dense = sizes > max(rows.shape[1], MIN_EVENTS)  # A label that has to wait keeps its rows.
        dense[list(moments)] = True
        folded = dense[codes]
        positions = folded.nonzero()[0]
        for code, own in by_code(codes[positions]):
            _add(moments, code, Moments.of(rows if len(own) == len(rows) else rows.take(positions[own], 0)))
        return cls(codes[~folded], rows[~folded], moments)

    def __add__(self, other: Self) -> Self:
        moments = dict(self.moments)
        for code, more in other.moments.items():
            _add(moments, code, more)
        codes, rows = np.concatenate([self.codes, other.codes]), np.concatenate([self.rows, other.rows])
        return self.of(codes, rows, moments)

    def only(self, wanted: Mask) -> Self:
        """The part whose codes are true in `wanted`."""
        kept = wanted[self.codes]
        moments = {code: own for code, own in self.moments.items() if wanted[code]}
        return type(self)(self.codes[kept], self.rows[kept], moments)

    def columns(self, width: int) -> Self:
        """The leading columns."""
        moments = {
            code: Moments(own.count, own.mean[:width], own.scatter[:width, :width])
            for code, own in self.moments.items()
        }
        return type(self)(self.codes, self.rows[:, :width], moments)

    def marginals(self, codes: Ints) -> tuple[Float64, Float64]:
        """Means and variances (codes, k) of codes that have two rows or more."""
        means, variances = np.empty((2, len(codes), self.rows.shape[1]))
        for positions, rows in self.stacks(codes):
            means[positions] = rows.mean(axis=1, dtype=np.float64)
            variances[positions] = rows.var(axis=1, dtype=np.float64, ddof=1)
        for position, own in self.dense(codes):
            means[position], variances[position] = own.mean, own.scatter.diagonal() / (own.count - 1)
        return means, variances

    def stacks(self, codes: Ints) -> Iterator[tuple[Ints, Float32]]:
        """Positions (m,) in `codes` of those with equally many loose rows, and these rows (m, n, k)."""
        if not len(self.codes):
            return
        counts = np.bincount(self.codes, minlength=codes.max(initial=0) + 1)
        order, starts = code_order(self.codes), (counts.cumsum() - counts)[codes]
        for count, positions in by_code(counts[codes]):
            if count:
                yield positions, self.rows[order[starts[positions, None] + np.arange(count)]]

    def dense(self, codes: Ints) -> Iterator[tuple[int, Moments]]:
        """Each position in `codes` that has moments, and these."""
        return ((at, self.moments[code]) for at, code in enumerate(codes.tolist()) if code in self.moments)

    def counts(self, groups: int) -> Ints:
        counts = np.bincount(self.codes, minlength=groups)
        for code, moments in self.moments.items():
            counts[code] = moments.count
        return counts


def _add(moments: dict[int, Moments], code: int, more: Moments) -> None:
    moments[code] = moments[code] + more if code in moments else more
