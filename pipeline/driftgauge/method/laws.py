"""What a statistic does on clean traffic, as a shifted gamma law with its mean, deviation and skew.

Three moments (Pearson 1959) need few draws and reach into tails that no number of draws would. Wilson and
Hilferty's cube root (1931) turns a value into a normal score, z.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np

from driftgauge.arrays import Float64, Ints

MIN_P = 1e-15
"""No history supports a smaller p-value, so none is reported."""

_MIN_SKEW = 0.05
_TINY = 1e-300


@dataclass(frozen=True)
class Law:
    """The fields have one shape, which broadcasts against the values."""

    mean: Float64
    deviation: Float64
    skew: Float64

    @classmethod
    def of(cls, draws: Float64) -> Self:
        """Fit along the first axis."""
        mean, deviation = draws.mean(axis=0), draws.std(axis=0)
        standard = (draws - mean) / (deviation + _TINY)
        # Few draws understate a skew. A statistic that is never negative has at least a plain gamma's.
        least = np.where(draws.min(axis=0) >= 0, 2 * deviation / (np.abs(mean) + _TINY), 0)
        return cls(mean, deviation, np.maximum((standard * standard * standard).mean(axis=0), least))

    @classmethod
    def of_squares(cls, covariance: Float64, terms: int = 1) -> Self:
        """The sum of the squared lengths of `terms` centred Gaussian vectors."""
        square = covariance @ covariance
        variance, third = 2 * terms * square.trace(), 8 * terms * np.sum(square * covariance)
        return cls(terms * covariance.trace(), np.sqrt(variance), third / variance**1.5)

    def __getitem__(self, index: tuple[slice, ...]) -> Self:
        return type(self)(self.mean[index], self.deviation[index], self.skew[index])

    def z(self, values: Float64) -> Float64:
        skew = np.maximum(self.skew, _MIN_SKEW)
        standard = (values - self.mean) / self.deviation
        z: Float64 = (np.cbrt(1 + standard * skew / 2) - 1) * 6 / skew + skew / 6
        return z

    def quantile(self, tail: float) -> Float64:
        """The value that a share `tail` of draws exceed."""
        skew = np.maximum(self.skew, _MIN_SKEW)
        root = 1 + (-NormalDist().inv_cdf(tail) - skew / 6) * skew / 6
        value: Float64 = self.mean + self.deviation * (root**3 - 1) * 2 / skew
        return value


@dataclass(frozen=True)
class Curves:
    """Laws of some statistics at every count: `table` is (levels, statistics, 3), at `first` × 2^level."""

    first: float
    table: Float64

    def at(self, counts: Ints | Float64, statistics: Ints) -> Law:
        """The two arguments broadcast. Past the table's ends its first and last level hold."""
        place = np.log2(np.maximum(counts / self.first, 1))
        last = len(self.table) - 1
        low = np.minimum(place.astype(np.int64), last)
        below, above = self.table[low, statistics], self.table[np.minimum(low + 1, last), statistics]
        # Most statistics are a + b / count, so they are straight lines in 1 / count.
        mixed = below + (above - below) * (2 - 2 * 0.5 ** (place - low))[..., None]
        return Law(mixed[..., 0], mixed[..., 1], mixed[..., 2])


def tabulate(law: Law) -> Float64:
    """One level of a `Curves.table`."""
    return np.stack([law.mean, law.deviation, law.skew], axis=-1)


def tail(z: Float64) -> Float64:
    """The p-values of normal scores (n,)."""
    return np.array([math.erfc(value) / 2 for value in (z / math.sqrt(2)).tolist()])
