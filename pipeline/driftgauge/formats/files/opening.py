"""From a path to a `Table`: the choice of format, folders of parts, and errors that name the file."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

import numpy as np

from driftgauge.errors import DriftgaugeError
from driftgauge.formats.files.table import Chunk, Table

# Each ending's module and function. They are imported on demand, since some take half a second.
_FORMATS = {
    ".npz": ("npy", "open_npz"),
    ".npy": ("npy", "open_npy"),
}


def open_table(path: str | Path) -> Table:
    path = Path(path)
    with naming(path):
        module, function = _FORMATS[path.suffix]
        table: Table = getattr(import_module(f"{__package__}.{module}"), function)(path)
    return table


def read_table(path: str | Path) -> Chunk:
    table = open_table(path)
    chunks = list(table.chunks(table.names))
    return {name: np.concatenate([chunk[name] for chunk in chunks]) for name in table.names}


@contextmanager
def naming(path: str | Path) -> Iterator[None]:
    try:
        yield
    except (DriftgaugeError, OSError) as error:
        raise DriftgaugeError(f"{path}: {error}") from error
