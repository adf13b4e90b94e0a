"""Labels, ids and times as they were stored, to the types of `Events`. `offsets` are the rows' numbers."""

from datetime import date, datetime
from typing import Any

import numpy as np

from driftgauge.arrays import Float32, Ints, Texts
from driftgauge.errors import DriftgaugeError
from driftgauge.events import Events, label_text
from driftgauge.formats.files.table import Column, objects
from driftgauge.formats.wire.times import in_milliseconds, milliseconds, time_unit
from driftgauge.formats.wire.values import Refusal, checked_label, id_text

# Outside 1973 to 2200, a number is rather a duration, a spreadsheet's day count or digits such as 20250131.
_EARLIEST, _LATEST = 10**11, 7_258_118_400_000
_MISSING = np.iinfo(np.int64).min  # NumPy's NaT.


def to_events(
    embeddings: Float32, offsets: Ints, labels: Column | None, times: Column | None, ids: Column | None
) -> Events:
    return Events(
        embeddings,
        np.full(len(offsets), None) if labels is None else to_labels(labels),
        offsets,
        None if times is None else _times(times, offsets, embeddings),
        None if ids is None else _ids(ids),
    )


def to_labels(column: Column, role: str = "label") -> Texts:
    cells = _single(column, role)
    try:
        if cells.dtype.kind in "iub":  # The usual classes are spelled once each, not once per row.
            distinct = np.unique(cells)
            return objects(list(map(checked_label, distinct.tolist())))[distinct.searchsorted(cells)]
        return objects(list(map(checked_label, cells.tolist())))
    except TypeError:
        raise _several(role) from None
    except Refusal as refusal:
        raise DriftgaugeError(f"In one row {refusal}. Check --{role}-column.") from None


def _ids(column: Column) -> Texts:
    cells = _single(column, "id").tolist()
    return objects([id_text(cell) if isinstance(cell, bytes) else label_text(cell) for cell in cells])


def _times(column: Column, offsets: Ints, embeddings: Float32) -> Ints | None:
    """None for an empty column. A row without a time must be one that is screened out anyway."""
    times = _milliseconds(_single(column, "time"), offsets)
    missing = times == _MISSING
    if missing.all():
        return None
    for row in np.flatnonzero(missing):
        if np.isfinite(embeddings[row]).all():
            raise DriftgaugeError(
                f"Row {offsets[row] + 1:,} has no time. Fill it in, or pass --time-column ''."
            )
    return np.where(missing, times[~missing][0], times)


def _milliseconds(column: Column, offsets: Ints) -> Ints:
    if column.dtype.kind == "M":
        return column.astype("datetime64[ms]").view(np.int64)
    if column.dtype in (np.int64, np.float64) and len(column):
        # The two ends answer for a column that has one unit and no gap.
        low, high = column.min().item(), column.max().item()
        unit = time_unit(low)
        if in_milliseconds(low, unit) >= _EARLIEST and in_milliseconds(high, unit) <= _LATEST:
            return np.asarray(in_milliseconds(column, unit), np.int64)
    return np.array([_time(cell, offsets[row]) for row, cell in enumerate(column.tolist())], np.int64)


def _time(cell: Any, row: int) -> int:
    if cell is None or cell != cell or cell == "":
        return int(_MISSING)
    try:
        time = milliseconds(cell if isinstance(cell, bytes | int | float | datetime) else str(cell), None)
        if isinstance(cell, date) or _EARLIEST <= time <= _LATEST:
            return time
    except Refusal:
        pass
    raise DriftgaugeError(
        f"Row {row + 1:,} has the time {cell!r:.60}. Give ISO 8601, as in 2025-01-31T09:30:00Z, or seconds or "
        "milliseconds since 1970 for a date from 1973 to 2200. Or pass --time-column '' to do without."
    )


def _single(column: Column, role: str) -> Column:
    if column.size != len(column):
        raise _several(role)
    return column.reshape(-1)


def _several(role: str) -> DriftgaugeError:
    remedy = "Take the argmax of scores, or check" if role == "label" else "Check"
    return DriftgaugeError(f"The {role} has several values per row. {remedy} --{role}-column.")
