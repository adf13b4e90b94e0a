"""Least-squares density difference: Bu, Alippi and Zhao (2018)."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from driftgauge.arrays import Float32, Float64, Ints
from driftgauge.detectors.kernels import P_VALUE, GaussianKernel, kernel_matrix, permuted_windows
from driftgauge.detectors.protocol import Detector, Matrix, Outcome, against_null

MAX_CENTRES = 200
MAX_RELATIVE_DIFFERENCE = 0.2
_PENALTIES = np.geomspace(10, 1e-5, 25)


class LSDD(Detector):
    """Models the difference of two densities as a sum of Gaussian kernels, and estimates its squared norm.

    With h the difference of the samples' mean kernel values and H the kernels' overlaps, the weights are
    θ = (H + λI)⁻¹h and the statistic is 2hᵀθ − θᵀHθ. H is taken without its factor (πσ²)^(d/2), which
    overflows at an embedding's d and only sets the unit. The published rule is a permutation test.
    """

    def __init__(self, reference: Matrix, seed: int = 0) -> None:
        self.kernel = GaussianKernel(reference, seed)
        # A centre is closer to itself than any other row is, so the centres stay out of the comparison.
        order = np.random.default_rng(seed).permutation(len(reference))
        self.centre_rows, compared = np.split(order, [min(MAX_CENTRES, len(reference) // 4)])
        self._centres = self.kernel.points(reference[self.centre_rows])
        overlaps = np.sqrt(kernel_matrix(self._centres, self._centres), dtype=np.float64)
        values, vectors = np.linalg.eigh(overlaps)
        values = values.clip(min=0)

        responses = self._responses(reference)[compared]
        self._mean = responses.mean(axis=0, dtype=np.float64)
        rotated = (responses - self._mean) @ vectors
        self.penalty = _largest_penalty(values, rotated.var(axis=0))
        # In these coordinates the statistic is the squared distance between the samples' means.
        scale = np.sqrt(values + 2 * self.penalty) / (values + self.penalty)
        self._basis = vectors * scale
        self._reference = rotated * scale
        self._seed = seed
        self._permutations = lru_cache(maxsize=2)(self._permute)

    def test(self, window: Matrix) -> Outcome:
        n, m = len(self._reference), len(window)
        features = self._features(window)
        members, from_reference = self._permutations(m)
        inside = from_reference + members.T @ features
        outside = features.sum(axis=0) - inside  # The reference's features sum to 0.
        values = np.square(inside / m - outside / n).sum(axis=1)
        return against_null(float(values[0]), values[1:], P_VALUE)

    def statistics(self, pool: Matrix, draws: Sequence[Ints]) -> Float64:
        features = self._features(pool)
        return np.array([np.square(features[draw].mean(axis=0)).sum() for draw in draws])

    def _responses(self, rows: Matrix) -> Float32:
        return kernel_matrix(self.kernel.points(rows), self._centres)

    def _features(self, rows: Matrix) -> Float64:
        return np.asarray((self._responses(rows) - self._mean) @ self._basis)

    def _permute(self, window_rows: int) -> tuple[Float32, Float64]:
        n = len(self._reference)
        members = permuted_windows(n, window_rows, self._seed)
        return members[n:], members[:n].T @ self._reference


def _largest_penalty(values: Float64, variances: Float64) -> float:
    """The largest λ at which hᵀθ and θᵀHθ, two estimates of one thing, nearly agree without drift.

    Their expected values follow from H's eigenvalues and the variances of h along its eigenvectors.
    """
    for penalty in _PENALTIES:
        linear = variances / (values + penalty)
        quadratic = linear * values / (values + penalty)
        if quadratic.sum() >= (1 - MAX_RELATIVE_DIFFERENCE) * linear.sum():
            break
    return float(penalty)
