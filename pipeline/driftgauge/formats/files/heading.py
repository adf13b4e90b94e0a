"""What the first lines of a CSV or TSV file show: its delimiter, its header and its kinds of column."""

import csv
import re
from bisect import bisect
from dataclasses import dataclass
from itertools import accumulate, islice, pairwise, zip_longest
from pathlib import Path

import clevercsv

from driftgauge.errors import DriftgaugeError
from driftgauge.formats.files.text import MISSING, open_text

BLOCK_BYTES = 16 * 2**20
"""Rows are parsed in blocks of this size, so no cell is longer."""
NUMBER = re.compile(r"[-+]?[0-9]*[.,]?[0-9]+([eE][-+]?[0-9]+)?")

_SAMPLE_LINES = 20
_SAMPLE_CHARACTERS = 4_000
_VECTOR = re.compile(r"\s*(\[|\{|(array|tensor)\()\s*\[?\s*([-+.0-9]|np\.|nan)")
_WHOLE = re.compile(r"-?[0-9]{1,20}")
_VALUE = re.compile(r"\s*([-+]?[0-9]*[.,][0-9]|-[0-9]+$|[-+]?[0-9]+[eE][-+][0-9]+$)")
"""A number that is no column's name, as 0, 1 and 2 may be."""

# A vector in one cell can be longer than these libraries allow by default.
for _library in (csv, clevercsv):
    _library.field_size_limit(max(_library.field_size_limit(), BLOCK_BYTES))


@dataclass(frozen=True)
class Heading:
    delimiter: str
    names: list[str]
    lines: int
    """How many come before the first row."""
    vectors: list[str]
    samples: dict[str, tuple[str, ...]]
    """Each column's first cells."""

    def is_numeric(self, name: str) -> bool:
        """Whether it begins with numbers. Asking the first lines keeps a cell's meaning independent of its chunk."""
        filled = [cell for cell in self.samples.get(name, ()) if not MISSING.match(cell)]
        return bool(filled) and all(map(NUMBER.fullmatch, filled))


def read_heading(path: Path, encoding: str) -> Heading:
    with open_text(path, encoding) as stream:
        lines = list(islice(stream, _SAMPLE_LINES))
    if not any(map(str.strip, lines)) and len(lines) < _SAMPLE_LINES:
        return Heading(",", [], len(lines), [], {})
    delimiter = _delimiter(lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows = [([cell.strip() for cell in row], reader.line_num) for row in reader]

    # A title fills at most half as many cells as the table below it. A header may leave its index unnamed.
    filled = [sum(map(bool, cells[1:])) + any(cells) for cells, _ in rows]
    top = next((index for index, count in enumerate(filled) if 2 * count > max(filled)), None)
    if top is None:
        raise DriftgaugeError(f"The first {_SAMPLE_LINES} lines hold no table. Export it again.")
    cells, end = rows[top]
    if _holds_values(cells, [row for row, _ in rows[top + 1 :]]):
        end = rows[top - 1][1] if top else 0
        # What follows a trailing separator is no dimension.
        width = max(at + 1 for row, _ in rows for at, cell in enumerate(row) if cell)
        cells = [f"column{at + 1}" if at < width else "" for at in range(len(cells))]
    else:
        cells[0] = cells[0].removeprefix("#").strip()  # As np.savetxt writes a header.
    names = [cell or f"Unnamed: {number}" for number, cell in enumerate(cells)]
    body = [row for row, line in rows if line > end and any(row)]
    samples = dict(zip(names, zip_longest(*body, fillvalue=""), strict=False))
    vectors = [name for name, column in samples.items() if any(map(_VECTOR.match, column))]
    return Heading(delimiter, names, end, vectors, samples)


def _holds_values(cells: list[str], below: list[list[str]]) -> bool:
    """Whether the first row is an event, not a header."""
    if any(_VALUE.match(cell) or _VECTOR.match(cell) for cell in cells):
        return True
    columns = [
        (top, [cell for cell in column if not MISSING.match(cell)])
        for top, column in zip(cells, zip_longest(*below, fillvalue=""), strict=False)
    ]
    if any(_is_name(top, column) for top, column in columns):
        return False
    # Quantised embeddings are whole numbers, and so are the names that pandas gives to columns.
    numbers = [int(cell) for cell in cells if _WHOLE.fullmatch(cell)]
    beneath = (cell for top, column in columns if _WHOLE.fullmatch(top) for cell in column)
    if _counts(numbers) or not all(map(_WHOLE.fullmatch, beneath)):
        return False
    if numbers == sorted(set(numbers)):
        raise DriftgaugeError(
            "The first row could be a header or an embedding. Begin the file with names, such as e0,e1,e2."
        )
    return True


def _is_name(top: str, column: list[str]) -> bool:
    """A word above numbers."""
    word = top.isidentifier() and not MISSING.match(top) and top.lower() not in ("inf", "infinity")
    return word and bool(column) and all(NUMBER.fullmatch(cell) or _VECTOR.match(cell) for cell in column)


def _counts(numbers: list[int]) -> bool:
    """Most go up by one, or all go down by one. A frame may have lost columns, or been joined to another."""
    steps = [after - before for before, after in pairwise(numbers)]
    return 3 * steps.count(1) >= 2 * len(steps) or set(steps) == {-1}


def _delimiter(lines: list[str]) -> str:
    # Finding the delimiter takes time for every cell, and two wide rows say enough.
    sample = "".join(lines[: bisect(list(accumulate(map(len, lines))), _SAMPLE_CHARACTERS) + 2])
    dialect = clevercsv.Sniffer().sniff(sample.replace("\0", ""), delimiters=[",", ";", "\t", "|"])
    if dialect is None:
        raise DriftgaugeError(
            "The separator is unclear. Save the file with commas, and quote cells that hold one."
        )
    return str(dialect.delimiter or "\t")
