"""`Events` from what Python code holds: NumPy, lists, pandas and torch, without importing the last two."""

from typing import Any

import numpy as np

from driftgauge.errors import DriftgaugeError
from driftgauge.events import Events
from driftgauge.formats.files.cells import to_events
from driftgauge.formats.files.layout import usual
from driftgauge.formats.files.table import Column, objects, require_equal_lengths
from driftgauge.formats.files.vectors import stray_column, to_matrix
from driftgauge.formats.wire.inputs import from_tensor


def events_from_arrays(embeddings: Any, labels: Any = None, times: Any = None, ids: Any = None) -> Events:
    """Each argument has one row per event.

    >>> events = events_from_arrays([[0.5, 1], [2, 3]], [1.0, None], ["2025-01-31", 1738281600])
    >>> events.dimension, events.labels.tolist(), events.times.tolist()
    (2, ['1', None], [1738281600000, 1738281600000])
    """
    given = {"embeddings": embeddings, "labels": labels, "times": times, "ids": ids}
    columns = {
        name: _column(name, value)
        for name, value in given.items()
        if value is not None or name == "embeddings"
    }
    require_equal_lengths({name: len(column) for name, column in columns.items()})
    offsets = np.arange(len(columns["embeddings"]))
    matrix = to_matrix({"embeddings": columns["embeddings"]}, offsets)
    if hasattr(embeddings, "columns"):
        _require_only_dimensions([str(name) for name in embeddings.columns], matrix)
    return to_events(matrix, offsets, columns.get("labels"), columns.get("times"), columns.get("ids"))


def as_array(value: Any) -> Column:
    """NumPy's view of an array, a tensor on any device, or a pandas object."""
    array = np.asarray(from_tensor(value))
    if hasattr(value, "isna") and array.dtype == object:
        return np.where(np.asarray(value.isna()), np.array(None), array)  # pd.NA cannot even be compared.
    return array


def _column(name: str, value: Any) -> Column:
    if isinstance(value, list | tuple):
        return objects([as_array(item)[()] if hasattr(item, "detach") else item for item in value])
    array = as_array(value)
    if not array.ndim:
        raise DriftgaugeError(
            f"`{name}` is a {type(value).__name__}. Give an array or a list with one row per event."
        )
    return array[:, 0] if array.dtype == object and array.shape[1:] == (1,) else array


def _require_only_dimensions(names: list[str], matrix: Column) -> None:
    strays = [usual(names, role) for role in ("label", "time", "id")]
    if len(names) > 1 and (index := stray_column(matrix)) is not None:
        strays.append(names[index])
    if stray := next(filter(None, strays), None):
        raise DriftgaugeError(
            f"The column {stray!r} looks like an index, id, time or class. Drop it from the embeddings, "
            "or pass frame.to_numpy() if it is a dimension."
        )
