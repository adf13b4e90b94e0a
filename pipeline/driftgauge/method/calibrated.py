"""What a calibration learns from the history."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from driftgauge.arrays import Float64, Mask
from driftgauge.method.features import Features
from driftgauge.method.labels import LabelTest
from driftgauge.method.laws import Curves
from driftgauge.method.rows import CompactRows, Rows
from driftgauge.method.settings import CalibrationSettings
from driftgauge.method.signals import Signals
from driftgauge.method.sizes import WindowSize

_STRAY = 2.0


@dataclass(frozen=True)
class Tests:
    """What the default method weighs beside FDD."""

    features: Features
    signals: Signals
    labels: LabelTest


@dataclass(frozen=True)
class Calibration:
    """`rows` and `events_per_ms` are the history's, and `shares` its share of each label."""

    size: WindowSize
    settings: CalibrationSettings
    rows: int
    events_per_ms: float
    shares: Float64
    fdd: Curves
    tests: Tests | None
    """None under the paper's method."""
    kept: CompactRows
    notes: tuple[str, ...] = ()
    history_drifts: bool = False
    fitted_on: bool = False
    """The history is the baseline's own rows."""
    held_back_rate: float | None = None

    @property
    def doubt(self) -> str | None:
        """Why these thresholds should not go into service unasked."""
        if self.fitted_on:
            return "the history is the very data that the baseline was fitted on"
        return "the history itself drifts" if self.history_drifts else None

    @property
    def sample(self) -> Rows:
        """A seeded sample of the history, to compare a window's events with."""
        return self.kept.expand()

    @cached_property
    def stray_energy(self) -> float:
        """An event whose squared length in the batch's space is past this lies far outside the history."""
        batch = self.sample.batch
        return _STRAY * float(np.quantile(np.vecdot(batch, batch), 0.99))

    @cached_property
    def scorable(self) -> Mask:
        """By code: whether the label has a space and a threshold."""
        return np.pad(self.fdd.table[-1, 1:, :2].any(axis=1), (0, 2))
