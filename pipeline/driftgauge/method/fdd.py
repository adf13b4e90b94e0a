"""The Fréchet Drift Distance (Greco et al. 2024, equation 7), in the baseline's own basis.

There the baseline has mean 0 and a diagonal covariance Λ, so the trace of (ΛΣ)^½ is the sum of the roots
of the eigenvalues of the symmetric Λ^½ Σ Λ^½: always real, and defined for singular windows.
"""

import numpy as np

from driftgauge.arrays import Float32, Float64, Ints
from driftgauge.method.moments import Moments
from driftgauge.method.pool import Pool


def fdd_of_moments(moments: Moments, variances: Float64) -> float:
    spread = np.sqrt(variances / (moments.count - 1))
    moment = moments.mean @ moments.mean + moments.scatter.trace() / (moments.count - 1)
    product = moments.scatter * spread
    product *= spread[:, None]
    return float(_distance(moment, product, variances))


def fdd_of_rows(rows: Float32, variances: Float64) -> Float64:
    """The distances (m,) of m windows of equal length (m, n, k). `variances` is (k,) or (m, k)."""
    _, count, width = rows.shape
    centred = rows.astype(np.float64)
    mean = centred.mean(axis=1)
    centred -= mean[:, None]
    flat = centred.reshape(len(rows), -1)
    moment = np.vecdot(mean, mean) + np.vecdot(flat, flat) / (count - 1)
    centred *= np.sqrt(variances / (count - 1))[..., None, :]
    # The two products share their nonzero eigenvalues.
    return _distance(moment, centred @ centred.mT if count < width else centred.mT @ centred, variances)


def fdd_of_pool(pool: Pool, codes: Ints, variances: Float64) -> Float64:
    """The distances of codes with two rows or more, given their `variances` (codes, k)."""
    distances = np.empty(len(codes))
    for positions, rows in pool.stacks(codes):
        distances[positions] = fdd_of_rows(rows, variances[positions])
    for position, moments in pool.dense(codes):
        distances[position] = fdd_of_moments(moments, variances[position])
    return distances


def _distance(moment: Float64, product: Float64, variances: Float64) -> Float64:
    roots = np.sqrt(np.linalg.eigvalsh(product).clip(0)).sum(axis=-1)
    distance: Float64 = np.maximum(moment + variances.sum(axis=-1) - 2 * roots, 0)
    return distance
