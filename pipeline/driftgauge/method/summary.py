"""A window's events, reduced to statistics that add up."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from driftgauge.arrays import Float64, Ints
from driftgauge.method.calibrated import Calibration
from driftgauge.method.pool import Pool
from driftgauge.method.rows import Rows


@dataclass(frozen=True)
class Summary:
    """All that a verdict needs of a window's events. Its size is bounded.

    `labels` holds the local coordinates and then the scalars of the labels that can be scored.
    `strays` is the energy by which events pass `Calibration.stray_energy`.
    """

    counts: Ints
    sums: Float64
    batch: Pool
    labels: Pool
    strays: float

    @classmethod
    def of(cls, calibration: Calibration, rows: Rows) -> Self:
        sums, known, own, strays = np.zeros(0), rows, rows.local, 0.0
        if tests := calibration.tests:
            if not (foreseen := tests.features.foreseen[rows.codes]).all():
                known = rows[foreseen.nonzero()[0]]
            sums, scalars = tests.features(known)
            own = np.hstack([known.local, scalars])
            excess = np.vecdot(rows.batch, rows.batch) - calibration.stray_energy
            strays = float(excess.clip(0).sum(dtype=np.float64))
        counts = np.bincount(rows.codes, minlength=len(calibration.scorable))
        wanted = calibration.scorable[known.codes]
        batch = Pool.of(np.zeros_like(rows.codes), rows.batch)
        labels = Pool.of(known.codes, own) if wanted.all() else Pool.of(known.codes[wanted], own[wanted])
        return cls(counts, sums, batch, labels, strays)

    def __add__(self, other: "Summary") -> "Summary":
        return Summary(*(own + vars(other)[name] for name, own in vars(self).items()))
