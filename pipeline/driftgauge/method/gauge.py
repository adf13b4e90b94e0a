"""A calibrated baseline: events in, verdicts out."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from driftgauge.arrays import Float64, Ints
from driftgauge.events import Events
from driftgauge.method.alert import Rule, Watch, alert_level
from driftgauge.method.baseline import Baseline
from driftgauge.method.calibrated import Calibration
from driftgauge.method.judging import judge_labels, judge_window, unscored_labels
from driftgauge.method.pool import Pool
from driftgauge.method.rows import Projector, Rows
from driftgauge.method.sizes import MIN_EVENTS, WindowSize
from driftgauge.method.verdict import Span, Verdict
from driftgauge.method.waiting import Chunk, Waiting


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

    def __add__(self, other: "Summary") -> "Summary":
        return Summary(*(own + vars(other)[name] for name, own in vars(self).items()))

    @property
    def nbytes(self) -> int:
        return self.counts.nbytes + self.sums.nbytes + self.batch.nbytes + self.labels.nbytes


@dataclass(frozen=True)
class Memory:
    """What one window hands to the next. Its size is bounded."""

    watch: Watch
    waiting: Waiting

    @cached_property
    def head(self) -> "Memory":
        """All but the waiting chunks, which seldom change and which a checkpoint stores apart."""
        return self.with_chunks(())

    def with_chunks(self, chunks: tuple[Chunk, ...]) -> "Memory":
        return replace(self, waiting=replace(self.waiting, chunks=chunks))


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
        sums, known, own = np.zeros(0), rows, rows.local
        if tests := self.calibration.tests:
            if not (foreseen := tests.features.foreseen[rows.codes]).all():
                known = rows[foreseen.nonzero()[0]]
            sums, scalars = tests.features(known)
            own = np.hstack([known.local, scalars])
        counts = np.bincount(rows.codes, minlength=self.baseline.groups)
        wanted = self.calibration.scorable[known.codes]
        batch = Pool.of(np.zeros_like(rows.codes), rows.batch)
        labels = Pool.of(known.codes, own) if wanted.all() else Pool.of(known.codes[wanted], own[wanted])
        excess = np.vecdot(rows.batch, rows.batch) - self.calibration.stray_energy
        summary = Summary(counts, sums, batch, labels, float(excess.clip(0).sum(dtype=np.float64)))
        return earlier + summary if earlier else summary

    def judge(self, summary: Summary, span: Span, memory: Memory | None = None) -> tuple[Verdict, Memory]:
        """The verdict on a window, after the windows that made `memory`, and the memory for the next."""
        baseline, calibration, counts = self.baseline, self.calibration, summary.counts
        memory = memory or Memory(Watch(), Waiting.empty(baseline.groups))
        watch, count = memory.watch, int(counts.sum())
        pool, sizes, waiting = memory.waiting.add(summary.labels, counts * calibration.scorable)
        labels = judge_labels(baseline, calibration, pool, sizes, counts)
        verdict = Verdict(count=count, status="too_few_events")
        if count >= MIN_EVENTS:
            verdict = judge_window(
                baseline, calibration, count, summary.batch, summary.sums, summary.strays, labels
            )
        if not calibration.tests:
            verdict = replace(verdict, alert=verdict.drift)
        elif count >= MIN_EVENTS:
            level = alert_level(calibration.settings, span, count, calibration.events_per_ms)
            rule = Rule(calibration.tests.signals, level, calibration.settings.min_effect)
            watch = watch.step(rule.signals.readable(summary.sums), verdict, span, rule)
            if not verdict.drift:  # Alpha is for the whole window, its labels included.
                labels = [replace(label, drift=False) if label.drift else label for label in labels]
        verdict = replace(verdict, labels=(*labels, *unscored_labels(baseline, calibration, sizes, counts)))
        if alert := watch.alert:
            cause = verdict.cause or alert.cause
            verdict = replace(
                verdict, alert=True, cause=cause, onset_offset=alert.offset, onset_time=alert.time
            )
        return verdict, Memory(watch, waiting)

    @cached_property
    def _projector(self) -> Projector:
        return Projector(self.baseline)
