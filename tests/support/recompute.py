"""What the workers should have written, worked out offline from the log.

It follows the two decisions that the records show: each window's revision, and the closes for idleness.
"""

import time
from bisect import bisect_right
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache, partial
from itertools import groupby

from driftgauge.events import Batch
from driftgauge.windows.partition import PartitionWindows
from tests.support.equality import comparable


@dataclass(frozen=True)
class Differences:
    lost: int = 0
    repeated: int = 0
    differing: int = 0
    dead_letters_lost: int = 0
    dead_letters_repeated: int = 0


def audit(rig):
    records, letters = rig.records(), rig.dead_letters()
    expected, rejects = recompute(rig, records)
    found = {record.window_id: record for record in records}
    wanted = {record.window_id: record for record in expected}
    written = Counter((letter.partition, letter.offset, letter.reason) for letter in letters)
    return Differences(
        lost=len(wanted.keys() - found.keys()),
        repeated=len(records) - len(found),
        differing=sum(
            name not in wanted or comparable(record) != comparable(wanted[name], exact=False)
            for name, record in found.items()
        ),
        dead_letters_lost=(rejects - written).total(),
        dead_letters_repeated=(written - rejects).total(),
    )


def recompute(rig, recorded):
    load = cache(rig.store.revision)
    records, rejects = [], Counter()
    for partition, batches in groupby(rig.replay().batches(), key=lambda batch: batch.partition):
        own = sorted((r for r in recorded if r.partition == partition), key=lambda r: r.first_offset)
        starts = defaultdict(list)
        for record in own:
            starts[record.model].append((record.first_offset, record.revision))
        idle = sorted({(r.closed_at, r.start_time, r.first_offset) for r in own if r.closed_by == "idle"})
        windows = PartitionWindows(rig.settings.topic, partition, partial(_revision, rig.store, load, starts))
        for batch, closes in _cut(batches, idle):
            outcome = windows.add(batch, time.time_ns() // 1_000_000)
            rejects.update((partition, reject.offset, reject.reason) for reject in outcome.rejects)
            records += windows.score(outcome.closed)
            if closes:
                windows.next_offset, _, first_offset = closes
                chosen = [
                    w
                    for m in windows.models.values()
                    for w in m.open
                    if w.head.span.first_offset == first_offset
                ]
                records += windows.score(windows.close_early("idle", chosen))
    return records, rejects


def _revision(store, load, starts, model, offset):
    if not starts[model]:
        return load(model) if store.active(model) else None
    place = max(0, bisect_right(starts[model], offset, key=lambda start: start[0]) - 1)
    return load(model, starts[model][place][1])


def _cut(batches, idle):
    """Yield the log in pieces, each with the idle close that follows it, if any."""
    for batch in batches:
        end = max(
            [0, *(e.offsets[-1] for _, e in batch.groups), *(reject.offset for reject in batch.rejects)]
        )
        while idle and idle[0][0] <= end:
            before, batch = _split(batch, idle[0][0])
            yield before, idle.pop(0)
        yield batch, None
    for close in idle:
        yield Batch(batch.partition, []), close


def _split(batch, offset):
    def part(keep):
        groups = [(model, events[keep(events.offsets)]) for model, events in batch.groups]
        rejects = [reject for reject in batch.rejects if keep(reject.offset)]
        return Batch(batch.partition, [group for group in groups if len(group[1])], rejects)

    return part(lambda offsets: offsets < offset), part(lambda offsets: offsets >= offset)
