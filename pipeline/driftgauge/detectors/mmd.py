"""Maximum mean discrepancy: Gretton, Borgwardt, Rasch, Schölkopf and Smola (2012)."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np

from driftgauge.arrays import Float32, Float64, Ints
from driftgauge.detectors.kernels import P_VALUE, GaussianKernel, kernel_matrix, permuted_windows, tiles
from driftgauge.detectors.protocol import Detector, Matrix, Outcome, against_null


class MMD(Detector):
    """The unbiased estimate of MMD², with a Gaussian kernel. The published rule is a permutation test.

    No kernel matrix is ever held whole, so memory grows with the rows and not with their square.
    """

    def __init__(self, reference: Matrix, seed: int = 0) -> None:
        self.kernel = GaussianKernel(reference, seed)
        self._points = self.kernel.points(reference)
        self._seed = seed
        self._permutations = lru_cache(maxsize=2)(self._permute)

    def test(self, window: Matrix) -> Outcome:
        n, m = len(self._points), len(window)
        points = self.kernel.points(window)
        members, in_reference = self._permutations(m)
        sums = in_reference + _within(points, members[n:])
        sums += _between(self._points, members[:n], points, members[n:])
        # The last column holds every row, so its sum is that of the whole pooled matrix.
        inside, touching, total = sums[0, :-1], sums[1, :-1], sums[0, -1]
        values = _estimate(total - 2 * touching + inside, touching - inside, inside, n, m)
        return against_null(float(values[0]), values[1:], P_VALUE)

    def statistics(self, pool: Matrix, draws: Sequence[Ints]) -> Float64:
        points = self.kernel.points(pool)
        counts = np.empty((len(pool), len(draws)), np.float32)
        for column, draw in zip(counts.T, draws, strict=True):
            column[:] = np.bincount(draw, minlength=len(pool))
        across = np.zeros(len(draws))
        for part in tiles(len(pool)):
            to_reference = np.zeros(len(points[part]))
            for other in tiles(len(self._points)):
                to_reference += kernel_matrix(points[part], self._points[other]).sum(axis=1)
            across += to_reference @ counts[part]
        sizes = np.array([len(draw) for draw in draws])
        return _estimate(self._reference_sum, across, _within(points, counts)[0], len(self._points), sizes)

    @cached_property
    def _reference_sum(self) -> float:
        return float(_within(self._points, np.ones((len(self._points), 1), np.float32))[0, 0])

    def _permute(self, window_rows: int) -> tuple[Float32, Float64]:
        n = len(self._points)
        members = permuted_windows(n, window_rows, self._seed)
        members = np.pad(members, ((0, 0), (0, 1)), constant_values=1)
        return members, _within(self._points, members[:n])


def _estimate(xx: Float64 | float, xy: Float64, yy: Float64, n: int, m: Ints | int) -> Float64:
    """From sums of kernel values that include each row with itself, where k is 1."""
    return np.asarray((xx - n) / (n * (n - 1)) + (yy - m) / (m * (m - 1)) - 2 * xy / (n * m))


def _tile_sums(kernel: Float32, left: Float32, right: Float32) -> Float64:
    weighted = kernel @ right
    inside = 2 * (left * weighted).sum(axis=0, dtype=np.float64)
    touching = weighted.sum(axis=0, dtype=np.float64) + kernel.sum(axis=1).astype(np.float64) @ left
    return np.stack([inside, touching])


def _between(a: Float32, a_weights: Float32, b: Float32, b_weights: Float32) -> Float64:
    """(2, columns): what the pairs across `a` and `b` add to wᵀKw and to wᵀK1, for each column w."""
    sums = np.zeros((2, a_weights.shape[1]))
    for i in tiles(len(a)):
        for j in tiles(len(b)):
            sums += _tile_sums(kernel_matrix(a[i], b[j]), a_weights[i], b_weights[j])
    return sums


def _within(points: Float32, weights: Float32) -> Float64:
    """The same for the pairs inside `points`. K is symmetric, so half of its tiles are enough."""
    sums = np.zeros((2, weights.shape[1]))
    for i in tiles(len(points)):
        kernel = kernel_matrix(points[i], points[i])
        np.fill_diagonal(kernel, 1)
        sums += _tile_sums(kernel, weights[i], weights[i]) / 2
        sums += _between(points[i], weights[i], points[i.stop :], weights[i.stop :])
    return sums
