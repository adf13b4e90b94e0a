"""All windows of one partition. The worker and `score` both turn events into records here."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from driftgauge.events import Batch, Events, Reject, screen
from driftgauge.method.verdict import LabelVerdict
from driftgauge.windows.clock import Clock, Ticks
from driftgauge.windows.model import Closed, ModelWindows
from driftgauge.windows.record import ClosedBy, DriftRecord, WindowId
from driftgauge.windows.revision import Revision
from driftgauge.windows.window import Window, project, worth_projecting

Baselines = Callable[[str, int], Revision | None]
"""The revision for a window of this model that begins at this offset. None skips the model's events."""

MIN_IDLE_MS = 3_000
"""A shorter silence is a pause between two batches, however close a window's deadline is."""


@dataclass
class Outcome:
    """What became of a batch. The counters are by model."""

    closed: list[Closed] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)
    windowed: Counter[str] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)
    late: Counter[str] = field(default_factory=Counter)


@dataclass
class PartitionWindows:
    """`changed` names the models whose state differs from the last checkpoint."""

    topic: str
    partition: int
    baselines: Baselines
    next_offset: int = 0
    resets: int = 0
    clock: Clock = field(default_factory=Clock)
    models: dict[str, ModelWindows] = field(default_factory=dict)
    changed: set[str] = field(default_factory=set)

    def add(self, batch: Batch, now_ms: int) -> Outcome:
        """Put the events into windows. Pass the windows that close to `score`, in order."""
        outcome = Outcome(rejects=list(batch.rejects))
        ticks = Ticks(self.clock, [events for _, events in batch.groups], now_ms)
        late: dict[str, list[int]] = {}
        for model, events in batch.groups:
            late.setdefault(model, []).extend(self._route(model, events, ticks, outcome))
        for model, state in self.models.items():
            if model in late or any(window.deadline is not None for window in state.open):
                outcome.closed += state.close_due(ticks, late.get(model, []))
        ends = (int(events.offsets[-1]) + 1 for _, events in batch.groups if len(events))
        self.next_offset = max([self.next_offset, *ends])
        self.clock = ticks.after
        return outcome

    def score(self, closed: Sequence[Closed]) -> list[DriftRecord]:
        """A few windows at a time: enough to share a projection, and no more, so that they stay in the cache."""
        records: list[DriftRecord] = []
        for stop in range(1, len(closed) + 1):
            group = closed[len(records) : stop]
            windows = [one.window for one in group]
            if stop == len(closed) or worth_projecting(windows):
                project(windows)
                records += map(self._record, group)
        return records

    def idle_windows(self, silence_ms: float) -> list[Window]:
        """The time windows that would have closed, had event time gone on through the silence."""
        return [
            window
            for window in self._open()
            if window.deadline is not None
            and silence_ms >= max(MIN_IDLE_MS, (size := window.gauge.size).grace_ms)
            and silence_ms >= min(window.deadline - self.clock.time, size.ms + size.grace_ms)
        ]

    def close_early(self, closed_by: ClosedBy, windows: list[Window] | None = None) -> list[Closed]:
        """Close these windows, or all, without waiting for the log to close them."""
        closed = []
        for state in self.models.values():
            chosen = [window for window in state.open if windows is None or window in windows]
            closed += state.close_early(chosen, closed_by, self.next_offset)
        return closed

    def retire(self) -> list[DriftRecord]:
        """Score the open windows of models that no longer have a baseline, and forget those models."""
        records: list[DriftRecord] = []
        for model in [model for model in self.models if self.baselines(model, self.next_offset) is None]:
            records += self.score(self.close_early("retired", list(self.models[model].open)))
            del self.models[model]
            self.changed.add(model)
        return records

    def reset(self, offset: int) -> list[DriftRecord]:
        """Score what is open and start afresh at `offset`, under new window ids."""
        records = self.score(self.close_early("reset"))
        self.changed.update(self.models)
        self.models, self.clock, self.next_offset = {}, Clock(), offset
        self.resets += 1
        return records

    def _route(self, model: str, events: Events, ticks: Ticks, outcome: Outcome) -> list[int]:
        """Return the offsets of the events that were late."""
        revision = self.baselines(model, int(events.offsets[0])) if len(events) else None
        if revision is None:
            outcome.skipped[model] += len(events)
            return []
        state = self.models.get(model) or self.models.setdefault(model, ModelWindows(model))
        self.changed.add(model)
        dimension = revision.gauge.baseline.dimension
        # A model that was retired and fitted anew may have windows that no event can fill any more.
        if outdated := [window for window in state.open if window.gauge.baseline.dimension != dimension]:
            outcome.closed += state.close_early(outdated, "retired", self.next_offset)
        events, unsound = screen(model, events, dimension)
        routed = state.route(events, ticks, partial(self._revision_at, model, revision))
        outcome.rejects += unsound + routed.rejects
        outcome.windowed[model] += routed.windowed
        outcome.late[model] += len(routed.late)
        return routed.late

    def _record(self, closed: Closed) -> DriftRecord:
        state = self.models.setdefault(closed.model, ModelWindows(closed.model))
        window, head = closed.window, closed.window.head
        memory = state.memory if state.memory_revision == head.revision else None
        verdict, state.memory = window.gauge.judge(window.summarise(), head.span, memory)
        state.memory_revision = head.revision
        unknown = [
            LabelVerdict(label=name, count=n, status="unknown_label") for name, n in head.unknown.items()
        ]
        state.last_record = DriftRecord(
            **vars(replace(verdict, labels=(*verdict.labels, *unknown))),
            **vars(head.span),
            model=closed.model,
            window_id=str(
                WindowId(closed.model, self.topic, self.partition, head.span.first_offset, self.resets)
            ),
            revision=head.revision.number,
            topic=self.topic,
            partition=self.partition,
            closed_by=closed.closed_by,
            closed_at=closed.closed_at,
            partial=closed.closed_by not in ("count", "time", "idle"),
            late=closed.late,
        )
        self.changed.add(closed.model)
        return state.last_record

    def _revision_at(self, model: str, current: Revision, offset: int) -> Revision:
        return self.baselines(model, offset) or current

    def _open(self) -> Iterator[Window]:
        return (window for state in self.models.values() for window in state.open)
