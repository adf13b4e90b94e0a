"""Whether a label's events have moved: in its own PCA, and in each of their scalars.

Each signal is the squared length of a standardised mean over some columns. Its law follows from the
history's covariance of those columns, so that a thousand labels need no draws.
"""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from driftgauge.arrays import Float32, Float64, Ints, Mask
from driftgauge.method.baseline import Baseline
from driftgauge.method.features import SCALARS
from driftgauge.method.laws import Law, tabulate, tail
from driftgauge.method.resampling import widening
from driftgauge.method.rows import by_code
from driftgauge.method.signals import OFFSETS
from driftgauge.method.standard import Standard

_LEADING = (4, 16)


@dataclass(frozen=True)
class LabelTest:
    """All arrays are indexed by code. A row is an event's local coordinates and then its scalars."""

    standard: Standard
    distinct: Float64
    """What the label's history is worth, in events."""
    energies: Float64
    """(codes, signals): the variance of one event in each band of columns."""
    laws: Float64
    """(codes, signals, 3)."""

    @classmethod
    def fit(cls, baseline: Baseline, codes: Ints, rows: Float32, worth: Float64, block: int) -> Self:
        """Bursts of `block` events count as one draw."""
        variances = baseline.label_variances
        floor = np.sqrt(variances.mean(axis=0) * 1e-4 + 1e-30)
        # Labels differ in their variances, and can lean on one another only once those are divided out.
        units = np.pad(np.sqrt(variances + floor**2), ((0, 0), (0, SCALARS)), constant_values=1)
        units = units.astype(np.float32)
        least = np.full(rows.shape[1], 0.02)
        plain, standard = Standard.fit(codes, baseline.groups, rows / units[codes], least)
        bands = _bands(rows.shape[1]).astype(bool)
        energies, laws = np.ones((baseline.groups, len(bands))), np.ones((baseline.groups, len(bands), 3))
        for code, own in by_code(codes):
            values = standard[own].astype(np.float64)
            sums = np.add.reduceat(values, np.unique(own // block, return_index=True)[1])
            sums *= np.sqrt(widening(block, len(codes)) / len(own))
            for signal, band in enumerate(bands):
                energies[code, signal], laws[code, signal] = _law(values[:, band], sums[:, band])
        distinct = np.bincount(codes, worth, minlength=baseline.groups).astype(np.float64)
        return cls(Standard(plain.centre * units, plain.scale / units), distinct, energies, laws)

    def __call__(self, codes: Ints, counts: Ints, means: Float64, variances: Float64) -> tuple[Float64, ...]:
        """Each label's strongest normal score, and its p-value."""
        scale, bands = self.standard.scale[codes].astype(np.float64), _bands(means.shape[1]).T
        squares = ((means - self.standard.centre[codes]) * scale) ** 2 @ bands
        # The events' own variance counts where it is the larger, so that one outlier moves nothing.
        looser = np.maximum(variances * scale**2 @ bands / self.energies[codes], 1)
        noise = looser / counts[:, None] + OFFSETS / self.distinct[codes, None]
        z = Law(*self.laws[codes].transpose(2, 0, 1)).z(squares / noise).max(axis=1)
        return z, np.minimum(tail(z) * bands.shape[1], 1)


def holm(p: Float64, alpha: float) -> Mask:
    """Which tests reject, with a chance of at most alpha that any does so falsely (Holm 1979)."""
    order = np.argsort(p)
    rejected = np.empty(len(p), bool)
    rejected[order] = np.logical_and.accumulate(p[order] * np.arange(len(p), 0, -1) <= alpha)
    return rejected


@cache
def _bands(columns: int) -> Float64:
    """(signals, columns): 1 where a signal takes a column."""
    width, index = columns - SCALARS, np.arange(columns)
    leading = [index < min(size, width) for size in (*_LEADING, width)]
    return np.array([*leading, *(index == width + scalar for scalar in range(SCALARS))], np.float64)


def _law(values: Float64, sums: Float64) -> tuple[float, Float64]:
    """One event's energy, and the law of a Gaussian's squared length with the covariance `sums.T @ sums`."""
    covariance = sums @ sums.T if len(sums) < sums.shape[1] else sums.T @ sums
    if covariance.trace() < 1e-6:
        covariance = np.ones((1, 1))
    # A few rows may be calm by chance. The scale that they share with all labels says 1 per column.
    live = max(int(values.any(axis=0).sum()), 1)
    law = tabulate(Law.of_squares(covariance * max(1, live / covariance.trace())))
    return max(float(np.vdot(values, values)) / len(values), live), law
