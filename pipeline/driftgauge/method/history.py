"""The history that a calibration learns from: projected, in its own order, and of bounded size."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from driftgauge.events import Events
from driftgauge.method.baseline import Baseline
from driftgauge.method.projection import Projector
from driftgauge.method.rows import Rows

MAX_ROWS = 1 << 16
"""A longer history is thinned to evenly spaced stretches. Whole stretches keep its bursts intact."""

_STRETCH = 2048


@dataclass(frozen=True)
class History:
    """`events` counts all that were read. `span_ms` is the time that they cover, or 0 without times."""

    rows: Rows
    events: int
    span_ms: int

    @classmethod
    def read(cls, baseline: Baseline, source: Iterable[Events]) -> Self:
        project = Projector(baseline)
        kept = [(0, project(Events(np.empty((0, baseline.dimension), np.float32), *_NO_COLUMNS)))]
        seen, stride = 0, 1
        times: list[int] = []
        for events in source:
            if events.times is not None and len(events):
                times = [*times, int(events.times.min()), int(events.times.max())]
                times = [min(times), max(times)]
            for start in range(-(seen % _STRETCH), len(events), _STRETCH):
                stretch = (seen + start) // _STRETCH
                if stretch // stride * _STRETCH >= MAX_ROWS:
                    stride *= 2
                    kept = [part for part in kept if part[0] % stride == 0]
                if stretch % stride == 0:
                    kept.append((stretch, project(events[max(start, 0) : start + _STRETCH])))
            seen += len(events)
        return cls(Rows.join([rows for _, rows in kept]), seen, times[1] - times[0] if times else 0)

    @property
    def sorted_by_label(self) -> bool:
        """Such an order is a data set's, and says nothing about traffic."""
        codes = self.rows.codes
        return 1 < len(np.unique(codes)) == np.count_nonzero(np.diff(codes)) + 1


_NO_COLUMNS = np.empty(0, object), np.empty(0, np.int64)
