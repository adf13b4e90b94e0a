"""Columns put on one scale, label by label, so that a change of label shares leaves their sums alone."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from driftgauge.arrays import Float32, Float64, Ints
from driftgauge.method.rows import by_code

MIN_HISTORY = 10
"""Events of history that a label needs for a centre of its own."""

_PRIOR_ROWS = 20
"""A label's variance leans on that of all labels, as if on this many more rows."""


@dataclass(frozen=True)
class Standard:
    """`centre` and `scale` are (groups, columns)."""

    centre: Float32
    scale: Float32

    @classmethod
    def fit(cls, groups: Ints, count: int, values: Float32, floor: Float64) -> tuple[Self, Float32]:
        """Also return the values as if each had been left out of the fit, which is how new ones come."""
        centre, residuals = centres(groups, count, values)
        sizes = np.bincount(groups, minlength=count)[:, None]
        squares = np.zeros(centre.shape)
        for group, rows in by_code(groups):
            squares[group] = np.square(residuals[rows], dtype=np.float64).sum(axis=0)
        squares += _PRIOR_ROWS * squares.sum(axis=0) / len(values)
        for group, rows in by_code(groups):
            own = residuals[rows].astype(np.float64)
            others = (squares[group] - own * own).clip(0) / (len(rows) + _PRIOR_ROWS - 1)
            residuals[rows] = own / np.sqrt(others + floor**2)
        scale = 1 / np.sqrt(squares / (sizes + _PRIOR_ROWS) + floor**2)
        return cls(centre, scale.astype(np.float32)), residuals

    def __call__(self, groups: Ints, values: Float32) -> Float32:
        standard = values - self.centre.take(groups, 0)
        standard *= self.scale.take(groups, 0)
        return standard


def centres(groups: Ints, count: int, values: Float32) -> tuple[Float32, Float32]:
    """Each group's mean, and each row less the mean of its group's other rows.

    A group with too few rows gets the mean of all rows.
    """
    centre = np.tile(values.mean(axis=0, dtype=np.float64).astype(np.float32), (count, 1))
    residuals = np.empty_like(values)
    for group, rows in by_code(groups):
        own, stretch = values[rows], 1.0
        if len(rows) >= MIN_HISTORY:
            centre[group], stretch = own.mean(axis=0, dtype=np.float64), len(rows) / (len(rows) - 1)
        residuals[rows] = (own - centre[group]) * stretch
    return centre, residuals
