"""CSV and TSV. CleverCSV finds the delimiter and pyarrow parses."""

import csv
import re
from bisect import bisect
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, islice, zip_longest
from pathlib import Path

import clevercsv
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from driftgauge.errors import DriftgaugeError
from driftgauge.events import label_text
from driftgauge.formats.files.arrow import to_numpy
from driftgauge.formats.files.table import Chunk, Column, Table, listed, objects
from driftgauge.formats.files.text import is_gzipped, open_text

_SAMPLE_LINES = 20
_SAMPLE_CHARACTERS = 4_000
_BLOCK_BYTES = 16 * 2**20
_TELLING_NAMES = 8
"""A row may equal a header of fewer numbers by chance."""
_VECTOR = re.compile(r"\s*(\[|\{|(array|tensor)\()\s*\[?\s*([-+.0-9]|np\.|nan)")
_FRACTION = re.compile(r"\s*[-+]?[0-9]*[.,][0-9]")
_DECIMAL_COMMA = r"^([-−+]?[0-9]*),([0-9]+([eE][-+]?[0-9]+)?)$"
_NUMBER = re.compile(r"[-+]?[0-9]*[.,]?[0-9]+([eE][-+]?[0-9]+)?")
_EXPONENT = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?[eE][-+][0-9]+")
_MISSING = re.compile(r"(?i)^(|na|nan|n/a|null|none|#n/a|<na>|\\N)$")

# A vector in one cell can be longer than these libraries allow by default.
for _library in (csv, clevercsv):
    _library.field_size_limit(max(_library.field_size_limit(), _BLOCK_BYTES))


@dataclass(frozen=True)
class _Head:
    delimiter: str
    names: list[str]
    lines: int
    """How many come before the first row."""
    vectors: list[str]
    numeric: set[str]
    """Columns that begin with numbers. Deciding once keeps a cell's meaning independent of its chunk."""


def open_file(path: Path, encoding: str) -> Table:
    head = _read_head(path, encoding)

    def read(names: Sequence[str], verbatim: Collection[str]) -> Iterator[Chunk]:
        counts = Counter(head.names)
        if repeated := [name for name in names if counts[name] > 1]:
            raise DriftgaugeError(f"Several columns are called {listed(repeated)}. Rename all but one.")
        done = 0
        for batch in map(_without_empty_rows, _batches(path, encoding, head)):
            if (row := _second_header(batch)) is not None:
                raise DriftgaugeError(
                    f"Row {done + row + 1:,} repeats the header, as when files are joined. "
                    "Remove it, or give the files as a folder of parts."
                )
            done += len(batch)
            if len(batch):
                yield {name: _column(batch[name], name, head, name in verbatim) for name in names}

    return Table(head.names, head.vectors, None, read)


def _read_head(path: Path, encoding: str) -> _Head:
    with open_text(path, encoding) as stream:
        lines = list(islice(stream, _SAMPLE_LINES))
    if not any(map(str.strip, lines)) and len(lines) < _SAMPLE_LINES:
        raise DriftgaugeError("There are no rows. Export it again.")
    # Finding the delimiter takes time for every cell, and two wide rows say enough.
    sample = "".join(lines[: bisect(list(accumulate(map(len, lines))), _SAMPLE_CHARACTERS) + 2])
    dialect = clevercsv.Sniffer().sniff(sample.replace("\0", ""), delimiters=[",", ";", "\t", "|"])
    if dialect is None:
        raise DriftgaugeError(
            "The separator is unclear. Save the file with commas, and quote cells that hold one."
        )
    delimiter = dialect.delimiter or "\t"
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows = [([cell.strip() for cell in row], reader.line_num) for row in reader]

    # A title fills at most half as many cells as the table below it. A header may leave its index unnamed.
    filled = [sum(map(bool, cells[1:])) + any(cells) for cells, _ in rows]
    top = next((index for index, count in enumerate(filled) if 2 * count > max(filled)), None)
    if top is None:
        raise DriftgaugeError(f"The first {_SAMPLE_LINES} lines hold no table. Export it again.")
    cells, end = rows[top]
    if any(_FRACTION.match(cell) or _VECTOR.match(cell) for cell in cells):
        names, end = [f"column{number + 1}" for number in range(len(cells))], rows[top - 1][1] if top else 0
    else:
        cells[0] = cells[0].removeprefix("#").strip()  # As np.savetxt writes a header.
        names = [cell or f"Unnamed: {number}" for number, cell in enumerate(cells)]
    vectors = {
        name: None for row, _ in rows for name, cell in zip(names, row, strict=False) if _VECTOR.match(cell)
    }
    body = [row for row, line in rows if line > end and any(row)]
    numeric = {name for name, *column in zip_longest(names, *body, fillvalue="") if _is_numeric(column)}
    return _Head(delimiter, names, end, list(vectors), numeric)


def _is_numeric(cells: list[str]) -> bool:
    filled = [cell for cell in cells if not _MISSING.match(cell)]
    return bool(filled) and all(map(_NUMBER.fullmatch, filled))


def _batches(path: Path, encoding: str, head: _Head) -> Iterator[pa.RecordBatch]:
    """Every cell as text."""
    misfits = []

    def on_misfit(row: pa.csv.InvalidRow) -> str:
        if not row.text.replace(head.delimiter, "").strip():
            return "skip"
        misfits.append(row)
        return "error"

    try:
        with pa.csv.open_csv(
            pa.input_stream(path, compression="gzip" if is_gzipped(path) else None),
            pa.csv.ReadOptions(
                column_names=head.names,
                skip_rows=head.lines,
                encoding=encoding,
                block_size=_BLOCK_BYTES,
                use_threads=False,
            ),
            pa.csv.ParseOptions(
                delimiter=head.delimiter, newlines_in_values=True, invalid_row_handler=on_misfit
            ),
            pa.csv.ConvertOptions(column_types=dict.fromkeys(head.names, pa.string())),
        ) as reader:
            yield from reader
    except pa.ArrowInvalid as error:
        if misfits:
            row = misfits[0]
            raise DriftgaugeError(
                f"Line {row.number:,} has {row.actual_columns:,} cells, not {row.expected_columns:,}: "
                f"{row.text[:60]!r}. Mend or remove it, and quote cells that hold a {head.delimiter!r}."
            ) from error
        if "UTF8" in str(error):
            raise UnicodeError(str(error)) from error
        if "Empty CSV" not in str(error):
            raise


def _without_empty_rows(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Spreadsheets write an empty row as bare separators."""
    filled = np.zeros(len(batch), bool)
    for cells in batch.columns:
        filled |= to_numpy(pc.binary_length(pc.ascii_trim_whitespace(cells))).astype(bool)
        if filled.all():
            return batch
    return batch.take(filled.nonzero()[0])


def _second_header(batch: pa.RecordBatch) -> int | None:
    """Where dimensions are called 0, 1, 2, it would pass for an embedding."""
    names = [name for name in batch.schema.names if not name.startswith("Unnamed: ")]
    if len(names) < _TELLING_NAMES and all(map(_NUMBER.fullmatch, names)):
        return None
    same = np.ones(len(batch), bool)
    for name, cells in zip(batch.schema.names, batch.columns, strict=True):
        if name in names:
            found = pc.match_substring_regex(cells, f"^[ \ufeff]*{re.escape(name)} *$")
            same &= to_numpy(found.cast(pa.uint8())) > 0
            if not same.any():
                return None
    return int(same.argmax())


def _column(cells: pa.Array, name: str, head: _Head, verbatim: bool) -> Column:
    if not verbatim and (numbers := _numbers(cells)) is not None:
        return numbers
    cells = pc.utf8_trim_whitespace(cells)
    if head.delimiter != "," and name not in head.vectors:
        cells = pc.replace_substring_regex(cells, _DECIMAL_COMMA, r"\1.\2")
    if not verbatim:
        signed = pc.replace_substring(cells, "−", "-")  # As Nordic locales write a minus.
        numbers = _numbers(pc.replace_substring_regex(signed, _MISSING.pattern, "nan"))
        if numbers is not None:
            return numbers
    texts = cells.to_pylist()
    return objects([_among_numbers(text) if name in head.numeric else text or None for text in texts])


def _among_numbers(text: str) -> str | None:
    """Here "NA" is no name, and "1.0e+00" is 1. Other spellings, such as "007", are names."""
    if _MISSING.match(text):
        return None
    return label_text(float(text)) if _EXPONENT.fullmatch(text) else text


def _numbers(cells: pa.Array) -> Column | None:
    try:
        return to_numpy(cells.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None
