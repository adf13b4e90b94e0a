"""Embeddings in the files and arrays that people have.

Each format's module opens a file as a `Table`. `layout` decides what its columns mean,
and `vectors` and `cells` convert them.
"""

from driftgauge.formats.files.arrays import events_from_arrays
from driftgauge.formats.files.layout import Columns
from driftgauge.formats.files.opening import open_table, read_table
from driftgauge.formats.files.reading import count_rows, read_events

__all__ = ["Columns", "count_rows", "events_from_arrays", "open_table", "read_events", "read_table"]
