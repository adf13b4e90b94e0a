"""Exact principal components of rows that arrive piece by piece."""

from dataclasses import dataclass

import numpy as np

from driftgauge.arrays import Float32, Float64
from driftgauge.method.moments import Moments

_FOLD_ROWS = 1024
_NOISE = 1e-12
"""A variance below this share of the largest is rounding error."""
_LANES = 16
"""Float32 values in the widest vector registers. BLAS is slow over columns that do not fill one."""


@dataclass(frozen=True)
class Space:
    """A PCA basis, in which its `rows` rows have mean 0 and the diagonal covariance `variances` (k,).

    `mean` is (d,). The columns of `axes` are the k components, the strongest first, and then any zeros.
    """

    rows: int
    mean: Float64
    axes: Float32
    variances: Float64

    @property
    def components(self) -> Float32:
        """(k, d)."""
        return self.axes.T[: len(self.variances)]

    def project(self, embeddings: Float32) -> Float32:
        """Coordinates (n, k) of embeddings (n, d)."""
        return (embeddings - self.mean).astype(np.float32) @ self.components.T


def to_axes(components: Float64) -> Float32:
    """Components (k, d) in the layout that is quickest to project on."""
    count, dimension = components.shape
    axes = np.zeros((dimension, count + -count % _LANES), np.float32)
    axes[:, :count] = components.T
    return axes


class Accumulator:
    """Holds rows while they are smaller than their scatter matrix, and moments from then on."""

    def __init__(self) -> None:
        self.count = 0
        self.nbytes = 0
        self._parts: list[Float32] = []
        self._moments: Moments | None = None

    def add(self, rows: Float32) -> None:
        self._parts.append(rows)
        self.count += len(rows)
        self.nbytes += rows.nbytes
        held = self.count - (self._moments.count if self._moments else 0)
        if held >= (_FOLD_ROWS if self._moments else max(_FOLD_ROWS, rows.shape[1])):
            self._fold()

    def absorb(self, other: "Accumulator") -> None:
        if other._moments is None:
            self.add(np.concatenate(other._parts))
        else:
            self._merge(other._fold())
            self.count += other.count

    def space(self, components: int) -> Space:
        """The strongest components: as many as asked for and as the rows span, and at least one."""
        from scipy.linalg import eigh  # Scoring never needs it, and it is slow to import.

        if self._moments is None and self.count < self._parts[0].shape[1]:
            # Fewer rows than columns: their Gram matrix has the same eigenvalues and is smaller.
            centred = np.concatenate(self._parts, dtype=np.float64)
            mean = centred.mean(axis=0)
            centred -= mean
            matrix = centred @ centred.T
        else:
            moments = self._fold()
            centred, mean, matrix = None, moments.mean, moments.scatter
        size = len(matrix)
        values, vectors = eigh(matrix, subset_by_index=(max(size - components, 0), size - 1))
        kept = max(1, int(np.sum(values > _NOISE * values[-1])))
        values, basis = values[::-1][:kept].clip(0), vectors.T[::-1][:kept]
        if values[0] == 0:
            basis = np.eye(1, len(mean))
        elif centred is not None:
            basis = basis @ centred / np.sqrt(values)[:, None]
        return Space(self.count, mean, to_axes(basis), values / (self.count - 1))

    def _fold(self) -> Moments:
        if self._parts:
            moments, self._parts = Moments.of(*self._parts), []
            self._merge(moments)
        assert self._moments is not None
        return self._moments

    def _merge(self, moments: Moments) -> None:
        self._moments = self._moments + moments if self._moments else moments
        self.nbytes = self._moments.nbytes + sum(part.nbytes for part in self._parts)
