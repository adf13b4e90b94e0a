"""Coordinates gathered per code: rows while a code has few, and moments once those are smaller."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from driftgauge.arrays import Float32, Ints, Mask
from driftgauge.method.moments import Moments
from driftgauge.method.rows import by_code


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
        dense = np.bincount(codes, minlength=max(moments, default=0) + 1) > rows.shape[1]
        dense[list(moments)] = True
        folded = dense[codes]
        positions = folded.nonzero()[0]
        for code, own in by_code(codes[positions]):
            _add(moments, code, Moments.of(rows[positions[own]]))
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

    def counts(self, groups: int) -> Ints:
        counts = np.bincount(self.codes, minlength=groups)
        for code, moments in self.moments.items():
            counts[code] = moments.count
        return counts

    @property
    def nbytes(self) -> int:
        return self.codes.nbytes + self.rows.nbytes + sum(own.nbytes for own in self.moments.values())


def _add(moments: dict[int, Moments], code: int, more: Moments) -> None:
    moments[code] = moments[code] + more if code in moments else more
