"""Embeddings as they were stored, to one matrix. `offsets` are the rows' numbers."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import msgspec
import numpy as np

from driftgauge.arrays import Float32, Ints
from driftgauge.errors import DriftgaugeError
from driftgauge.formats.files.table import Column
from driftgauge.formats.files.text import MISSING
from driftgauge.formats.wire.values import check_dimension, packed

# What repr() puts around numbers, such as array([...], dtype=float32) and np.float32(...).
_WRAPPING = re.compile(r"(np\.float[0-9]+|array|tensor)\(|,\s*(dtype|device|grad_fn)=.*|[\[\]{}()]")
_BAND = 64
_STRAY_EVIDENCE = 8
"""So many whole numbers in a column of an embedding are no accident."""


def to_matrix(columns: Mapping[str, Column], offsets: Ints, dimension: int | None = None) -> Float32:
    """One column of vectors, or one column per dimension. What is empty becomes NaN."""
    with np.errstate(over="ignore"):
        if len(columns) == 1:
            [(name, column)] = columns.items()
            matrix = _from_vectors(name, column, offsets, dimension)
        else:
            matrix = _side_by_side([_numbers(name, column, offsets) for name, column in columns.items()])
        check_dimension(matrix.shape[1])
        if dimension not in (None, matrix.shape[1]):
            raise _uneven(offsets[0], matrix.shape[1], dimension)
        return np.ascontiguousarray(matrix, np.float32)


def stray_column(matrix: Float32) -> int | None:
    """An outer column of whole numbers beside fractions: an index, id, time or class that was saved along."""
    width = matrix.shape[1]
    for index in sorted({0, 1, width - 2, width - 1} & set(range(width))):
        values = matrix[:, index]
        values = values[np.isfinite(values) & (values != 0)]
        if len(values) >= _STRAY_EVIDENCE and (values == values.round()).all():
            sample = matrix[:100]
            return index if (np.abs(sample - sample.round()) > 0).any(axis=0).mean() >= 0.5 else None
    return None


def _side_by_side(columns: list[Column]) -> Float32:
    """A band at a time, which stays in the cache while it is turned."""
    matrix = np.empty((len(columns[0]), len(columns)), np.float32)
    for first in range(0, len(columns), _BAND):
        matrix[:, first : first + _BAND] = np.array(columns[first : first + _BAND], np.float32).T
    return matrix


def _numbers(name: str, column: Column, offsets: Ints) -> Column:
    if column.ndim != 1:
        raise DriftgaugeError(f"{name!r} holds vectors. Give --embedding-column one such column alone.")
    if column.dtype.kind in "fiub":
        return column
    numbers = np.empty(len(column))
    for row, cell in enumerate(column.tolist()):
        try:
            numbers[row] = np.nan if cell is None else float(cell)
        except (TypeError, ValueError):
            raise DriftgaugeError(
                f"Row {offsets[row] + 1:,} has {cell!r:.60} in {name!r}, which is not a number. "
                "Mend the cell, or name the dimensions with --embedding-column."
            ) from None
    return numbers


def _from_vectors(name: str, column: Column, offsets: Ints, dimension: int | None) -> Column:
    if column.ndim > 2 and set(column.shape[1:-1]) == {1}:
        column = column.reshape(len(column), -1)
    if column.dtype.kind in "fiub" and column.ndim == 2:
        return column
    if column.dtype.kind == "f" and column.ndim == 1 and np.isnan(column).all():
        column = column.astype(object)
    if column.dtype.kind not in "OU" or column.ndim > 2:
        each = f"an array of shape {column.shape[1:]}" if column.ndim > 2 else f"one {column.dtype.name}"
        each = "complex or mixed values" if column.ndim == 2 else each
        raise DriftgaugeError(
            f"Each row of {name!r} is {each}, not a vector. Give embeddings as (rows, dimensions), "
            "pooled over tokens or pixels."
        )
    vectors = [_vector(name, cell, offsets[row]) for row, cell in enumerate(column.tolist())]
    dimension = dimension or next(filter(None, map(len, vectors)), None)
    if dimension is None:
        raise DriftgaugeError(
            f"{name!r} is empty in the first {len(vectors):,} rows. Check --embedding-column."
        )
    matrix = np.empty((len(vectors), dimension), np.float32)
    for row, vector in enumerate(vectors):
        if len(vector) not in (0, dimension):
            raise _uneven(offsets[row], len(vector), dimension)
        matrix[row] = vector if len(vector) else np.nan
    return matrix


def _vector(name: str, cell: Any, row: int) -> Column:
    """Empty for a missing one."""
    if isinstance(cell, np.ndarray) and cell.ndim == 1 and cell.dtype.kind == "f":
        return cell
    if cell is None or (isinstance(cell, float) and cell != cell):
        return np.empty(0)
    with suppress(TypeError, ValueError, OverflowError):
        items = _split(cell) if isinstance(cell, str) else cell
        if isinstance(items, list) and (floats := packed(items)) is not None:
            return floats
        vector = np.asarray(items, np.float32)
        if vector.ndim and vector.size == vector.shape[-1]:
            return vector.reshape(-1)
    if isinstance(cell, str) and "..." in cell:
        raise DriftgaugeError(
            f"Row {row + 1:,} of {name!r} was shortened with '...' when saved. Save it with .tolist()."
        )
    raise DriftgaugeError(
        f"Row {row + 1:,} of {name!r} is {cell!r:.60}, not a vector like [0.1, 0.2]. "
        "Mend it, or check --embedding-column."
    )


def _split(text: str) -> list[Any]:
    # "[0,1, 0,2]" is valid JSON, so this comes first.
    if "." not in text and ";" not in text and re.search(r",\s", text) and re.search(r",[0-9]", text):
        raise ValueError("commas both between and inside numbers")
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(text, type=list[float])
    if re.search(r"\][\s,]*\[", text):
        raise ValueError("a matrix")
    if text.count("[") != text.count("]"):
        raise ValueError("a piece of a vector")
    text = _WRAPPING.sub("", text).strip()
    if MISSING.match(text):
        return []
    items = text.replace(",", ".").split(";") if ";" in text else text.split("," if "," in text else None)
    if len(items) < 2:
        raise ValueError("a single number")
    return [None if item.strip() in ("", "None", "null") else item for item in items]


def _uneven(row: int, found: int, dimension: int | None) -> DriftgaugeError:
    return DriftgaugeError(
        f"Row {row + 1:,} has {found:,} dimensions, and earlier rows have {dimension:,}. "
        "Keep each model in its own file."
    )
