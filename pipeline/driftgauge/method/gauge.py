"""A calibrated baseline: events in, verdicts out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from driftgauge.arrays import Float64, Ints
from driftgauge.events import Events
from driftgauge.method.baseline import Baseline
from driftgauge.method.fdd import fdd_of_pool
from driftgauge.method.pool import Pool
from driftgauge.method.rows import CompactRows, Projector, Rows
from driftgauge.method.settings import CalibrationSettings
from driftgauge.method.sizes import WindowSize
from driftgauge.method.verdict import LabelVerdict, Span, Verdict

MIN_EVENTS = 20


@dataclass(frozen=True)
class Calibration:
    size: WindowSize
    settings: CalibrationSettings
    rows: int
    notes: tuple[str, ...]
    history_drifts: bool
    held_back_rate: float | None
    counts: Ints
    thresholds: Float64
    kept: CompactRows

    @property
    def sample(self) -> Rows:
        """A seeded sample of the history, to compare a window's events with."""
        return self.kept.expand()


@dataclass(frozen=True)
class Summary:
    """All that a verdict needs of a window's events. Its size is bounded."""

    counts: Ints
    batch: Pool
    labels: Pool

    @property
    def nbytes(self) -> int:
        return self.counts.nbytes + self.batch.nbytes + self.labels.nbytes


@dataclass(frozen=True)
class Memory:
    """What one window hands to the next."""

    streak: int


@dataclass(frozen=True)
class Gauge:
    baseline: Baseline
    calibration: Calibration

    @property
    def size(self) -> WindowSize:
        return self.calibration.size

    def project(self, events: Events) -> Rows:
        return self._projector(events)

    def summarise(self, rows: Rows, earlier: Summary | None = None) -> Summary:
        counts = np.bincount(rows.codes, minlength=self.baseline.groups)
        batch, labels = Pool.of(np.zeros_like(rows.codes), rows.batch), Pool.of(rows.codes, rows.local)
        if earlier is None:
            return Summary(counts, batch, labels)
        return Summary(earlier.counts + counts, earlier.batch + batch, earlier.labels + labels)

    def judge(self, summary: Summary, span: Span, memory: Memory | None = None) -> tuple[Verdict, Memory]:
        memory = memory or Memory(0)
        count = int(summary.counts.sum())
        variances = np.zeros((self.baseline.groups, summary.labels.rows.shape[1]))
        for code, space in enumerate(self.baseline.spaces):
            if space:
                variances[code, : len(space.variances)] = space.variances
        distances = fdd_of_pool(summary.labels, variances) if variances.size else variances
        labels = []
        for code, label in enumerate(self.baseline.labels):
            own = int(summary.counts[code])
            share = self.baseline.label_rows[code] / self.baseline.rows
            if not self.calibration.thresholds[code + 1].any():
                labels.append(LabelVerdict(label=label, count=own, status="thin_baseline"))
            elif own < MIN_EVENTS:
                labels.append(LabelVerdict(label=label, count=own, status="too_few_events"))
            else:
                fdd, limit = float(distances[code]), self._threshold(code + 1, own)
                labels.append(
                    LabelVerdict(
                        label=label, count=own, status="scored", fdd=fdd, threshold=limit,
                        drift=fdd > limit, scored=own, baseline_share=share,
                    )
                )  # fmt: skip
        labels.sort(key=lambda entry: -(entry.fdd or 0) / (entry.threshold or 1))
        if count < MIN_EVENTS:
            alert = memory.streak >= 3
            return Verdict(count=count, status="too_few_events", alert=alert, labels=tuple(labels)), memory
        fdd = float(fdd_of_pool(summary.batch, self.baseline.batch.variances[None])[0])
        limit = self._threshold(0, count)
        streak = memory.streak + 1 if fdd > limit else 0
        verdict = Verdict(
            count=count, status="scored", fdd=fdd, threshold=limit, drift=fdd > limit, alert=streak >= 3,
            cause="distribution" if streak else None, labels=tuple(labels),
        )  # fmt: skip
        return verdict, Memory(streak)

    def _threshold(self, row: int, count: int) -> float:
        return float(np.interp(-1 / count, -1 / self.calibration.counts, self.calibration.thresholds[row]))

    @cached_property
    def _projector(self) -> Projector:
        return Projector(self.baseline)
