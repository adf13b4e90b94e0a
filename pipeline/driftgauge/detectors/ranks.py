"""What the rank tests share: where each value of a window falls among the reference's, feature by feature."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from driftgauge.arrays import Float64, Ints
from driftgauge.detectors.protocol import Detector, Matrix

Places: TypeAlias = np.ndarray[Any, np.dtype[np.int32]]
"""(d, m): counts of reference values."""

P_VALUE = 0.05
"""Of the feature-wise tests, before Bonferroni's correction divides it by the number of features."""


class RankDetector(Detector):
    """The reference is sorted once. A window then costs m log n a feature, not (n + m) log (n + m)."""

    def __init__(self, reference: Matrix, seed: int = 0) -> None:
        self.rows, self.dimension = reference.shape
        self._sorted = _sorted_columns(reference)

    @abstractmethod
    def from_places(self, below: Places, up_to: Places) -> float:
        """The statistic, from the counts of reference values < and ≤ each sorted value of the window."""

    def statistic(self, window: Matrix) -> float:
        return self.from_places(*self.places(window))

    def statistics(self, pool: Matrix, draws: Sequence[Ints]) -> Float64:
        below, up_to = self._search(np.ascontiguousarray(pool.T))
        return np.array([self.from_places(_drawn(below, draw), _drawn(up_to, draw)) for draw in draws])

    def places(self, window: Matrix) -> tuple[Places, Places]:
        return self._search(_sorted_columns(window))

    def _search(self, columns: Matrix) -> tuple[Places, Places]:
        below, up_to = np.empty((2, *columns.shape), np.int32)
        for feature, (known, values) in enumerate(zip(self._sorted, columns, strict=True)):
            below[feature] = up_to[feature] = found = known.searchsorted(values)
            tied = np.flatnonzero(known.take(found, mode="clip") == values)
            up_to[feature, tied] = known.searchsorted(values[tied], "right")
        return below, up_to


def _sorted_columns(rows: Matrix) -> Matrix:
    columns = np.array(rows.T, order="C")
    columns.sort()
    return columns


def _drawn(places: Places, draw: Ints) -> Places:
    drawn = places.take(draw, axis=1)
    drawn.sort()
    return drawn


def squared_placements(edges: Places, rows: int) -> Float64:
    """For each feature, Σ over the reference's rows of (the number of sorted `edges` at or before it)²."""
    odd = 2.0 * np.arange(edges.shape[1]) + 1
    return np.asarray(np.einsum("ij,j->i", rows - edges, odd))
