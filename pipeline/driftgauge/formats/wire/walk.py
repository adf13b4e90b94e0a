"""The fast way to read Avro: walk the writer's schema once, for all messages together.

Each step reads one value from every message with a few array operations. A union splits the messages by
branch, and a run of floats is copied without being parsed. The walk never explains a fault. It leaves
every message that it cannot vouch for to fastavro's general reader.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from driftgauge.arrays import Float32, Ints, Mask
from driftgauge.formats.wire.cursor import FIXED_WIDTH, Column, Cursor, split
from driftgauge.formats.wire.fields import Role, Wanted
from driftgauge.formats.wire.schema import Node, WriterSchema
from driftgauge.formats.wire.table import Table
from driftgauge.limits import MAX_DIMENSION

_TURNS_PER_MESSAGE = 8
"""The general reader takes about as long over one message as a loop here takes over this many turns."""


def walk(schema: WriterSchema, cursor: Cursor, rows: Ints, table: Table) -> Ints:
    """Put the messages that the walk vouches for into the table, and give the others."""
    found = _Walk(cursor)
    found.read(schema.root, rows, schema.fields.wanted)
    embeddings = np.zeros(len(cursor.doubted), np.int64)
    for own, _ in found.vectors:
        embeddings[own] += 1
    cursor.keep(rows, (embeddings[rows] == 1) & (cursor.left(rows) == 0))

    def sound(own: Ints, column: Column) -> tuple[Ints, Column]:
        doubted = cursor.doubted[own]
        return (own[~doubted], column[~doubted]) if doubted.any() else (own, column)

    for role, own, column in found.values:
        table.put_column(role, *sound(own, column), schema.time_unit)
    for own, matrix in found.vectors:
        table.put_vectors(*sound(own, matrix))
    return rows[cursor.doubted[rows]]


class _Block(NamedTuple):
    """A stretch of some embeddings. `firsts` says at which dimension it starts in each."""

    rows: Ints
    firsts: Ints
    floats: Float32


def _join(blocks: list[_Block], dimensions: Ints) -> Iterator[tuple[Ints, Float32]]:
    """Whole embeddings, as (rows, matrix). One that came in one block is not copied again."""
    parts = []
    sizes = np.zeros_like(dimensions)
    for block in blocks:
        if (dimensions[block.rows] == block.floats.shape[1]).all():
            yield block.rows, block.floats
        else:
            parts.append(block)
            sizes[block.rows] = dimensions[block.rows]
    if not parts:
        return
    starts = np.cumsum(sizes) - sizes
    flat = np.empty(sizes.sum(), np.float32)
    for rows, firsts, floats in parts:
        sliding_window_view(flat, floats.shape[1], writeable=True)[starts[rows] + firsts] = floats
    rows = np.flatnonzero(sizes)
    for dimension, which in split(sizes[rows]):
        yield rows[which], sliding_window_view(flat, dimension)[starts[rows[which]]]


class _Walk:
    """Collects values and vectors in pieces, each with the rows that it belongs to."""

    def __init__(self, cursor: Cursor) -> None:
        self.values: list[tuple[Role, Ints, Column]] = []
        self.vectors: list[tuple[Ints, Float32]] = []
        self._cursor = cursor
        self._turns = np.zeros(len(cursor.doubted), np.int64)

    def read(self, node: Node, rows: Ints, wanted: "Wanted | None") -> None:
        cursor = self._cursor
        if not len(rows):
            return
        if node.kind == "union":
            for branch, which in split(self._choice(rows, len(node.children))):
                if branch >= 0:
                    self.read(node.children[branch], rows[which], wanted)
        elif wanted == "embedding" and node.kind == "array":
            self._embedding(node.children[0], rows)
        elif wanted == "embedding" or (isinstance(wanted, str) and node.kind in ("record", "array", "map")):
            cursor.doubted[rows] = True
        elif node.kind == "record":
            for name, child in zip(node.names, node.children, strict=True):
                self.read(child, rows, wanted.get(name) if isinstance(wanted, dict) else None)
        elif node.kind == "map":
            self._map(node.children[0], rows, wanted if isinstance(wanted, dict) else {})
        elif node.kind == "array":
            self._pass_array(node.children[0], rows)
        elif isinstance(wanted, str):
            self.values.append((wanted, *self._scalars(node, rows)))
        elif node.kind == "bytes":
            cursor.advance(rows, cursor.longs(rows))
        elif node.kind != "null":
            self._scalars(node, rows)

    def _scalars(self, node: Node, rows: Ints) -> tuple[Ints, Column]:
        cursor = self._cursor
        if node.kind in ("int", "long"):
            return rows, cursor.longs(rows)
        if node.kind in FIXED_WIDTH:
            rows, numbers = cursor.runs(rows, FIXED_WIDTH[node.kind], 1)
            return rows, numbers[:, 0]
        if node.kind == "enum":
            return rows, np.array([*node.names, None], object)[self._choice(rows, len(node.names))]
        if node.kind == "null":
            return rows, np.full(len(rows), None)
        sizes = node.size if node.kind == "fixed" else cursor.longs(rows)
        return rows, cursor.strings(rows, sizes)

    def _choice(self, rows: Ints, choices: int) -> Ints:
        """An index below `choices`, or else -1."""
        index = self._cursor.longs(rows)
        sound = (index >= 0) & (index < choices)
        self._cursor.keep(rows, sound)
        return np.where(sound, index, -1)

    def _block_counts(self, rows: Ints) -> Ints:
        counts = self._cursor.longs(rows)
        if (sized := counts < 0).any():
            self._cursor.longs(rows[sized])  # The block's size in bytes, which the items show anyway.
        # No message holds this many items, and the clip keeps sizes in bytes from overflowing.
        np.abs(counts.clip(-(2**32), 2**32), out=counts)
        return counts

    def _turn(self, rows: Ints) -> Mask:
        """Which rows go round a loop again. A few long messages must not keep it turning."""
        self._turns[rows] += 1
        self._cursor.keep(rows, self._turns[rows] <= _TURNS_PER_MESSAGE * len(rows))
        return ~self._cursor.doubted[rows]

    def _items(self, rows: Ints) -> Iterator[Ints]:
        """Yield the rows that stand before one more item of an array or a map."""
        left = np.zeros(len(rows), np.int64)
        while len(rows):
            if (spent := left == 0).any():
                left[spent] = self._block_counts(rows[spent])
            going = (left > 0) & self._turn(rows)
            rows, left = rows[going], left[going] - 1
            yield rows

    def _pass_array(self, items: Node, rows: Ints) -> None:
        if items.kind not in FIXED_WIDTH:
            for going in self._items(rows):
                self.read(items, going, None)
            return
        while len(rows):
            counts = self._block_counts(rows)
            self._cursor.advance(rows, counts * FIXED_WIDTH[items.kind].itemsize)
            rows = rows[(counts > 0) & self._turn(rows)]

    def _map(self, values: Node, rows: Ints, wanted: "dict[str, Wanted]") -> None:
        cursor = self._cursor
        names = {name.encode(): index for index, name in enumerate(wanted)}
        choices = [*wanted.values(), None]
        seen = np.zeros((len(self._turns), len(wanted)), bool)
        for going in self._items(rows):
            if not wanted:
                cursor.advance(going, cursor.longs(going))
                self.read(values, going, None)
                continue
            keys = cursor.strings(going, cursor.longs(going))
            for index, which in split(np.array([names.get(key, -1) for key in keys], np.int64)):
                if index >= 0:  # A repeated key replaces all of the earlier value.
                    cursor.keep(going[which], ~seen[going[which], index])
                    seen[going[which], index] = True
                self.read(values, going[which], choices[index])

    def _embedding(self, items: Node, rows: Ints) -> None:
        dimensions = np.zeros(len(self._turns), np.int64)
        blocks = []
        while len(rows):
            counts = self._block_counts(rows)
            self._cursor.keep(rows, dimensions[rows] + counts <= MAX_DIMENSION)
            going = (counts > 0) & self._turn(rows)
            rows = rows[going]
            for count, which in split(counts[going]):
                for own, floats in self._floats(items, rows[which], count):
                    blocks.append(_Block(own, dimensions[own], floats))
                    dimensions[own] += count
        self.vectors += _join(blocks, dimensions)

    def _floats(self, items: Node, rows: Ints, count: int) -> Iterator[tuple[Ints, Float32]]:
        """One block. Where items are a union, all of a block must take the branch of its first."""
        cursor = self._cursor
        branches: dict[int, Node] = {2 * index: node for index, node in enumerate(items.children[:64])}
        is_union = items.kind == "union"
        for tag, which in split(cursor.peek(rows, 1).view(np.uint8)) if is_union else [(0, slice(None))]:
            node = branches.get(tag, items) if is_union else items
            if node.kind not in ("float", "double"):
                cursor.doubted[rows[which]] = True
                continue
            number = FIXED_WIDTH[node.kind]
            if is_union:
                going, tagged = cursor.runs(rows[which], np.dtype([("tag", "u1"), ("value", number)]), count)
                cursor.keep(going, (tagged["tag"] == tag).all(axis=1))
                block = tagged["value"]
            else:
                going, block = cursor.runs(rows, number, count)
            if len(going):
                with np.errstate(over="ignore", invalid="ignore"):
                    block = np.ascontiguousarray(block, np.float32)
                yield going, block
