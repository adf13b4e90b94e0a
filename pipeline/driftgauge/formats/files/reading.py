"""`Events` from files and arrays."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from driftgauge.events import Events, label_column
from driftgauge.formats.files.cells import to_matrix, to_times
from driftgauge.formats.files.layout import Columns, find_layout
from driftgauge.formats.files.opening import naming, open_table


def read_events(path: str | Path, columns: Columns, model: str | None = None) -> Iterator[Events]:
    table = open_table(path)
    with naming(path):
        layout = find_layout(table, columns)
        first = 0
        for chunk in table.chunks(layout.names):
            events = _events(
                first,
                chunk[layout.embedding[0]],
                *(chunk.get(n) for n in (layout.label, layout.time, layout.id)),
            )
            first += len(events)
            yield events


def count_rows(path: str | Path, columns: Columns) -> int | None:
    return open_table(path).rows


def events_from_arrays(embeddings: Any, labels: Any = None, times: Any = None, ids: Any = None) -> Events:
    return _events(0, *(None if v is None else np.asarray(v) for v in (embeddings, labels, times, ids)))


def _events(first: int, embeddings: Any, labels: Any, times: Any, ids: Any) -> Events:
    n = len(embeddings)
    return Events(
        to_matrix(embeddings, first),
        np.full(n, None, object) if labels is None else label_column(labels),
        np.arange(first, first + n),
        None if times is None else to_times(times),
        None if ids is None else label_column(ids),
    )
