"""NumPy's .npz: a zip archive of .npy files, compressed or not."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from driftgauge.formats.files.npy import NpyArray
from driftgauge.formats.files.table import Table, array_table


def open_file(path: Path) -> Table:
    with zipfile.ZipFile(path) as archive:
        names = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
    return array_table({name: NpyArray(name, partial(_member, path, name)) for name in names})


@contextmanager
def _member(path: Path, name: str) -> Iterator[IO[bytes]]:
    with zipfile.ZipFile(path) as archive, archive.open(f"{name}.npy") as stream:
        yield stream
