"""The other distances between two Gaussians that the authors of DriftLens offer, in their textbook forms.

None of them changes under a linear map, so they are taken where the baseline is the standard normal. The
window's covariance then counts only through its eigenvalues.
"""

import numpy as np

from driftgauge.arrays import Float64
from driftgauge.method.moments import Moments
from driftgauge.method.settings import Distance

_LEAST_VARIANCE = 1e-6
"""A window with fewer events than components is singular. This floor keeps its distances finite."""


def gaussian_distances(names: tuple[Distance, ...], window: Moments, variances: Float64) -> dict[str, float]:
    """Kullback-Leibler is that of the window from the baseline, KL(window ‖ baseline), in nats."""
    spread = np.sqrt(variances + 1e-30)
    values, vectors = np.linalg.eigh(window.covariance / spread / spread[:, None])
    values, squares = values.clip(_LEAST_VARIANCE), (window.mean / spread @ vectors) ** 2
    middle, log_volume = (1 + values) / 2, np.log(values).sum()
    gap, overlap = (squares / middle).sum(), np.log(middle).sum() / 2 - log_volume / 4
    distances = {
        "mahalanobis": np.sqrt(squares.sum()),
        "kullback_leibler": ((values + squares - 1).sum() - log_volume) / 2,
        "bhattacharyya": gap / 8 + overlap,
        # Against the Gaussian with the mixture's mean and covariance, only the log determinants remain.
        "jensen_shannon": np.log1p(gap / 4) / 2 + overlap,
    }
    return {name: max(float(distances[name]), 0.0) for name in names}
