"""The two-sample Cramér–von Mises test on each feature: Anderson (1962)."""

from functools import lru_cache

import numpy as np
import scipy

from driftgauge.arrays import Float64
from driftgauge.detectors.protocol import Matrix, Outcome
from driftgauge.detectors.ranks import P_VALUE, Places, RankDetector, squared_placements

_RANGE = (0.003, 6.0)
"""Beyond these values the limiting distribution is 0 or 1 to 13 digits."""


class CramerVonMises(RankDetector):
    """The largest mean squared gap between two distribution functions, with Bonferroni's correction.

    Across a value that both samples hold, the gap moves in a straight line. That leaves the statistic as
    it is without ties, and errs on the quiet side with them. The usual midranks would make every constant
    column an alarm.
    """

    def test(self, window: Matrix) -> Outcome:
        statistic = self.statistic(window)
        n, m = self.rows, len(window)
        pooled, pairs = n + m, n * m
        mean = (1 + 1 / pooled) / 6
        # In units of the limiting distribution's standard deviation, √(1/45).
        spread = np.sqrt((pooled + 1) * (4 * pairs * pooled - 3 * (n**2 + m**2) - 2 * pairs) / (4 * pairs))
        spread /= pooled
        p_value = min(1.0, self.dimension * _tail(1 / 6 + (statistic - mean) / spread))
        threshold = mean + (_critical(P_VALUE / self.dimension) - 1 / 6) * spread
        return Outcome(statistic, float(threshold), p_value)

    def from_places(self, below: Places, up_to: Places) -> float:
        return float(self.by_feature(below, up_to).max())

    def by_feature(self, below: Places, up_to: Places) -> Float64:
        n, m = self.rows, below.shape[1]
        # Anderson's formula, with the window's rows ahead of any reference rows that tie with them.
        u = n * squared_placements(below, n) + m * np.einsum("ij,ij->i", below, below, dtype=np.float64)
        statistics = u / (n * m * (n + m)) - (4 * n * m - 1) / (6 * (n + m))
        return np.asarray(statistics + n * m / (n + m) ** 2 * self._straightened(below, up_to))

    def _straightened(self, below: Places, up_to: Places) -> Float64:
        """What each feature's sum of squared gaps gains when its ties are crossed in a straight line."""
        n, m = self.rows, below.shape[1]
        tied = np.flatnonzero(up_to > below)
        feature, ahead = np.divmod(tied, m)
        start = below.ravel()[tied]
        first = np.flatnonzero(np.diff(feature * n + start, prepend=-1))
        in_window = np.diff(first, append=len(tied))
        in_reference = up_to.ravel()[tied[first]] - start[first]

        before = start[first] / n - ahead[first] / m
        corner = before - in_window / m
        after = corner + in_reference / n
        gain = _along(before, after, in_window + in_reference)
        gain -= _along(before, corner, in_window) + _along(corner, after, in_reference)
        return np.asarray(np.bincount(feature[first], gain, minlength=len(below)), np.float64)


def _along(a: Float64, b: Float64, steps: Places) -> Float64:
    """The sum of squares along equal steps from a to b, with each end counted half."""
    return np.asarray(steps * (a * a + a * b + b * b) / 3 + (b - a) ** 2 / (6 * steps))


def _tail(statistic: float) -> float:
    """The limiting distribution's upper tail, by the series of Anderson and Darling (1952)."""
    x = np.clip(statistic, *_RANGE)
    k = np.arange(20)
    q = (4 * k + 1) ** 2 / (16 * x)
    terms = scipy.special.poch(k + 1, -0.5) * np.sqrt(4 * k + 1) * np.exp(-q) * scipy.special.kv(0.25, q)
    return max(0.0, float(1 - terms.sum() / (np.pi**1.5 * np.sqrt(x))))


@lru_cache(maxsize=64)
def _critical(p_value: float) -> float:
    return float(scipy.optimize.brentq(lambda x: _tail(x) - p_value, *_RANGE))
