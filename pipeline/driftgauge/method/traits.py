"""A few numbers per event that say how unfamiliar it looks to the baseline."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from driftgauge.arrays import Float32, Float64
from driftgauge.method.baseline import Baseline
from driftgauge.method.rows import Rows

OUTSIDE, OUTSIDE_LABEL, SHARE_OUTSIDE, FAINTNESS, AMBIGUITY = range(5)
"""The columns. Log energy outside the batch's subspace; outside the label's; the latter as a share of the
distance from the label's mean; nearness to the batch's mean; and how well the nearest other label fits."""
TRAITS = 5

_ROUNDING = 1e-4
"""Energy outside a subspace is a difference of float32 sums. Below this share of them it means nothing."""
_RIVALS = 256
"""Ambiguity weighs the most frequent labels only, which bounds its cost."""


@dataclass(frozen=True)
class Traits:
    """Fisher's discriminants, `weights` (labels, k) and `biases` (labels,), in the batch's coordinates."""

    weights: Float32
    biases: Float32
    rivals: tuple[int, ...]
    least_energy: float

    @classmethod
    def of(cls, baseline: Baseline) -> Self:
        batch = baseline.batch
        least = float(_ROUNDING * batch.variances.sum()) + 1e-30
        known = [code for code, space in enumerate(baseline.spaces) if space]
        means = np.zeros((baseline.groups, len(batch.variances)))
        for code, space in enumerate(baseline.spaces):
            if space:
                means[code] = batch.components @ (space.mean - batch.mean)
        shares = np.array([*baseline.label_rows, 0, 0]) / baseline.rows
        within: Float64 = np.diag(batch.variances * 1.001 + least * 1e-6) - (means.T * shares) @ means
        weights = np.linalg.solve(within, means.T).T
        rivals = sorted(known, key=lambda code: -shares[code])[:_RIVALS] if len(known) > 1 else []
        biases = -np.vecdot(weights, means) / 2
        return cls(weights.astype(np.float32), biases.astype(np.float32), tuple(rivals), least)

    def __call__(self, rows: Rows) -> Float32:
        batch, local = np.vecdot(rows.batch, rows.batch), np.vecdot(rows.local, rows.local)
        inside = np.stack([batch, np.where(local > 0, local, batch)], axis=1)  # A label may have no space.
        outside = (rows.energy * (1 - _ROUNDING) - inside).clip(0)
        whole = rows.energy + self.least_energy
        columns = [
            np.log(outside + self.least_energy),
            np.log(outside[:, 1] / whole[:, 1] + _ROUNDING),
            -np.log(whole[:, 0]),
            self._ambiguity(rows),
        ]
        return np.column_stack(columns).astype(np.float32)

    def _ambiguity(self, rows: Rows) -> Float32:
        if not self.rivals:
            return np.zeros(len(rows), np.float32)
        rivals = np.array(self.rivals)
        # BLAS is quickest with the events as rows, and `max` with them as columns.
        fits = np.add((rows.batch @ self.weights[rivals].T.copy()).T, self.biases[rivals, None], order="C")
        fits[rivals[:, None] == rows.codes] = -np.inf
        own = np.vecdot(self.weights.take(rows.codes, 0), rows.batch) + self.biases[rows.codes]
        ambiguity: Float32 = fits.max(axis=0) - own
        return ambiguity
