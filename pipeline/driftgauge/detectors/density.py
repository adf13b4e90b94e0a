"""A Gaussian kernel density with Scott's bandwidth and full covariance.

It equals `scipy.stats.gaussian_kde` up to a constant, but goes through matrix products in float32, and
accepts a singular covariance.
"""

import numpy as np

from driftgauge.arrays import Float64
from driftgauge.detectors.protocol import Matrix

_BLOCK = 2**19
"""Kernel values computed at once."""
_FAR = 1e15
"""Bandwidths. Products with this stay finite in float32."""


class KernelDensity:
    """Directions in which the sample does not vary are left out, as a PCA before the fit would do."""

    def __init__(self, sample: Matrix) -> None:
        self._mean = sample.mean(axis=0, dtype=np.float64)
        centred = sample - self._mean
        # The rank is judged on correlations, so that a column's unit does not decide it.
        scale = np.where(np.ptp(sample, axis=0) > 0, centred.std(axis=0), np.inf)
        standard = centred / scale
        values, vectors = np.linalg.eigh(standard.T @ standard / (len(sample) - 1))
        kept = values > 1e-9
        bandwidth = len(sample) ** (-1 / (kept.sum() + 4))
        self._whiten = vectors[:, kept] / (np.sqrt(values[kept]) * bandwidth * scale[:, None])
        centres = centred @ self._whiten
        self._centres = np.vstack([centres.T, -0.5 * np.vecdot(centres, centres)]).astype(np.float32, "C")

    def log_density(self, rows: Matrix) -> Float64:
        """(m,), up to a constant that is the same for every row."""
        points = np.clip((rows - self._mean) @ self._whiten, -_FAR, _FAR)
        logs: Float64 = -0.5 * np.vecdot(points, points)
        padded = np.pad(points, ((0, 0), (0, 1)), constant_values=1).astype(np.float32)
        step = max(16, _BLOCK // self._centres.shape[1])
        for start in range(0, len(rows), step):
            exponents = padded[start : start + step] @ self._centres
            largest = exponents.max(axis=1)
            exponents -= largest[:, None]
            logs[start : start + step] += largest
            logs[start : start + step] += np.log(np.exp(exponents, out=exponents).sum(axis=1))
        return logs
