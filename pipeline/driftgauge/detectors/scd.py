"""The density test, SCD: Song, Wu, Jermaine and Ranka (2007), as Kanniainen (2023) ran it."""

from collections.abc import Sequence

import numpy as np
import scipy

from driftgauge.arrays import Float64, Ints
from driftgauge.detectors.density import KernelDensity
from driftgauge.detectors.protocol import Detector, Matrix, Outcome

P_VALUE = 0.08
_STEP = 0.002
_RESAMPLES = (30, 4000)
MIN_REVERSED = 40
"""Half of a smaller window is too little to fit a density on, so such a window is tested one way."""


class SCD(Detector):
    """Asks whether a window is less likely than held-out reference rows, under the other rows' density.

    The statistic is the log-likelihood difference δ over its critical value, so the published threshold
    is 1. `bidirectional` repeats the test with the samples exchanged. `inverted` negates δ, and so finds
    windows that are more concentrated than the reference.
    """

    signed = True

    def __init__(
        self, reference: Matrix, seed: int = 0, *, bidirectional: bool = False, inverted: bool = False
    ) -> None:
        self._reference, self._seed = reference, seed
        self._bidirectional = bidirectional
        self._sign = -1 if inverted else 1
        self._p_value = P_VALUE / 2 if bidirectional else P_VALUE
        rng = np.random.default_rng(seed)
        self._forward = _OneWay(reference[rng.permutation(len(reference))], self._p_value, rng)

    def test(self, window: Matrix) -> Outcome:
        return Outcome(self.statistic(window), 1.0)

    def statistics(self, pool: Matrix, draws: Sequence[Ints]) -> Float64:
        logs = self._forward.density.log_density(pool)
        values = np.array([self._sign * self._forward.ratio(logs[draw]) for draw in draws])
        if self._bidirectional:
            values = np.maximum(values, [self._reversed(pool, draw) for draw in draws])
        return values

    def _reversed(self, pool: Matrix, draw: Ints) -> float:
        if len(draw) < MIN_REVERSED:
            return -np.inf
        rng = np.random.default_rng(self._seed)
        # Copies of one row of the pool stay together. In both halves they would flatter the density.
        shuffled = draw[rng.permutation(len(pool))[draw].argsort()]
        backward = _OneWay(pool[shuffled], self._p_value, rng)
        return self._sign * backward.ratio(backward.density.log_density(self._reference))


class _OneWay:
    def __init__(self, shuffled: Matrix, p_value: float, rng: np.random.Generator) -> None:
        fitted, held_out = np.array_split(shuffled, 2)
        self.density = KernelDensity(fitted)
        logs = self.density.log_density(held_out)
        self._mean, self._held_out = logs.mean(), len(logs)

        variances = _resampled_variances(logs, rng)
        alphas = _STEP * np.arange(1, round(p_value / _STEP))
        bounds = np.quantile(variances, 1 - (p_value - alphas), method="inverted_cdf")
        # A constant reference gives every row one density, and no variance to divide by.
        self._critical = min((scipy.special.ndtri(alphas) * np.sqrt(bounds)).min(), -1e-6)

    def ratio(self, logs: Float64) -> float:
        m = len(logs)
        delta = (logs - self._mean).sum()
        return float(delta / (self._critical * np.sqrt(m + m**2 / self._held_out)))


def _resampled_variances(logs: Float64, rng: np.random.Generator) -> list[float]:
    """Resample until the records' standard deviation moves by under 1%."""
    k = len(logs)
    fewest, most = _RESAMPLES
    records: list[float] = []
    while len(records) < most:
        records.append(k / (k - 1) * float(rng.choice(logs, k).var(ddof=1)))
        if len(records) >= fewest:
            before, now = np.std(records[:-1]), np.std(records)
            if abs(now - before) <= 0.01 * before:
                break
    return records
