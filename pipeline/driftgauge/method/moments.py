"""Count, mean and scatter of a set of rows. They add up, so a window of any length takes the same room."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from driftgauge.arrays import Float32, Float64


@dataclass(frozen=True)
class Moments:
    """`mean` is (k,) and `scatter` is (k, k), the sum of outer products about that mean."""

    count: int
    mean: Float64
    scatter: Float64

    @classmethod
    def of(cls, *parts: Float32 | Float64) -> Self:
        centred = np.concatenate(parts, dtype=np.float64)
        mean = np.ones(len(centred)) @ centred / len(centred)  # Several times quicker than `mean`.
        centred -= mean
        return cls(len(centred), mean, centred.T @ centred)

    def __add__(self, other: Self) -> Self:
        """Chan, Golub and LeVeque's pairwise update, which never subtracts large sums."""
        count = self.count + other.count
        step = other.mean - self.mean
        scatter = np.outer(step, step * (self.count * other.count / count))
        scatter += self.scatter
        scatter += other.scatter
        return type(self)(count, self.mean + step * (other.count / count), scatter)

    @property
    def covariance(self) -> Float64:
        return self.scatter / (self.count - 1)

    @property
    def nbytes(self) -> int:
        return self.mean.nbytes + self.scatter.nbytes
