"""`Events` from a file."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from driftgauge.arrays import Float32, Ints
from driftgauge.errors import DriftgaugeError
from driftgauge.events import Events, label_text
from driftgauge.formats.files.cells import to_events, to_labels
from driftgauge.formats.files.layout import Columns, Layout, find_layout
from driftgauge.formats.files.opening import holds_text, naming, open_table
from driftgauge.formats.files.table import Chunk, Table, listed
from driftgauge.formats.files.vectors import stray_column, to_matrix

_SCORE = re.compile(r"-?[0-9]+\.[0-9]{3,}(e-[0-9]+)?")


def read_events(path: str | Path, columns: Columns, model: str | None = None) -> Iterator[Events]:
    """Yield a file's rows in chunks of some megabytes. Offsets are row numbers, from 0.

    Nothing is screened: an empty or NaN value stays NaN. With `columns.model`, only `model`'s rows are kept.
    """
    with naming(path):
        yield from _events(open_table(path, columns.encoding), columns, model)


def count_rows(path: str | Path, columns: Columns) -> int | None:
    """None where only reading the whole file would tell."""
    return None if columns.model or holds_text(path) else open_table(path, columns.encoding).rows


def _events(table: Table, columns: Columns, model: str | None) -> Iterator[Events]:
    layout = find_layout(table, columns)
    dimension = None
    for chunk, offsets in _rows_of(table, layout, model if columns.model else None):
        matrix = to_matrix({name: chunk[name] for name in layout.embedding}, offsets, dimension)
        dimension = matrix.shape[1]
        if not layout.is_sure:
            _require_only_dimensions(layout, matrix)
        labels, times, ids = (
            chunk[name] if name else None for name in (layout.label, layout.time, layout.id)
        )
        events = to_events(matrix, offsets, labels, times, ids)
        if columns.label is None:
            _require_classes(layout, events)
        yield events
    if dimension is None:
        raise DriftgaugeError("There are no rows. Export it again.")


def _rows_of(table: Table, layout: Layout, model: str | None) -> Iterator[tuple[Chunk, Ints]]:
    """One model's rows with their numbers. Without `model`, the file must hold only one."""
    first = 0
    models: set[str] = set()
    for chunk in table.chunks(layout.names, verbatim=set(layout.names) - set(layout.embedding)):
        offsets = np.arange(first, first + len(chunk[layout.embedding[0]]))
        first += len(offsets)
        if layout.model:
            names = to_labels(chunk[layout.model], "model")
            models.update(filter(None, names))
            if model is not None:
                own = names == label_text(model)
                chunk, offsets = {name: column[own] for name, column in chunk.items()}, offsets[own]
            elif len(models) > 1:
                raise DriftgaugeError(
                    f"The rows are of several models, {listed(sorted(models))}. Pass --model-column "
                    f"{layout.model!r} to read those of --model, or --model-column '' to read all as one."
                )
        if len(offsets):
            yield chunk, offsets
    if model is not None and label_text(model) not in models:
        raise DriftgaugeError(
            f"No row is of the model {model!r}. Set --model to one of {listed(sorted(models))}."
        )


def _require_only_dimensions(layout: Layout, matrix: Float32) -> None:
    if (index := stray_column(matrix)) is None:
        return
    names = layout.embedding
    if len(names) == 1:
        what, remedy = (
            f"Column {index} of {names[0]!r}",
            f"Save the array without it, or confirm it with --embedding-column {names[0]!r}",
        )
    else:
        rest = names[index + 1 :] if 2 * index < len(names) else names[:index]
        what, remedy = (
            f"The column {names[index]!r}",
            f"Leave it out with --embedding-column {rest[0] + ':' + rest[-1]!r}, "
            f"or confirm it with {names[0] + ':' + names[-1]!r}",
        )
    raise DriftgaugeError(f"{what} holds whole numbers, like an index, id, time or class. {remedy}.")


def _require_classes(layout: Layout, events: Events) -> None:
    if score := next(filter(_SCORE.fullmatch, filter(None, set(events.labels))), None):
        raise DriftgaugeError(
            f"The column {layout.label!r} holds scores such as {score}, not classes. "
            "Name the predicted class with --label-column, or pass --label-column '' for none."
        )
