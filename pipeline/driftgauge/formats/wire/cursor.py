"""A read position in each of many messages, moved for all of them at once."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from driftgauge.arrays import Ints, Mask

_LONGEST_VARINT = 10


class Cursor:
    """Methods take `rows`, the messages to read from.

    A read that does not fit its message marks the message as `doubted` and gives a value that means
    nothing. No read leaves the buffer.
    """

    def __init__(self, messages: Sequence[bytes], skip: int) -> None:
        self._data = b"".join([*messages, bytes(_LONGEST_VARINT)])
        self._bytes = np.frombuffer(self._data, np.uint8)
        sizes = np.fromiter(map(len, messages), np.int64, len(messages))
        self._end = np.cumsum(sizes)
        self._at = self._end - sizes + skip
        self.doubted = np.zeros(len(messages), bool)

    def keep(self, rows: Ints, sound: Mask) -> Ints:
        """Doubt the rows that are not sound, and give the others."""
        self.doubted[rows[~sound]] = True
        return rows[sound]

    def doubt_unfinished(self) -> None:
        self.doubted |= self._at != self._end

    def advance(self, rows: Ints, sizes: Ints | int) -> tuple[Ints, Ints]:
        """Pass over `sizes` bytes, and give where they start and stop."""
        starts = self._at[rows]
        unfit = (sizes > self._end[rows] - starts) | (sizes < 0)
        if unfit.any():
            self.doubted[rows[unfit]] = True
            sizes = np.where(unfit, 0, sizes)
        self._at[rows] = stops = starts + sizes
        return starts, stops

    def peek(self, rows: Ints) -> Ints:
        return self._bytes[self._at[rows]].astype(np.int64)

    def longs(self, rows: Ints) -> Ints:
        """Avro's zigzag varints."""
        at = self._at[rows]
        byte = self._bytes[at]
        value = (byte & 0x7F).astype(np.uint64)
        sizes = np.ones(len(rows), np.int64)
        more = byte > 0x7F
        for index in range(1, _LONGEST_VARINT):
            if not more.any():
                break
            sizes += more
            byte = self._bytes[at + index] * more
            value |= (byte & 0x7F).astype(np.uint64) << np.uint64(7 * index)
            more = byte > 0x7F
        else:
            self.doubted[rows[byte > 1]] = True  # Over 64 bits.
        self.advance(rows, sizes)
        return (value >> np.uint64(1)).view(np.int64) ^ -(value & np.uint64(1)).view(np.int64)

    def strings(self, rows: Ints, sizes: Ints | int) -> list[bytes]:
        starts, stops = self.advance(rows, sizes)
        data = self._data
        return [data[start:stop] for start, stop in zip(starts.tolist(), stops.tolist(), strict=True)]

    def runs(self, rows: Ints, item: np.dtype[Any], count: int) -> tuple[Ints, np.ndarray[Any, Any]]:
        """The rows that hold `count` items, and those items as a (rows, count) copy."""
        size = item.itemsize * count
        starts, stops = self.advance(rows, size)
        fit = stops > starts
        if not fit.any():
            return rows[:0], np.empty((0, count), item)
        # One opaque item starts at every byte, so that indexing is one memcpy per row.
        windows = np.ndarray(len(self._data) - size + 1, f"V{size}", self._data, strides=(1,))
        return rows[fit], windows[starts[fit]].view(item).reshape(-1, count)


def split(keys: Ints) -> list[tuple[int, Ints | slice]]:
    """Each distinct key with its positions, in order."""
    if not len(keys):
        return []
    if (keys == keys[0]).all():
        return [(int(keys[0]), slice(None))]
    order = np.argsort(keys, kind="stable")
    distinct, firsts = np.unique(keys[order], return_index=True)
    stops = [*firsts[1:].tolist(), len(keys)]
    return [
        (key, order[first:stop])
        for key, first, stop in zip(distinct.tolist(), firsts.tolist(), stops, strict=True)
    ]
