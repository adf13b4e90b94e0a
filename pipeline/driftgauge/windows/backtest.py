"""Score a finite source, as a worker would."""

import time
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

from driftgauge.events import Batch, Reject
from driftgauge.windows.partition import Baselines, PartitionWindows
from driftgauge.windows.record import DriftRecord
from driftgauge.windows.revision import Revision


def backtest(
    topic: str, batches: Iterable[Batch], baselines: Baselines, on_rejects: Callable[[list[Reject]], None]
) -> Iterator[DriftRecord]:
    """`batches` holds one partition after another. Windows still open at the end are scored as partial."""
    for partition, stretch in groupby(batches, key=lambda batch: batch.partition):
        windows = PartitionWindows(topic, partition, baselines)
        for batch in stretch:
            outcome = windows.add(batch, time.time_ns() // 1_000_000)
            on_rejects(outcome.rejects)
            yield from windows.score(outcome.closed)
        yield from windows.score(windows.close_early("end"))


def only(model: str, revision: Revision) -> Baselines:
    """Score one model under one revision, and skip the others."""
    return lambda name, _offset: revision if name == model else None
