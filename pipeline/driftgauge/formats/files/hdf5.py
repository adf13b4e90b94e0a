"""HDF5: each dataset is a column, named by its path."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import h5py

from driftgauge.errors import DriftgaugeError
from driftgauge.formats.files.table import Column, Table, array_table


def open_file(path: Path) -> Table:
    datasets: dict[str, _Dataset] = {}

    def visit(name: str, node: h5py.HLObject) -> None:
        if "pandas_type" in node.attrs:
            raise DriftgaugeError("pandas' HDF5 mixes columns in blocks and pickles. Use to_parquet instead.")
        if isinstance(node, h5py.Dataset):
            datasets[name] = _Dataset(path, name, node.shape or ())

    with h5py.File(path) as file:
        file.visititems(visit)
    return array_table(datasets)


@dataclass(frozen=True)
class _Dataset:
    path: Path
    name: str
    shape: tuple[int, ...]

    def slices(self, rows: int) -> Iterator[Column]:
        # A stored chunk may be taller than a slice, and the cache saves inflating it again.
        with h5py.File(self.path, rdcc_nbytes=64 * 2**20, rdcc_nslots=10_007) as file:
            dataset = file[self.name]
            for first in range(0, self.shape[0], rows):
                yield dataset[first : first + rows]
