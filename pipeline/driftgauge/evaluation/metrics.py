"""The DriftLens paper's measures of a detector (Greco et al. 2024, section 5)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.stats import rankdata

from driftgauge.arrays import Float64, Mask


@dataclass(frozen=True)
class Accuracy:
    """`by_share` is the share of right verdicts at each share of drift, the first being no drift at all."""

    by_share: tuple[float, ...]
    false_alarms: float
    misses: float
    h_dd: float

    @property
    def flagged(self) -> tuple[float, ...]:
        """The share of windows that are flagged at each share of drift."""
        return self.false_alarms, *self.by_share[1:]

    @classmethod
    def of(cls, flagged: Sequence[Mask | Sequence[bool]]) -> Self:
        """From the verdicts on clean windows, and then those at each share of drift."""
        false_alarms, *found = (float(np.mean(verdicts)) for verdicts in flagged)
        mean = sum(found) / len(found)
        return cls((1 - false_alarms, *found), false_alarms, 1 - mean, h_dd(1 - false_alarms, mean))

    @classmethod
    def at_rate(cls, scores: Sequence[Float64], false_alarms: float) -> Self:
        """With the threshold at which this share of the clean windows, `scores[0]`, are flagged."""
        threshold = np.sort(scores[0])[::-1][min(round(false_alarms * len(scores[0])), len(scores[0]) - 1)]
        return cls.of([own > threshold for own in scores])


def h_dd(clean: float, drifted: float) -> float:
    """The harmonic mean of the accuracies without and with drift (equation 9).

    >>> h_dd(1.0, 0.25), h_dd(0.0, 0.0)
    (0.4, 0.0)
    """
    return 2 * clean * drifted / (clean + drifted) if clean and drifted else 0.0


def spearman(values: Float64, curve: Float64) -> float:
    """Their rank correlation, or 0 where the values do not vary."""
    return float(np.corrcoef(rankdata(values), rankdata(curve))[0, 1]) if np.ptp(values) else 0.0


def spearman_ceiling(curve: Float64) -> float:
    """What a perfect detector scores. It is under 1 because the curve has ties and a distance has none."""
    return spearman(rankdata(curve, method="ordinal"), curve)
