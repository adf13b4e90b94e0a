"""A partition's event time, which closes its time windows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from driftgauge.arrays import Ints
from driftgauge.events import Events
from driftgauge.limits import MAX_CLOCK_LEAD_MS, MAX_CLOCK_LEAP_MS

NEVER = -(2**62)


@dataclass(frozen=True)
class Clock:
    """The latest time that two events in a row have reached, so that no single event can move it."""

    time: int = NEVER
    last_event: int = NEVER


class Ticks:
    """The clock after each event of a batch. Events dated after `horizon` leave it alone."""

    def __init__(self, before: Clock, groups: Sequence[Events], now_ms: int) -> None:
        timed = [(events.offsets, events.times) for events in groups if events.times is not None]
        offsets = np.concatenate([[-1], *(offsets for offsets, _ in timed)])
        times = np.concatenate([[before.last_event], *(times for _, times in timed)])
        order = np.argsort(offsets, kind="stable")
        self._run(before.time, offsets[order], times[order], now_ms + MAX_CLOCK_LEAD_MS)
        # One producer with a fast clock would make the events of all others late.
        allowed = np.maximum(self._times[:-1], now_ms) + MAX_CLOCK_LEAP_MS
        if (leaps := (self._times[1:] > allowed) & (self._times[:-1] > NEVER)).any():
            self._run(before.time, offsets[order], times[order], int(allowed[leaps.argmax()]))

    def _run(self, start: int, offsets: Ints, times: Ints, horizon: int) -> None:
        """The first of `times` is that of the event before the batch."""
        times[0] = min(times[0], horizon)
        self.horizon, self._offsets, times = horizon, offsets[times <= horizon], times[times <= horizon]
        self._times = np.maximum.accumulate(np.concatenate([[start], np.minimum(times[:-1], times[1:])]))
        self.after = Clock(int(self._times[-1]), int(times[-1]))

    def at(self, offsets: Ints) -> Ints:
        times: Ints = self._times[np.searchsorted(self._offsets, offsets, side="right") - 1]
        return times

    def reached(self, time: int) -> int:
        """The offset of the event that moved the clock to `time`, which it must have reached."""
        return int(self._offsets[np.searchsorted(self._times, time)])
