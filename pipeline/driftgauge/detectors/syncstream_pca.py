"""SyncStream's PCA test: Shao, Ahmadi and Kramer (2014), as Kanniainen (2023) ran it."""

from collections.abc import Sequence

import numpy as np
import scipy

from driftgauge.arrays import Float64, Ints
from driftgauge.detectors.protocol import Detector, Matrix, Outcome

DEGREES = 30.0


class SyncStreamPCA(Detector):
    """The angle in degrees between the two samples' first principal axes. It cannot see a shifted mean.

    An axis has no sign, so the angle is at most 90°. `keep_sign` is for reproducing the study, whose
    angle jumps to nearly 180° whenever a sample's most extreme row lies on the other side.
    """

    def __init__(self, reference: Matrix, seed: int = 0, *, keep_sign: bool = False) -> None:
        self._axis = _first_axis(reference)
        self._keep_sign = keep_sign

    def test(self, window: Matrix) -> Outcome:
        return Outcome(self.statistic(window), DEGREES)

    def statistics(self, pool: Matrix, draws: Sequence[Ints]) -> Float64:
        return np.array([self._angle(_first_axis(pool[draw])) for draw in draws])

    def _angle(self, axis: Float64) -> float:
        if not (axis.any() or self._axis.any()):
            return 0.0
        cosine = self._axis @ axis
        return float(np.degrees(np.arccos(np.clip(cosine if self._keep_sign else abs(cosine), -1, 1))))


def _first_axis(rows: Matrix) -> Float64:
    """A unit vector towards the most extreme row, or zeros where all rows are equal."""
    centred = np.subtract(rows, rows[0], dtype=np.float64)
    if not centred.any():
        return np.zeros(rows.shape[1])
    centred -= centred.mean(axis=0)
    last = rows.shape[1] - 1
    axis = scipy.linalg.eigh(centred.T @ centred, subset_by_index=(last, last))[1][:, 0]
    along = centred @ axis
    return np.asarray(axis * np.sign(along[np.abs(along).argmax()]))
