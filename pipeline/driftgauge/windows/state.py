"""A partition's windows as named parts that never change, so that a checkpoint can write only the new ones."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import count, takewhile
from typing import Any, NamedTuple

from driftgauge.events import Reject
from driftgauge.method.gauge import Gauge, Memory
from driftgauge.method.rows import Rows
from driftgauge.method.summary import Summary
from driftgauge.method.waiting import Chunk
from driftgauge.windows.clock import Clock
from driftgauge.windows.model import ModelWindows
from driftgauge.windows.partition import Baselines, PartitionWindows
from driftgauge.windows.record import DriftRecord
from driftgauge.windows.revision import RevisionId
from driftgauge.windows.window import Window, WindowHead


class PartName(NamedTuple):
    """`window` is a place among the open windows, so that names are used again and stay few."""

    kind: str
    window: int = 0
    chunk: int = 0


Parts = Mapping[PartName, Any]
State = Mapping[str | None, Parts]
"""Parts by model. None holds the partition's own."""


@dataclass(frozen=True)
class PartitionHead:
    next_offset: int
    resets: int
    clock: Clock


@dataclass(frozen=True)
class ModelHead:
    windows: tuple[WindowHead, ...]
    late: int
    memory_revision: RevisionId | None


PART_TYPES: Mapping[str, type] = {
    "partition": PartitionHead,
    "model": ModelHead,
    "memory": Memory,
    "waiting": Chunk,
    "record": DriftRecord,
    "summary": Summary,
    "rows": Rows,
}


def take_changes(windows: PartitionWindows) -> State:
    """All parts of what has changed since the last call. A model that is gone has none."""
    head = PartitionHead(windows.next_offset, windows.resets, windows.clock)
    state: dict[str | None, Parts] = {None: {PartName("partition"): head}}
    for model in windows.changed:
        state[model] = _model_parts(windows.models[model]) if model in windows.models else {}
    windows.changed.clear()
    return state


def rebuild(
    topic: str,
    partition: int,
    baselines: Baselines,
    state: State,
    pinned: Callable[[str, RevisionId], Gauge | None],
) -> tuple[PartitionWindows, list[Reject]]:
    """The inverse of `take_changes`. A window whose revision `pinned` cannot find is given up, as a reject."""
    windows = PartitionWindows(topic, partition, baselines)
    lost = []
    for model, parts in state.items():
        if model is None:
            head = parts[PartName("partition")]
            windows.next_offset, windows.resets, windows.clock = head.next_offset, head.resets, head.clock
            continue
        head = parts[PartName("model")]
        restored = windows.models[model] = ModelWindows(
            model,
            [],
            head.late,
            _memory(parts),
            head.memory_revision,
            parts.get(PartName("record")),
        )
        for place, window in enumerate(head.windows):
            if gauge := pinned(model, window.revision):
                rows = _chunks(parts, "rows", place)
                restored.open.append(Window(gauge, window, parts.get(PartName("summary", place)), rows))
            else:
                detail = (
                    f"revision {window.revision.number} is unreadable, so the {window.count} events "
                    f"from here to offset {window.span.last_offset} cannot be scored"
                )
                lost.append(Reject(window.span.first_offset, "baseline_lost", detail, model))
                windows.changed.add(model)
    return windows, lost


def _memory(parts: Parts) -> Memory | None:
    head: Memory | None = parts.get(PartName("memory"))
    return head and head.with_chunks(_chunks(parts, "waiting", 0))


def _chunks(parts: Parts, kind: str, window: int) -> tuple[Any, ...]:
    names = takewhile(parts.__contains__, (PartName(kind, window, chunk) for chunk in count()))
    return tuple(parts[name] for name in names)


def _model_parts(state: ModelWindows) -> Parts:
    parts: dict[PartName, object] = {
        PartName("model"): ModelHead(
            tuple(window.head for window in state.open), state.late, state.memory_revision
        ),
        PartName("record"): state.last_record,
    }
    if state.memory:
        parts[PartName("memory")] = state.memory.head
        parts.update({PartName("waiting", 0, at): own for at, own in enumerate(state.memory.waiting.chunks)})
    for place, window in enumerate(state.open):
        window.settle()
        parts[PartName("summary", place)] = window.summary
        parts.update({PartName("rows", place, chunk): rows for chunk, rows in enumerate(window.rows)})
    return {name: part for name, part in parts.items() if part is not None}
