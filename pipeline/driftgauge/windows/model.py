"""One model's windows in one partition: which window takes an event, and when it closes."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from driftgauge.arrays import Ints
from driftgauge.errors import DriftgaugeError
from driftgauge.events import Events, Reject, rejects_of
from driftgauge.limits import MAX_OPEN_WINDOWS
from driftgauge.method.gauge import Memory
from driftgauge.windows.clock import Ticks
from driftgauge.windows.record import ClosedBy, DriftRecord
from driftgauge.windows.revision import Revision, RevisionId
from driftgauge.windows.window import Window


@dataclass(frozen=True)
class Closed:
    """A window that waits to be scored. The other fields are those of its record."""

    model: str
    window: Window
    closed_by: ClosedBy
    closed_at: int
    late: int


@dataclass
class Routed:
    """Where a model's events went."""

    windowed: int = 0
    late: list[int] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)


@dataclass
class ModelWindows:
    """`memory` is what the verdict carries from window to window, under `memory_revision`."""

    model: str
    open: list[Window] = field(default_factory=list)
    late: int = 0
    memory: Memory | None = None
    memory_revision: RevisionId | None = None
    last_record: DriftRecord | None = None

    def route(self, events: Events, ticks: Ticks, revision_at: Callable[[int], Revision]) -> Routed:
        """Give each event to the oldest window that takes it, and open new windows for the rest."""
        routed = Routed()
        waiting = np.arange(len(events))
        for window in self.open:
            waiting = self._fill(window, events, waiting, ticks)
        while len(waiting):
            first = waiting[0]
            revision = revision_at(int(events.offsets[first]))
            if revision.gauge.size.ms:
                waiting = self._timely(revision, events, waiting, ticks, routed)
                if not len(waiting) or waiting[0] != first:
                    continue
            time = None if events.times is None else int(events.times[first])
            self.open.append(Window.opened(revision, int(events.offsets[first]), time))
            waiting = self._fill(self.open[-1], events, waiting, ticks)
        routed.windowed = len(events) - len(routed.late) - len(routed.rejects)
        return routed

    def close_due(self, ticks: Ticks, late: list[int]) -> list[Closed]:
        """Close the full and the expired windows, in the order in which the log closes them."""
        due: list[tuple[int, Window]] = []
        for window in self.open:
            if window.deadline is None and not window.room:
                due.append((window.head.span.last_offset + 1, window))
            elif window.deadline is not None and window.deadline <= ticks.after.time:
                due.append((ticks.reached(window.deadline) + 1, window))
        closed = []
        late = sorted(late)
        for offset, window in sorted(due, key=lambda item: (item[0], item[1].deadline or 0)):
            before = bisect_left(late, offset)
            self.late, late = self.late + before, late[before:]
            closed.append(self._close(window, "count" if window.deadline is None else "time", offset))
        self.late += len(late)
        return closed

    def close_early(self, windows: list[Window], closed_by: ClosedBy, offset: int) -> list[Closed]:
        return [self._close(w, closed_by, offset) for w in sorted(windows, key=lambda w: w.deadline or 0)]

    def _close(self, window: Window, closed_by: ClosedBy, offset: int) -> Closed:
        self.open.remove(window)
        late, self.late = self.late, 0
        return Closed(self.model, window, closed_by, offset, late)

    def _fill(self, window: Window, events: Events, waiting: Ints, ticks: Ticks) -> Ints:
        """Add the waiting events that the window takes, and return the others."""
        if window.deadline is None:
            taken, waiting = waiting[: window.room], waiting[window.room :]
        else:
            covered = window.covers(_times(events)[waiting], ticks.at(events.offsets[waiting]))
            taken, waiting = waiting[covered], waiting[~covered]
        if len(taken):
            consecutive = taken[-1] - taken[0] + 1 == len(taken)  # A slice saves a copy.
            window.add(events[taken[0] : taken[-1] + 1] if consecutive else events[taken])
        return waiting

    def _timely(
        self, revision: Revision, events: Events, waiting: Ints, ticks: Ticks, routed: Routed
    ) -> Ints:
        """Return the waiting events that may open a time window, and account for the others."""
        size = revision.gauge.size
        times, offsets = _times(events)[waiting], events.offsets[waiting]
        clocks = ticks.at(offsets)
        late = times - times % size.ms + size.ms + size.grace_ms <= clocks
        future = times > ticks.horizon
        routed.late += offsets[late].tolist()
        routed.rejects += rejects_of(
            self.model, offsets[future], "future", "the event is dated in the future"
        )
        timely = ~(late | future)
        if timely[0] and sum((w.deadline or 0) > clocks[0] for w in self.open) >= MAX_OPEN_WINDOWS:
            detail = f"the model has {MAX_OPEN_WINDOWS} windows open; use longer windows or less grace"
            routed.rejects += rejects_of(self.model, offsets[:1], "limit", detail)
            timely[0] = False
        return waiting[timely]


def _times(events: Events) -> Ints:
    if events.times is None:
        raise DriftgaugeError(
            "This model has time windows, and these events have no times. Name a time column."
        )
    return events.times
