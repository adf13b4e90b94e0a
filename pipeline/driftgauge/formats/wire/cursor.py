"""A read position in each of many messages, moved for all of them at once."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from driftgauge.arrays import Ints, Mask

Column: TypeAlias = np.ndarray[Any, np.dtype[Any]]

FIXED_WIDTH: dict[str, np.dtype[Any]] = {
    "float": np.dtype("<f4"),
    "double": np.dtype("<f8"),
    "boolean": np.dtype("?"),
}
_LONGEST_VARINT = 10
_ONE_BYTE: Ints = np.array([(byte >> 1) ^ -(byte & 1) for byte in range(0x80)])


class Cursor:
    """Methods take `rows`, the messages to read from.

    A read that does not fit its message marks the message as `doubted` and gives a value that means
    nothing. No read leaves the buffer.
    """

    def __init__(self, messages: Sequence[bytes], sizes: Ints) -> None:
        self._data = b"".join([*messages, bytes(_LONGEST_VARINT)])
        self._bytes = np.frombuffer(self._data, np.uint8)
        self._end: Ints = np.cumsum(sizes)
        self._at: Ints = self._end - sizes
        self.doubted: Mask = np.zeros(len(messages), bool)

    def keep(self, rows: Ints, sound: Mask) -> None:
        """Doubt the rows that are not sound."""
        if not sound.all():
            self.doubted[rows[~sound]] = True

    def left(self, rows: Ints) -> Ints:
        return self._end[rows] - self._at[rows]

    def advance(self, rows: Ints, sizes: Ints | int) -> tuple[Ints, Ints]:
        """Pass over `sizes` bytes. Gives where they start, and their number: 0 where they do not fit."""
        starts = self._at[rows]
        fit = (sizes <= self._end[rows] - starts) & (sizes >= 0)
        self.keep(rows, fit)
        taken = fit * sizes
        self._at[rows] = starts + taken
        return starts, taken

    def peek(self, rows: Ints, size: int) -> Column:
        """The next few bytes as opaque items. Past the end of a message they mean nothing."""
        return self._gather(self._at[rows], size)

    def longs(self, rows: Ints) -> Ints:
        """Avro's zigzag varints."""
        at = self._at[rows]
        byte = self._bytes[at]
        if byte.max(initial=0) < len(_ONE_BYTE):  # Most are lengths and branches.
            self.advance(rows, 1)
            return _ONE_BYTE.take(byte)
        value = (byte & 0x7F).astype(np.uint64)
        sizes = np.ones(len(rows), np.int64)
        for index in range(1, _LONGEST_VARINT):
            if not (more := byte > 0x7F).any():
                break
            sizes += more
            byte = self._bytes[at + index] * more
            value |= (byte & 0x7F).astype(np.uint64) << np.uint64(7 * index)
        else:
            self.keep(rows, byte <= 1)  # Anything more is past 64 bits.
        self.advance(rows, sizes)
        return (value >> np.uint64(1)).view(np.int64) ^ -(value & np.uint64(1)).view(np.int64)

    def strings(self, rows: Ints, sizes: Ints | int) -> Column:
        """`bytes` objects."""
        starts, taken = self.advance(rows, sizes)
        strings = np.empty(len(rows), object)
        for size, which in split(taken):
            strings[which] = _shared(self._gather(starts[which], size)) if size else b""
        return strings

    def runs(self, rows: Ints, item: np.dtype[Any], count: int) -> tuple[Ints, Column]:
        """The rows that hold `count` items, and those items as a (rows, count) copy."""
        size = item.itemsize * count
        starts, taken = self.advance(rows, size)
        if not (fit := taken > 0).any():
            return rows[:0], np.empty((0, count), item)
        return rows[fit], self._gather(starts[fit], size).view(item).reshape(-1, count)

    def _gather(self, starts: Ints, size: int) -> Column:
        # One opaque item starts at every byte of the buffer, so that indexing is one memcpy per row.
        windows: Column = np.ndarray(len(self._data) - size + 1, f"V{size}", self._data, strides=(1,))
        return windows[starts]


def _shared(items: Column) -> Column | bytes:
    """A model's name is mostly the same throughout, and one object is cheaper than thousands."""
    first: bytes = items[0].tobytes()
    return first if items.tobytes() == first * len(items) else items


def split(keys: Ints) -> list[tuple[int, Ints | slice]]:
    """Each distinct key with its positions, in order."""
    if not len(keys):
        return []
    if (keys == keys[0]).all():
        return [(int(keys[0]), slice(None))]
    order = np.argsort(keys, kind="stable")
    return [(key, order[stretch]) for key, stretch in stretches(keys[order])]


def stretches(keys: Ints) -> list[tuple[int, slice]]:
    """Each stretch of equal keys. There must be at least one key."""
    firsts = [0, *(np.flatnonzero(keys[1:] != keys[:-1]) + 1).tolist()]
    return list(zip(keys[firsts].tolist(), map(slice, firsts, [*firsts[1:], len(keys)]), strict=True))
