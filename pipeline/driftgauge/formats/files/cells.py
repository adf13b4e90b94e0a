"""Columns as they were stored, to the types of `Events`. Errors count rows from `first`."""

import numpy as np

from driftgauge.errors import DriftgaugeError


def to_matrix(column, first):
    if column.ndim != 2:
        raise DriftgaugeError(f"The embeddings have shape {column.shape}. Give one vector per row.")
    return np.ascontiguousarray(column, dtype=np.float32)


def to_times(column):
    if column.dtype.kind in "MUO":
        return column.astype("datetime64[ms]").astype(np.int64)
    return np.where(column < 1e11, column * 1000, column).astype(np.int64)
