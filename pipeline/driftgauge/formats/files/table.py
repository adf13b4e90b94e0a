"""What every file format is read as: named columns, a chunk of rows at a time."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

import numpy as np

from driftgauge.errors import DriftgaugeError

Column: TypeAlias = np.ndarray[Any, np.dtype[Any]]
"""One item per row. A column of vectors is a matrix, or holds lists or text. Empty is NaN, NaT or None."""
Chunk: TypeAlias = dict[str, Column]

CHUNK_VALUES = 2_000_000
"""Numbers in a chunk: large enough for fast matrix products, and small beside any memory limit."""


@dataclass(frozen=True)
class Table:
    """An open file."""

    names: Sequence[str]
    vectors: Sequence[str]
    """The columns that hold several values per row."""
    rows: int | None
    """None where only reading the whole file would tell."""
    read: Callable[[Sequence[str], Collection[str]], Iterator[Chunk]]

    def chunks(self, names: Sequence[str], verbatim: Collection[str] = ()) -> Iterator[Chunk]:
        """Read these columns from the start. Text that spells numbers becomes numbers, unless `verbatim`."""
        return self.read(names, verbatim)


def chunk_rows(width: int) -> int:
    return min(max(CHUNK_VALUES // max(width, 1), 1), 65_536)


def objects(items: Sequence[object]) -> Column:
    """One item per row, even where the items are lists."""
    return np.fromiter(items, dtype=object, count=len(items))


class StoredArray(Protocol):
    @property
    def shape(self) -> tuple[int, ...]: ...

    def slices(self, rows: int) -> Iterator[Column]: ...


def array_table(stored: Mapping[str, StoredArray]) -> Table:
    """Separate arrays as the columns of one table. Only those that are read need to agree in length."""
    arrays = {name: array for name, array in stored.items() if array.shape}
    vectors = [name for name, array in arrays.items() if math.prod(array.shape[1:]) > 1]
    lengths = {arrays[name].shape[0] for name in vectors or arrays}

    def read(names: Sequence[str], verbatim: Collection[str]) -> Iterator[Chunk]:
        require_equal_lengths({name: arrays[name].shape[0] for name in names})
        rows = chunk_rows(sum(math.prod(arrays[name].shape[1:]) for name in names))
        for parts in zip(*(arrays[name].slices(rows) for name in names), strict=True):
            yield dict(zip(names, parts, strict=True))

    return Table(list(arrays), vectors, lengths.pop() if len(lengths) == 1 else None, read)


def require_equal_lengths(lengths: Mapping[str, int]) -> None:
    if len(set(lengths.values())) > 1:
        counts = ", ".join(f"{name!r} has {length:,}" for name, length in lengths.items())
        raise DriftgaugeError(f"The arrays differ in their number of rows: {counts}. Give one row per event.")


def listed(names: Sequence[str]) -> str:
    """Column names for a message: quoted, so that none can steer a terminal, and never hundreds."""
    shown = [repr(name[:60]) for name in names]
    return ", ".join(shown if len(shown) <= 12 else [*shown[:6], "...", *shown[-5:]]) or "none"
