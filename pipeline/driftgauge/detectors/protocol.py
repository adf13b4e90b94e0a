"""What every detector does: fit on a reference, then test windows against it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

import numpy as np

from driftgauge.arrays import Float64, Ints

Matrix: TypeAlias = np.ndarray[Any, np.dtype[np.floating[Any]]]
"""Finite rows, (n, d), in float32 or float64."""

MIN_REFERENCE = 4
MIN_WINDOW = 2


@dataclass(frozen=True)
class Outcome:
    """One window's test. The p-value is None where the rule gives none."""

    statistic: float
    threshold: float
    p_value: float | None = None

    @property
    def drift(self) -> bool:
        return self.statistic > self.threshold


class Detector(ABC):
    """Constructing a detector fits it. After that, each result depends on its window alone.

    Input is taken on trust here; `fit_detector` is the way in that checks it.
    """

    signed: ClassVar[bool] = False
    """Whether sampling noise can lower the statistic as easily as raise it. A distance only grows."""

    @abstractmethod
    def __init__(self, reference: Matrix, seed: int = 0) -> None: ...

    @abstractmethod
    def test(self, window: Matrix) -> Outcome:
        """Judge a window by the detector's published rule."""

    @abstractmethod
    def statistics(self, pool: Matrix, draws: Sequence[Ints]) -> Float64:
        """The statistic of each window `pool[draw]`, doing the work on each row of the pool once."""

    def statistic(self, window: Matrix) -> float:
        """Larger means further from the reference."""
        return float(self.statistics(window, [np.arange(len(window))])[0])


def exceeded_by_chance(null: Float64, alpha: float) -> float:
    """The value that one more draw from the source of `null` exceeds with probability at most alpha."""
    allowed = int(alpha * (len(null) + 1))
    return float(np.sort(null)[-allowed])


def against_null(statistic: float, null: Float64, alpha: float) -> Outcome:
    """A Monte Carlo test. The observed value counts as one of the draws, so the p-value is never 0."""
    # Tied values that were summed in another order differ in their last digits, and must stay ties.
    null = null + 1e-6 * np.abs(null).max() + 1e-12
    p_value = (1 + np.count_nonzero(null >= statistic)) / (1 + len(null))
    return Outcome(statistic, exceeded_by_chance(null, alpha), float(p_value))
