"""Which columns hold the embedding, the label, the time, the id and the model."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache

from driftgauge.errors import DriftgaugeError
from driftgauge.formats.files.table import Table, listed


@dataclass(frozen=True)
class Columns:
    """Names of a file's columns. None looks for the usual names, and "" does without the column."""

    embedding: str | None = None
    """A column of vectors, or one column per dimension as "dim_*", "a,b,c" or "first:last"."""
    label: str | None = None
    time: str | None = None
    id: str | None = None
    model: str | None = None
    """Name it to read one model's rows from a file that has several."""
    encoding: str = "utf-8"
    """Of CSV, TSV and JSON Lines."""


@dataclass(frozen=True)
class Layout:
    """`Columns`, as found in one table."""

    embedding: list[str]
    label: str | None
    time: str | None
    id: str | None
    model: str | None
    is_sure: bool
    """Whether names alone show that every value of `embedding` is a dimension."""

    @property
    def names(self) -> list[str]:
        names = [*self.embedding, self.label, self.time, self.id, self.model]
        return list(dict.fromkeys(name for name in names if name is not None))


# The best first. Beside a prediction, a column "label" is the ground truth, which the method must not see.
USUAL_NAMES = {
    "embedding": ("embedding", "embeddings", "vector", "vectors", "emb", "E"),
    "label": (
        "predicted_label", "predicted_labels", "predicted_class", "Y_predicted", "y_pred", "predicted",
        "prediction", "predictions", "pred", "label", "labels", "class",
    ),
    "time": ("timestamp", "timestamps", "timestamp_ms", "event_time", "time", "times", "ts", "datetime"),
    "id": ("id", "ids", "event_id"),
    "model": ("model",),
}  # fmt: skip

_NUMBERED = re.compile(r"(?!Unnamed: )(.*?)([0-9]{1,9})\]?")


def find_layout(table: Table, columns: Columns) -> Layout:
    roles = {role: _column(table, role, getattr(columns, role)) for role in ("label", "time", "id", "model")}
    free = [name for name in table.names if name not in roles.values()]
    embedding = _chosen(columns.embedding, table, free) if columns.embedding else _obvious(table, free)
    # In HDF5, "test/Y_predicted" goes with "test/E".
    if group := embedding[0][: embedding[0].rfind("/") + 1]:
        siblings = [name.removeprefix(group) for name in table.names if name.startswith(group)]
        for role in roles:
            if getattr(columns, role) is None and (name := usual(siblings, role)):
                roles[role] = group + name
    is_sure = "*" not in columns.embedding if columns.embedding else bool(usual(embedding, "embedding"))
    return Layout(embedding, **roles, is_sure=is_sure)


@lru_cache(maxsize=2**15)
def _key(name: str) -> str:
    return "".join(name.split()).replace("_", "").replace("-", "").casefold()


def _find(names: Sequence[str], wanted: str) -> str | None:
    key = _key(wanted)
    matches = [name for name in names if _key(name) == key]
    if len(matches) > 1:
        raise DriftgaugeError(f"The columns {listed(matches)} could each be '{wanted}'. Rename all but one.")
    return matches[0] if matches else None


def usual(names: Sequence[str], role: str) -> str | None:
    keys = set(map(_key, names))
    return next((_find(names, name) for name in USUAL_NAMES[role] if _key(name) in keys), None)


def _column(table: Table, role: str, wanted: str | None) -> str | None:
    if wanted is None:
        return usual(table.names, role)
    return _required(table, role, wanted) if wanted else None


def _required(table: Table, role: str, wanted: str) -> str:
    name = wanted if wanted in table.names else _find(table.names, wanted)
    if name is None:
        raise DriftgaugeError(
            f"There is no column '{wanted}'. Set --{role}-column to one of {listed(table.names)}."
        )
    return name


def _chosen(wanted: str, table: Table, free: list[str]) -> list[str]:
    if wanted in table.names:
        return [wanted]
    if matches := [name for name in free if fnmatchcase(name.casefold(), wanted.casefold())]:
        return matches
    if ":" in wanted:
        first, last = (table.names.index(_required(table, "embedding", end)) for end in wanted.split(":", 1))
        span = table.names[min(first, last) : max(first, last) + 1]
        return [name for name in span if name in free] or list(span)
    return [_required(table, "embedding", name) for name in wanted.split(",")]


def _obvious(table: Table, free: list[str]) -> list[str]:
    """Only a vector or a numbered run counts, so that no index, id or class passes for a dimension."""
    if name := usual(table.vectors, "embedding"):
        return [name]
    candidates = [[name] for name in table.vectors if name in free] + _numbered_runs(free, table.vectors)
    if len(candidates) == 1:
        return candidates[0]
    if candidates:
        choices = [run[0] if len(run) == 1 else f"{run[0]}:{run[-1]}" for run in candidates]
        raise DriftgaugeError(f"The embedding could be {listed(choices)}. Choose with --embedding-column.")
    if name := free[0] if len(free) == 1 else usual(free, "embedding"):
        return [name]
    raise DriftgaugeError(
        f"No column is plainly the embedding; there are {listed(table.names)}. Name it with "
        "--embedding-column: a column of vectors, or one column per dimension as 'dim_*' or 'first:last'."
    )


def _numbered_runs(names: Sequence[str], vectors: Sequence[str]) -> list[list[str]]:
    """Columns such as e0, e1, e2, in the order of their numbers."""
    families: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for name in names:
        if name not in vectors and (match := _NUMBERED.fullmatch(name.strip())):
            families[match[1].casefold()].append((int(match[2]), name))
    runs = []
    for family in map(sorted, families.values()):
        numbers = [number for number, _ in family]
        if len(family) > 1 and numbers in (list(range(len(family))), list(range(1, len(family) + 1))):
            runs.append([name for _, name in family])
    return runs
