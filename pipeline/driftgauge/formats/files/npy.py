"""NumPy's .npy, streamed. Only headers and raw bytes are read, so nothing is ever unpickled."""

import math
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from driftgauge.errors import DriftgaugeError
from driftgauge.formats.files.table import Column, Table, array_table

Opener = Callable[[], AbstractContextManager[IO[bytes]]]


def open_file(path: Path) -> Table:
    return array_table({"array": NpyArray("array", lambda: path.open("rb"))})


class NpyArray:
    def __init__(self, name: str, opener: Opener) -> None:
        self._name, self._open = name, opener
        with opener() as stream:
            short = npy.read_magic(stream) == (1, 0)
            header = npy.read_array_header_1_0(stream) if short else npy.read_array_header_2_0(stream)
            self.shape, self._by_column, self._dtype = header
            self._start = stream.tell()

    def slices(self, rows: int) -> Iterator[Column]:
        if self._dtype.hasobject:
            raise DriftgaugeError(
                f"{self._name!r} is an array of Python objects, and unpickling it could run code. "
                "Save vectors with np.stack(...) and text with .astype(str)."
            )
        with self._open() as stream:
            stream.seek(self._start)
            read = self._transposed if self._by_column else self._in_order
            yield from read(stream, rows)

    def _in_order(self, stream: IO[bytes], rows: int) -> Iterator[Column]:
        for first in range(0, self.shape[0], rows):
            shape = (min(rows, self.shape[0] - first), *self.shape[1:])
            size = math.prod(shape) * self._dtype.itemsize
            data = stream.read(size)
            if len(data) < size:
                raise EOFError(f"{self._name!r} ends early")
            yield np.frombuffer(data, self._dtype).reshape(shape)

    def _transposed(self, stream: IO[bytes], rows: int) -> Iterator[Column]:
        """pandas hands out column-major arrays. Their rows need random access, which a zip member lacks."""
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(stream, copy)
            copy.flush()
            for first in range(0, self.shape[0], rows):
                # A new mapping each time, so that pages that were read do not stay resident.
                mapped = np.memmap(copy, self._dtype, "r", shape=self.shape, order="F")
                yield np.array(mapped[first : first + rows], order="C")
