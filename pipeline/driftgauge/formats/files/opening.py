"""From a path to a `Table`: the choice of format, folders of parts, and errors that name the file."""

import errno
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from driftgauge.errors import DriftgaugeError
from driftgauge.formats.files.table import Chunk, Table, listed

# The module for each ending. They are imported on demand, since their libraries are optional or slow to load.
_BINARY = {
    ".npz": "npz", ".npy": "npy", ".parquet": "parquet", ".pq": "parquet", ".h5": "hdf5", ".hdf5": "hdf5",
    ".avro": "avro",
}  # fmt: skip
_TEXT = {".csv": "delimited", ".tsv": "delimited", ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl"}
_PICKLES = (".pkl", ".pickle", ".pt", ".pth", ".joblib")


class _FileError(DriftgaugeError):
    """The message already names the file."""


def open_table(path: str | Path, encoding: str = "utf-8") -> Table:
    """Open a file, or a folder of parts with the same columns."""
    path = Path(path).expanduser()
    with naming(path):
        table = _open_folder(path, encoding) if path.is_dir() else _open_file(path, encoding)
        if not table.names:
            raise DriftgaugeError("There are no rows. Export it again.")
        return table


def holds_text(path: str | Path) -> bool:
    """Text never states its number of rows, and opening JSON Lines skims all of it."""
    path = Path(path).expanduser()
    return any(_ending(file) in _TEXT for file in (path, *_parts(path)))


def read_table(path: str | Path, encoding: str = "utf-8") -> Chunk:
    """A whole table, by column. One that is not numbers throughout holds text, as it was spelled."""
    table = open_table(path, encoding)
    chunks = list(table.chunks(table.names))
    if mixed := [name for name in table.names if len({chunk[name].dtype == object for chunk in chunks}) > 1]:
        chunks = list(table.chunks(table.names, verbatim=mixed))
    if not chunks:
        raise _FileError(f"{path}: There are no rows.")
    return {name: np.concatenate([chunk[name] for chunk in chunks]) for name in table.names}


@contextmanager
def naming(path: str | Path) -> Iterator[None]:
    """Put the file's name before our own errors."""
    try:
        yield
    except _FileError:
        raise
    except DriftgaugeError as error:
        raise _FileError(f"{path}: {error}") from error


@contextmanager
def _explaining(path: Path) -> Iterator[None]:
    with naming(path):
        try:
            yield
        except (DriftgaugeError, MemoryError):
            raise
        except ModuleNotFoundError as error:
            raise DriftgaugeError(
                f"This format needs {error.name}: pip install 'driftgauge[files]'"
            ) from error
        except Exception as error:  # The libraries share no class for a bad file.
            raise DriftgaugeError(_explanation(path, error)) from error


def _explanation(path: Path, error: Exception) -> str:
    cause = "".join(filter(str.isprintable, str(error)))[:200] or type(error).__name__
    if isinstance(error, PermissionError):
        return "Permission denied. Make the file readable."
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        return "There is no room for a temporary file. Set TMPDIR to a folder with more."
    if _ending(path) in _TEXT and isinstance(error, UnicodeError):
        return f"The text is in another encoding ({cause}). Name it, as in --encoding cp1252 or utf-16."
    return f"The file is cut short, damaged or not {_ending(path)} ({cause}). Export it again."


def _ending(path: Path) -> str:
    ending = Path(path.name.lower().removesuffix(".gz")).suffix
    return ending if ending in _TEXT else path.suffix.lower()


def _open_file(path: Path, encoding: str) -> Table:
    ending = _ending(path)
    if not path.exists():
        if re.match(r"\w\w+:/", str(path)):
            raise DriftgaugeError("Files are not read from URLs. Download it, or mount its bucket.")
        raise DriftgaugeError("There is no such file or folder. Check the path.")
    if ending in _PICKLES:
        raise DriftgaugeError(
            "This is a pickle, and loading it could run code. Save it with np.savez instead."
        )
    if ending not in _BINARY | _TEXT:
        raise DriftgaugeError(
            f"The name must end in {', '.join(_BINARY | _TEXT)} to show the format. Text formats may add .gz."
        )
    with _explaining(path):
        if ending in _BINARY and not path.stat().st_size:
            raise DriftgaugeError("The file is empty. Export it again.")
        module = import_module(f"{__package__}.{(_BINARY | _TEXT)[ending]}")
        table: Table = module.open_file(path, encoding) if ending in _TEXT else module.open_file(path)

    def read(names: Sequence[str], verbatim: Collection[str]) -> Iterator[Chunk]:
        with _explaining(path):
            yield from table.chunks(names, verbatim)

    return Table(table.names, table.vectors, table.rows, read)


def _open_folder(folder: Path, encoding: str) -> Table:
    if (folder / "_delta_log").exists():
        raise DriftgaugeError("This Delta table may keep deleted rows in its parts. Export it as Parquet.")
    paths = _parts(folder)
    endings = sorted(set(map(_ending, paths)))
    if len(endings) != 1:
        raise DriftgaugeError(
            f"A folder must hold parts of one known format, and this has {listed(endings)}."
        )
    tables = {path: _open_file(path, encoding) for path in paths}
    # Spark writes a part for each of its tasks, even for one that has no rows.
    parts = [(path, table, _partition_keys(folder, path)) for path, table in tables.items() if table.names]
    if not parts:
        return tables[paths[0]]
    first_keys = parts[0][2]

    def read(names: Sequence[str], verbatim: Collection[str]) -> Iterator[Chunk]:
        for path, table, keys in parts:
            own = set(table.names)
            if missing := [name for name in names if name not in own and name not in keys]:
                raise _FileError(f"{path}: This part lacks {listed(missing)}, which another part has.")
            for chunk in table.chunks([name for name in names if name in own], verbatim):
                rows = len(next(iter(chunk.values())))
                yield {name: np.full(rows, value, object) for name, value in keys.items()} | chunk

    counts = [table.rows for _, table, _ in parts if table.rows is not None]
    names = list(dict.fromkeys([*(name for _, table, _ in parts for name in table.names), *first_keys]))
    vectors = list(dict.fromkeys(name for _, table, _ in parts for name in table.vectors))
    return Table(names, vectors, sum(counts) if len(counts) == len(parts) else None, read)


def _parts(folder: Path) -> list[Path]:
    return sorted(filter(partial(_is_part, folder), folder.rglob("*")), key=_natural_order)


def _is_part(folder: Path, path: Path) -> bool:
    """Spark and its kin mark what is not data with a leading dot or underscore."""
    hidden = any(name.startswith((".", "_")) for name in path.relative_to(folder).parts)
    return not hidden and path.is_file() and _ending(path) in _BINARY | _TEXT


def _natural_order(path: Path) -> str:
    """part-2 comes before part-10."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), path.as_posix())


def _partition_keys(folder: Path, path: Path) -> dict[str, str | None]:
    """A partitioned table keeps some columns only in folder names such as label=cat."""
    pairs = (name.split("=", 1) for name in path.relative_to(folder).parent.parts if "=" in name)
    return {key: None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value) for key, value in pairs}
