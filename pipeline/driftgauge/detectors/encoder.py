"""From a user's array or table to a detector's rows: encode, scale, then reduce."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self, get_args

import numpy as np

from driftgauge.arrays import Float32, Float64
from driftgauge.detectors import tables
from driftgauge.errors import DriftgaugeError
from driftgauge.limits import MAX_DIMENSION, MAX_NORM

Scaling = Literal["standard", "minmax", "none"]


@dataclass(frozen=True, kw_only=True)
class Preparation:
    """How to make features. Columns of text are categorical; `categorical` adds columns of numbers.

    The target and the ignored columns are never features. Tables are standardised unless `scaling` says
    otherwise, and arrays are left as they are. `components` keeps that many principal components.
    """

    ignore: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    categories: tables.Categories = "one-hot"
    target: str | None = None
    scaling: Scaling | None = None
    components: int | None = None

    def __post_init__(self) -> None:
        one_of("categories", self.categories, get_args(tables.Categories))
        one_of("scaling", self.scaling or "none", get_args(Scaling))
        if self.categories == "target" and not self.target:
            raise DriftgaugeError("Target encoding needs the column of outcomes. Name it with --target.")
        if self.components is not None and self.components < 1:
            raise DriftgaugeError("components must be at least 1.")


@dataclass(frozen=True)
class Encoder:
    """An encoder of arrays has no columns. `width` counts the features before any PCA."""

    numeric: tuple[tables.Numeric, ...]
    categorical: tuple[tables.Categorical, ...]
    width: int
    offset: Float64 | None = None
    scale: Float64 | None = None
    axes: Float64 | None = None

    @classmethod
    def fit(cls, data: Any, preparation: Preparation) -> Self:
        encoder = cls(*_fit_columns(data, preparation), width=0)
        rows = encoder._unscaled(data)
        encoder = replace(encoder, width=rows.shape[1])

        scaling = preparation.scaling or ("standard" if is_table(data) else "none")
        if scaling != "none":
            wide = rows.astype(np.float64)
            low, span = wide.min(axis=0), np.ptp(wide, axis=0)
            offset, scale = (low, span) if scaling == "minmax" else (wide.mean(axis=0), wide.std(axis=0))
            encoder = replace(encoder, offset=offset, scale=np.where(span > 0, scale, 1.0))
        if preparation.components:
            encoder = replace(encoder, axes=_principal_axes(encoder.encode(data), preparation.components))
        return encoder

    @property
    def columns(self) -> list[str]:
        return [column.name for column in self.numeric] + [column.name for column in self.categorical]

    def encode(self, data: Any) -> Float32:
        rows: Float32 | Float64 = self._unscaled(data)
        if rows.shape[1] != self.width:
            raise DriftgaugeError(
                f"These rows have {rows.shape[1]} features, and the reference {self.width}."
            )
        if self.offset is not None and self.scale is not None:
            rows = (rows - self.offset) / self.scale
        if self.axes is not None:
            rows = rows @ self.axes
        return rows.clip(-MAX_NORM, MAX_NORM).astype(np.float32, copy=False)

    def _unscaled(self, data: Any) -> Float32:
        if self.columns and is_table(data):
            columns: list[tables.Numeric | tables.Categorical] = [*self.numeric, *self.categorical]
            row_count(data)
            data = np.hstack([column.encode(tables.column(data, column.name)) for column in columns])
        elif self.categorical:
            raise DriftgaugeError(
                "The reference has categorical columns, so give a table with named columns."
            )
        return matrix(data)


def is_table(data: Any) -> bool:
    return hasattr(data, "keys")


def row_count(data: Any) -> int:
    lengths = {len(data[name]) for name in data} if is_table(data) else {len(matrix(data))}
    if len(lengths) != 1:
        raise DriftgaugeError("A table needs one or more columns, all of one length.")
    return lengths.pop()


def take(data: Any, rows: Any) -> Any:
    return {name: np.asarray(data[name])[rows] for name in data} if is_table(data) else matrix(data)[rows]


def matrix(data: Any) -> Float32:
    """Always float32, as events are. In two precisions, equal values would no longer tie."""
    try:
        with np.errstate(over="ignore"):
            rows = np.asarray(data, np.float32)
    except (TypeError, ValueError) as error:
        raise DriftgaugeError(f"Give the rows as an (n, d) array of numbers: {error}") from error
    if rows.ndim != 2 or not 0 < rows.shape[1] <= MAX_DIMENSION:
        raise DriftgaugeError(f"Give the rows as (n, d), with d from 1 to {MAX_DIMENSION}, not {rows.shape}.")
    if len(rows) and not -MAX_NORM <= rows.min() <= rows.max() <= MAX_NORM:
        raise DriftgaugeError(f"The rows hold NaN, infinity or a value past {MAX_NORM:.0e}. Drop or mend it.")
    return rows


def one_of(setting: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise DriftgaugeError(f"{setting} must be one of {', '.join(choices)}, not {value!r}.")


def _fit_columns(
    data: Any, preparation: Preparation
) -> tuple[tuple[tables.Numeric, ...], tuple[tables.Categorical, ...]]:
    left_out = [*preparation.ignore, *([preparation.target] if preparation.target else [])]
    named = [*left_out, *preparation.categorical]
    if not is_table(data):
        if named:
            raise DriftgaugeError(
                f"Only a table has a column {named[0]!r}. Give --table, or a dict of columns."
            )
        return (), ()
    for name in named:
        if name not in data:
            tables.column(data, name)
    numeric, categorical = [], []
    for name in (name for name in data if name not in left_out):
        if name not in preparation.categorical and tables.looks_numeric(tables.column(data, name)):
            numeric.append(tables.fit_numeric(data, name))
        else:
            categorical.append(tables.fit_categorical(data, name, preparation.categories, preparation.target))
    if not (numeric or categorical):
        raise DriftgaugeError("No column is left as a feature. Ignore fewer of them.")
    return tuple(numeric), tuple(categorical)


def _principal_axes(rows: Float32, components: int) -> Float64:
    from sklearn.decomposition import PCA

    pca = PCA(min(components, *rows.shape), svd_solver="covariance_eigh")
    with np.errstate(invalid="ignore"):  # Constant rows have no share of variance to report.
        pca.fit(rows - rows.mean(axis=0, dtype=np.float64))
    # Past the rank, an axis holds only rounding errors, which a rank test would take for a feature.
    rank = np.count_nonzero(pca.explained_variance_ > 1e-12 * pca.explained_variance_[0])
    return np.asarray(pca.components_[: max(rank, 1)].T)
