"""Tables as numbers. How each column is encoded is learnt from the reference alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias
from unicodedata import normalize

import numpy as np

from driftgauge.arrays import Float64
from driftgauge.errors import DriftgaugeError
from driftgauge.events import label_column, label_text

Table: TypeAlias = Mapping[str, Any]
"""Columns by name, such as a dict of arrays or a pandas DataFrame."""
Categories = Literal["one-hot", "ordinal", "target"]

MAX_ONE_HOT = 1_000
_TRUTH = {"false": "0", "true": "1"}


@dataclass(frozen=True)
class Numeric:
    """An empty cell counts as the reference's median, so a feed that goes blank still shows as drift."""

    name: str
    median: float

    def encode(self, cells: Any) -> Float64:
        values = _numbers(self.name, cells)
        return np.where(np.isnan(values), self.median, values)[:, None]


@dataclass(frozen=True)
class Categorical:
    """`codes` has a row for each category, and a last one for any other. An empty cell is the category ''."""

    name: str
    categories: tuple[str, ...]
    codes: Float64

    def encode(self, cells: Any) -> Float64:
        index = {category: row for row, category in enumerate(self.categories)}
        return self.codes[[index.get(text, -1) for text in _texts(cells)]]


def column(table: Table, name: str) -> np.ndarray[Any, Any]:
    if name not in table:
        raise DriftgaugeError(f"The table has no column {name!r}. It has: {', '.join(map(str, table))}.")
    cells = np.asarray(table[name])
    if cells.ndim != 1:
        raise DriftgaugeError(f"Column {name!r} must have one value a row. Leave it out with --ignore.")
    return cells


def fit_numeric(table: Table, name: str) -> Numeric:
    values = _numbers(name, column(table, name))
    known = values[~np.isnan(values)]
    return Numeric(name, float(np.median(known)) if len(known) else 0.0)


def fit_categorical(table: Table, name: str, kind: Categories, target: str | None) -> Categorical:
    categories, rows = np.unique(np.array(_texts(column(table, name)), dtype=object), return_inverse=True)
    count = len(categories)
    codes: Float64
    if kind == "one-hot":
        if count > MAX_ONE_HOT:
            raise DriftgaugeError(
                f"Column {name!r} has {count:,} different values, and one-hot takes {MAX_ONE_HOT:,}. "
                "Leave it out with --ignore, or choose other --categories."
            )
        codes = np.eye(count + 1, count)
    elif kind == "target" and target:
        outcomes = _outcomes(table, target)
        codes = np.append(np.bincount(rows, outcomes) / np.bincount(rows), outcomes.mean())[:, None]
    else:
        codes = np.arange(count + 1.0)[:, None]
    return Categorical(name, tuple(categories), codes)


def looks_numeric(cells: np.ndarray[Any, Any]) -> bool:
    """Mostly numbers. A stray word in such a column is a fault to report, not a reason to make categories."""
    if cells.dtype.kind in "biufM":
        return True
    filled = [text for text in _texts(cells) if text]
    numbers = {text for text in set(filled) if _is_number(text)}
    return 2 * sum(text in numbers for text in filled) >= len(filled)


def ascending(table: Table, name: str) -> bool:
    values = _numbers(name, column(table, name))
    return bool(values[-1] > values[0] and (np.diff(values) >= 0).all())


def _outcomes(table: Table, target: str) -> Float64:
    cells = column(table, target)
    if looks_numeric(cells):
        return fit_numeric(table, target).encode(cells)[:, 0]
    classes, outcomes = np.unique(_texts(cells), return_inverse=True)
    if len(classes) > 2:
        raise DriftgaugeError(f"The target {target!r} must hold numbers or two classes, not {len(classes)}.")
    return outcomes.astype(np.float64)


def _texts(cells: Any) -> list[str]:
    texts = [(text or "").strip() for text in label_column(cells)]
    spelling = {text: _spelt(text) for text in set(texts)}
    return [spelling[text] for text in texts]


def _spelt(text: str) -> str:
    """One spelling for "01", 1.0 and "TRUE", since a reader gives any of them, by the format and the column."""
    text = _TRUTH.get(text.lower(), text)
    return (label_text(float(text)) or "") if _is_number(text) else normalize("NFKC", text)


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def _numbers(name: str, cells: np.ndarray[Any, Any]) -> Float64:
    if cells.dtype.kind == "M":
        return np.asarray((cells - np.datetime64(0, "s")) / np.timedelta64(1, "s"))
    if cells.dtype.kind in "biuf":
        values = cells.astype(np.float64)
    else:
        texts = _texts(cells)
        try:
            values = np.array([float(text or "nan") for text in texts])
        except ValueError:
            word = next(text for text in texts if text and not _is_number(text))
            raise DriftgaugeError(
                f"Column {name!r} holds numbers, but also {word!r}. Mend or empty that cell, "
                "or fit the reference with the column as --categorical."
            ) from None
    if np.isinf(values).any():
        raise DriftgaugeError(f"Column {name!r} holds an infinite value. Mend or empty that cell.")
    return values
