"""What a model server has in hand, such as tensors, arrays and lists, as the encoder takes it."""

from time import time_ns
from typing import Any

import numpy as np

from driftgauge.arrays import Float32
from driftgauge.formats.wire.times import MILLISECOND, milliseconds, whole_milliseconds
from driftgauge.formats.wire.values import Refusal, packed

_PLAIN = (str, int, type(None))


def from_tensor(value: Any) -> Any:
    """A torch tensor on any device as an array. Anything else stays as it is."""
    if not hasattr(value, "detach"):
        return value
    tensor = value.detach().cpu()
    # NumPy has no bfloat16, and float32 holds every smaller type exactly.
    return (tensor.float() if tensor.is_floating_point() and tensor.element_size() < 4 else tensor).numpy()


def _floats(value: Any) -> Float32:
    if isinstance(value, list | tuple) and value:
        if isinstance(value[0], list) or hasattr(value[0], "detach"):
            return np.array([_floats(row) for row in value])
        if isinstance(value[0], float) and (floats := packed(value)) is not None:
            return floats
    return np.asarray(from_tensor(value), np.float32)


def as_vector(value: Any) -> Float32:
    vector = _floats(value)
    if vector.ndim == 1:
        return vector
    if vector.ndim == 2 and len(vector) == 1:
        return vector.ravel()
    raise Refusal(f"send takes one vector, not the shape {vector.shape}: use send_batch for several")


def as_matrix(value: Any) -> Float32:
    matrix = _floats(value)
    if matrix.ndim != 2 and len(matrix):
        raise Refusal(f"send_batch takes one vector per row, not the shape {matrix.shape}")
    return matrix


def as_scalar(value: Any) -> object:
    if type(value) in _PLAIN:
        return value
    if isinstance(value, np.datetime64):
        return str(value)
    if hasattr(value, "tolist"):
        value = value.tolist()
    while isinstance(value, list) and len(value) == 1:  # A model's output for a batch of one.
        [value] = value
    if isinstance(value, list | tuple | dict | set):
        raise Refusal("a label, an id or a time must be a single value: of scores, take the argmax")
    return value


def as_column(name: str, column: Any, size: int) -> list[Any]:
    if column is None:
        return [None] * size
    if isinstance(column, str) or not hasattr(column, "__len__") or len(column) != size:
        raise Refusal(f"{name} must have one value for each of the {size:,} embeddings")
    items = column.tolist() if hasattr(column, "tolist") else column
    return [value if type(value) in _PLAIN else as_scalar(value) for value in items]


def as_times(column: Any, size: int) -> list[int]:
    unit = None
    if isinstance(column, np.ndarray):
        if column.dtype.kind == "M":
            column, unit = column.astype("datetime64[ms]").astype(np.int64), MILLISECOND
        if column.shape == (size,) and (times := whole_milliseconds(column, unit)) is not None:
            return list(times.tolist())
    now = as_time(None)
    return [now if time is None else milliseconds(time, unit) for time in as_column("times", column, size)]


def as_time(value: Any) -> int:
    """Milliseconds since 1970. None is now."""
    if value is None:
        return time_ns() // MILLISECOND
    return milliseconds(as_scalar(value), None)
