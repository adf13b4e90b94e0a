"""CSV and TSV. pyarrow splits the rows below the heading into cells, and parses their numbers."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from driftgauge.errors import DriftgaugeError
from driftgauge.events import label_text
from driftgauge.formats.files.arrow import to_numpy
from driftgauge.formats.files.heading import BLOCK_BYTES, NUMBER, Heading, read_heading
from driftgauge.formats.files.table import Chunk, Column, Table, listed, objects
from driftgauge.formats.files.text import MISSING, is_gzipped

_TELLING_NAMES = 8
"""A row may equal a header of fewer numbers by chance."""
_DECIMAL_COMMA = r"^([-−+]?[0-9]*),([0-9]+([eE][-+]?[0-9]+)?)$"
_EXPONENT = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?[eE][-+][0-9]+")


def open_file(path: Path, encoding: str) -> Table:
    head = read_heading(path, encoding)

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


def _batches(path: Path, encoding: str, head: Heading) -> Iterator[pa.RecordBatch]:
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
                block_size=BLOCK_BYTES,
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
    if len(names) < _TELLING_NAMES and all(map(NUMBER.fullmatch, names)):
        return None
    same = np.ones(len(batch), bool)
    for name, cells in zip(batch.schema.names, batch.columns, strict=True):
        if name in names:
            found = pc.match_substring_regex(cells, f"^[ \ufeff]*{re.escape(name)} *$")
            same &= to_numpy(found.cast(pa.uint8())) > 0
            if not same.any():
                return None
    return int(same.argmax())


def _column(cells: pa.Array, name: str, head: Heading, verbatim: bool) -> Column:
    if name in head.vectors:
        return objects([text.strip() or None for text in cells.to_pylist()])
    if not verbatim and (numbers := _numbers(cells)) is not None:
        return numbers
    cells = pc.utf8_trim_whitespace(cells)
    if head.delimiter != ",":
        cells = pc.replace_substring_regex(cells, _DECIMAL_COMMA, r"\1.\2")
    if not verbatim:
        signed = pc.replace_substring(cells, "−", "-")  # As Nordic locales write a minus.
        numbers = _numbers(pc.replace_substring_regex(signed, MISSING.pattern, "nan"))
        if numbers is not None:
            return numbers
    texts = cells.to_pylist()
    is_numeric = head.is_numeric(name)
    return objects([_among_numbers(text) if is_numeric else text or None for text in texts])


def _among_numbers(text: str) -> str | None:
    """Here "NA" is no name, and "1.0e+00" is 1. Other spellings, such as "007", are names."""
    if MISSING.match(text):
        return None
    return label_text(float(text)) if _EXPONENT.fullmatch(text) else text


def _numbers(cells: pa.Array) -> Column | None:
    try:
        return to_numpy(cells.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None
