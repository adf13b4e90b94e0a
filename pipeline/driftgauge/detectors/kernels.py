"""What the kernel tests share: a Gaussian kernel, computed tile by tile, and their permutations."""

from collections.abc import Iterator

import numpy as np

from driftgauge.arrays import Float32
from driftgauge.detectors.protocol import Matrix

PERMUTATIONS = 100
P_VALUE = 0.05
TILE = 512
"""Rows along each side of a tile. One tile takes 1 MB, so it stays in the cache between passes."""
_MEDIAN_ROWS = 1000
_FAR = 1e6
"""Bandwidths. Every kernel value is 0 long before this, and its square is still finite in float32."""


class GaussianKernel:
    """k(x, y) = exp(−‖x − y‖² / 2σ²). σ is the median distance among up to 1,000 rows of the reference."""

    def __init__(self, reference: Matrix, seed: int) -> None:
        chosen = np.random.default_rng(seed).permutation(len(reference))[:_MEDIAN_ROWS]
        sample = reference[chosen].astype(np.float64)
        self._centre = np.median(sample, axis=0)
        sample -= self._centre
        products = sample @ sample.T
        norms = products.diagonal()
        scale = norms[:, None] + norms
        squares = scale - 2 * products
        # Equal rows are left out, or a mostly constant reference would give a bandwidth of 0.
        apart = squares[squares > 1e-12 * scale]
        self.bandwidth = float(np.sqrt(np.median(apart))) if len(apart) else 1.0

    def points(self, rows: Matrix) -> Float32:
        """Rows in units of σ, then two columns that let one matrix product give the whole exponent."""
        points = np.ones((len(rows), rows.shape[1] + 2), np.float32)
        for part in tiles(len(rows)):
            scaled = (rows[part] - self._centre) / self.bandwidth
            points[part, :-2] = np.clip(scaled, -_FAR, _FAR, out=scaled)
        points[:, -2] = -0.5 * np.vecdot(points[:, :-2], points[:, :-2])
        return points


def kernel_matrix(a: Float32, b: Float32) -> Float32:
    """k between two sets of `GaussianKernel.points`. Let `b` be the smaller: it is copied."""
    swapped = b.copy()
    swapped[:, -2:] = b[:, :-3:-1]
    exponent = a @ swapped.T
    # Above 0 is rounding; far below it lie subnormal numbers, which slow the products that follow.
    np.clip(exponent, -60, 0, out=exponent)
    np.exp(exponent, out=exponent)
    return exponent


def tiles(rows: int) -> Iterator[slice]:
    return (slice(start, start + TILE) for start in range(0, rows, TILE))


def permuted_windows(reference_rows: int, window_rows: int, seed: int) -> Float32:
    """(n + m, 1 + PERMUTATIONS): which pooled rows make the window. The first column is the true one.

    Windows of one size get the same permutations. Each test stays exact, and the reference's part of
    every permuted statistic is computed once.
    """
    rng = np.random.default_rng([seed, window_rows])
    pooled = reference_rows + window_rows
    members = np.zeros((pooled, 1 + PERMUTATIONS), np.float32)
    members[reference_rows:, 0] = 1
    for column in members.T[1:]:
        column[rng.choice(pooled, window_rows, replace=False)] = 1
    return members
