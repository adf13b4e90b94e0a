"""The two-sample Kolmogorov–Smirnov test on each feature."""

from functools import lru_cache

import numpy as np
import scipy

from driftgauge.arrays import Float64
from driftgauge.detectors.protocol import Matrix, Outcome
from driftgauge.detectors.ranks import P_VALUE, Places, RankDetector


class KolmogorovSmirnov(RankDetector):
    """The largest gap between two distribution functions in any feature, with Bonferroni's correction."""

    def test(self, window: Matrix) -> Outcome:
        statistic = self.statistic(window)
        size = round(self.rows * len(window) / (self.rows + len(window)))
        p_value = min(1.0, self.dimension * float(scipy.stats.kstwo.sf(statistic, size)))
        return Outcome(statistic, _critical(P_VALUE / self.dimension, size), p_value)

    def from_places(self, below: Places, up_to: Places) -> float:
        return float(self.by_feature(below, up_to).max())

    def by_feature(self, below: Places, up_to: Places) -> Float64:
        m = below.shape[1]
        steps = np.arange(m + 1) * self.rows / m
        gaps = np.maximum((below - steps[:-1]).max(axis=1), (steps[1:] - up_to).max(axis=1))
        return np.asarray(gaps / self.rows)


@lru_cache(maxsize=64)
def _critical(p_value: float, size: int) -> float:
    return float(scipy.stats.kstwo.isf(p_value, size))
