"""A calibrated baseline: events in, verdicts out."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from driftgauge.arrays import Float64, Ints, Mask
from driftgauge.events import Events
from driftgauge.limits import MAX_LISTED_LABELS
from driftgauge.method.alert import Rule, Watch, alert_level
from driftgauge.method.baseline import Baseline
from driftgauge.method.distances import gaussian_distances
from driftgauge.method.fdd import fdd_of_pool
from driftgauge.method.features import Features
from driftgauge.method.labels import LabelTest, holm
from driftgauge.method.laws import MIN_P, Curves, Law, tail
from driftgauge.method.moments import Moments
from driftgauge.method.pool import Pool
from driftgauge.method.rows import CompactRows, Projector, Rows
from driftgauge.method.settings import CalibrationSettings
from driftgauge.method.signals import Signals
from driftgauge.method.sizes import MIN_EVENTS, WindowSize
from driftgauge.method.thresholds import BATCH
from driftgauge.method.verdict import Cause, LabelVerdict, Span, Verdict
from driftgauge.method.waiting import Chunk, Waiting

_PARTS = np.array([0.85, 0.1, 0.05])
"""How alpha is shared out: to the signals' score, to the strongest label, and to FDD."""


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


@dataclass(frozen=True)
class Summary:
    """All that a verdict needs of a window's events. Its size is bounded.

    `labels` holds the local coordinates and then the scalars of the labels that can be scored.
    """

    counts: Ints
    sums: Float64
    batch: Pool
    labels: Pool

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
        sums, own = np.zeros(0), rows.local
        if tests := self.calibration.tests:
            sums, scalars = tests.features(rows)
            own = np.hstack([own, scalars])
        counts, wanted = np.bincount(rows.codes, minlength=self.baseline.groups), self.scorable[rows.codes]
        batch = Pool.of(np.zeros_like(rows.codes), rows.batch)
        labels = Pool.of(rows.codes, own) if wanted.all() else Pool.of(rows.codes[wanted], own[wanted])
        if earlier is None:
            return Summary(counts, sums, batch, labels)
        return Summary(
            earlier.counts + counts, earlier.sums + sums, earlier.batch + batch, earlier.labels + labels
        )

    def judge(self, summary: Summary, span: Span, memory: Memory | None = None) -> tuple[Verdict, Memory]:
        """The verdict on a window, after the windows that made `memory`, and the memory for the next."""
        memory = memory or Memory(Watch(), Waiting.empty(self.baseline.groups))
        watch, calibration, count = memory.watch, self.calibration, int(summary.counts.sum())
        pool, sizes, waiting = memory.waiting.add(summary.labels, summary.counts * self.scorable)
        labels = self._judge_labels(pool, sizes, summary.counts)
        verdict = Verdict(count=count, status="too_few_events")
        if count >= MIN_EVENTS:
            verdict = self._judge_window(summary, count, labels)
            if not calibration.tests:
                verdict = replace(verdict, alert=verdict.drift)
            else:
                level = alert_level(calibration.settings, span, count, calibration.events_per_ms)
                rule = Rule(calibration.tests.signals, level, calibration.settings.min_effect)
                watch = watch.step(summary.sums, verdict, span, rule)
        if calibration.tests and count >= MIN_EVENTS and not verdict.drift:
            labels = [replace(label, drift=False) if label.drift else label for label in labels]
        verdict = replace(verdict, labels=(*labels, *self._unscored(sizes, summary.counts)))
        if alert := watch.alert:
            cause = verdict.cause or alert.cause
            verdict = replace(
                verdict, alert=True, cause=cause, onset_offset=alert.offset, onset_time=alert.time
            )
        return verdict, Memory(watch, waiting)

    def _judge_window(self, summary: Summary, count: int, labels: list[LabelVerdict]) -> Verdict:
        settings, variances, batch = self.calibration.settings, self.baseline.batch.variances, summary.batch
        fdd, law = (
            fdd_of_pool(batch, BATCH, variances[None]),
            self.calibration.fdd.at(np.array([count]), BATCH),
        )
        threshold, distances = float(law.quantile(settings.alpha)[0]), {}
        if settings.distances:
            moments = batch.moments.get(0) or Moments.of(batch.rows)
            distances = gaussian_distances(settings.distances, moments, variances)
        verdict = Verdict(
            count=count, status="scored", fdd=float(fdd[0]), threshold=threshold, distances=distances
        )
        if not (tests := self.calibration.tests):
            drift = bool(fdd[0] > threshold)
            return replace(verdict, drift=drift, cause="distribution" if drift else None)

        reading = tests.signals(summary.sums[None])
        label_p = min((label.p_value or 1 for label in labels), default=1) * max(len(labels), 1)
        fdd_p, fdd_effect = tail(law.z(fdd))[0], _effect(fdd, law, variances.sum())[0]
        if settings.ignore_label_shares and reading.shares_moved(0):  # FDD cannot tell those from the rest.
            fdd_p, fdd_effect = 1, 0
        weighed = np.array([reading.p[0], label_p, fdd_p]) / _PARTS
        p = float(weighed.min().clip(MIN_P, 1))
        cause: Cause = "distribution"
        if weighed[0] <= settings.alpha or (reading.shares_moved(0) and not settings.ignore_label_shares):
            cause = reading.cause(0)
        if (label_p < 1e-4 and cause == "label_shares") or weighed[1] <= settings.alpha < weighed[0]:
            cause = "within_labels"
        drift, effect = p <= settings.alpha, float(max(reading.effect[0], fdd_effect))
        return replace(verdict, drift=drift, p_value=p, effect=effect, cause=cause if drift else None)

    def _judge_labels(self, pool: Pool, sizes: Ints, counts: Ints) -> list[LabelVerdict]:
        """The labels that have enough events, the most affected first."""
        codes = sizes.nonzero()[0]
        if not len(codes):
            return []
        calibration, variances = self.calibration, self.baseline.label_variances[codes]
        fdd = fdd_of_pool(pool.columns(variances.shape[1]), codes, variances)
        law = calibration.fdd.at(sizes[codes], codes + 1)
        thresholds = law.quantile(calibration.settings.alpha)
        strength, drifts = fdd / thresholds, fdd > thresholds
        p_values = effects = [None] * len(codes)
        if tests := calibration.tests:
            strength, p = tests.labels(codes, sizes[codes], *pool.marginals(codes))
            drifts = holm(p, calibration.settings.alpha)
            p_values, effects = p.clip(MIN_P).tolist(), _effect(fdd, law, variances.sum(axis=1)).tolist()
        return [
            LabelVerdict(
                label=self.baseline.labels[code], count=int(counts[code]), status="scored", fdd=float(fdd[at]),
                threshold=float(thresholds[at]), drift=bool(drifts[at]), scored=int(sizes[code]),
                p_value=p_values[at], effect=effects[at], baseline_share=float(calibration.shares[code]),
            )
            for at, code in sorted(enumerate(codes.tolist()), key=lambda item: -strength[item[0]])
        ]  # fmt: skip

    def _unscored(self, sizes: Ints, counts: Ints) -> list[LabelVerdict]:
        """A model with many labels lists only those that the window holds."""
        labels = len(self.baseline.labels)
        codes = ((sizes == 0) & ((counts > 0) | (labels <= MAX_LISTED_LABELS)))[:labels].nonzero()[0]
        return [
            self._unscored_label(*pair) for pair in zip(codes.tolist(), counts[codes].tolist(), strict=True)
        ]

    def _unscored_label(self, code: int, count: int) -> LabelVerdict:
        return LabelVerdict(
            label=self.baseline.labels[code],
            count=count,
            status="too_few_events" if self.scorable[code] else "thin_baseline",
            baseline_share=float(self.calibration.shares[code]),
        )

    @cached_property
    def scorable(self) -> Mask:
        """By code: whether the label has a space and a threshold."""
        return np.pad(self.calibration.fdd.table[-1, 1:, :2].any(axis=1), (0, 2))

    @cached_property
    def _projector(self) -> Projector:
        return Projector(self.baseline)


def _effect(fdd: Float64, law: Law, variance: Float64) -> Float64:
    """The shift of every coordinate, in standard deviations, that would add as much to a clean FDD."""
    effect: Float64 = np.sqrt((fdd - law.quantile(0.01)).clip(0) / (variance + 1e-30))
    return effect
