"""A calibrated baseline: events in, verdicts out."""

from dataclasses import dataclass, replace
from functools import cached_property

from driftgauge.events import Events
from driftgauge.method.alert import Rule, Watch, alert_level
from driftgauge.method.baseline import Baseline
from driftgauge.method.calibrated import Calibration
from driftgauge.method.judging import judge_all, judge_fdd, judge_labels, unscored_labels
from driftgauge.method.projection import Projector
from driftgauge.method.rows import Rows
from driftgauge.method.sizes import MIN_EVENTS, WindowSize
from driftgauge.method.summary import Summary
from driftgauge.method.verdict import Span, Verdict
from driftgauge.method.waiting import Chunk, Waiting

_ROWS_AT_ONCE = 1 << 15
"""Summarising takes several times its rows' memory, and a long window of many labels holds many rows."""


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

    def project(self, *parts: Events) -> Rows:
        """What a verdict needs of the events. FDD alone needs no energies."""
        return self.projector(*parts, energies=self.calibration.tests is not None)

    def summarise(self, rows: Rows, earlier: Summary | None = None) -> Summary:
        starts = range(0, len(rows), _ROWS_AT_ONCE)
        parts = (Summary.of(self.calibration, rows[start : start + _ROWS_AT_ONCE]) for start in starts)
        return sum(parts, earlier or next(parts))

    def judge(self, summary: Summary, span: Span, memory: Memory | None = None) -> tuple[Verdict, Memory]:
        """The verdict on a window, after the windows that made `memory`, and the memory for the next."""
        baseline, calibration, counts = self.baseline, self.calibration, summary.counts
        memory = memory or Memory(Watch(), Waiting.empty(baseline.groups))
        watch, count = memory.watch, int(counts.sum())
        pool, sizes, waiting = memory.waiting.add(summary.labels, counts * calibration.scorable)
        labels = judge_labels(baseline, calibration, pool, sizes, counts)
        verdict = Verdict(count=count, status="too_few_events")
        if count >= MIN_EVENTS:
            verdict, law = judge_fdd(baseline, calibration, count, summary.batch)
            if calibration.tests:
                signals, settings = calibration.tests.signals, calibration.settings
                runs, reading = watch.look(signals.readable(summary.sums), span, signals)
                verdict = judge_all(baseline, calibration, summary, verdict, law, reading, labels)
                level = alert_level(settings, span, count, calibration.events_per_ms)
                watch = watch.step(runs, reading, verdict, Rule(signals, level, settings.min_effect))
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
    def projector(self) -> Projector:
        return Projector(self.baseline)
