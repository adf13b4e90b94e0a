"""The values of one batch of messages, gathered in columns and then sorted into each model's events."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from driftgauge.arrays import Float32, Ints, Texts
from driftgauge.events import Batch, Events, Reason, Reject
from driftgauge.formats.wire import values
from driftgauge.formats.wire.cursor import Column, stretches
from driftgauge.formats.wire.fields import Role
from driftgauge.formats.wire.times import MILLISECOND, milliseconds, whole_milliseconds
from driftgauge.formats.wire.values import Refusal
from driftgauge.limits import MAX_ID_LENGTH

_NO_TIME = -1
_REFUSED = -1


class Table:
    """Row i belongs to message i. Every row gets a vector or a refusal, and the first refusal stands."""

    def __init__(self, size: int) -> None:
        self._raw = {role: np.empty(size, object) for role in ("model", "label", "id")}
        self._times = np.full(size, _NO_TIME)
        self._vectors: dict[int, list[tuple[Ints, Float32]]] = defaultdict(list)
        self._refusals: dict[int, tuple[Reason, str]] = {}

    def refuse(self, rows: Ints | list[int], refusal: Refusal) -> None:
        for row in rows:
            self._refusals.setdefault(int(row), (refusal.reason, str(refusal)))

    def put_vectors(self, rows: Ints, matrix: Float32) -> None:
        if len(rows):
            self._vectors[matrix.shape[1]].append((rows, matrix))

    def put_column(self, role: Role, rows: Ints, column: Column, unit: int | None) -> None:
        if role == "time" and (times := whole_milliseconds(column, unit)) is not None:
            self._times[rows] = times
        elif role != "time" and column.dtype.kind in "Oi":
            self._raw[role][rows] = column
        else:
            for row, value in zip(rows.tolist(), column.tolist(), strict=True):
                self._put(role, row, value, unit)

    def put_event(self, row: int, picked: Mapping[Role, object], unit: int | None) -> None:
        for role, value in picked.items():
            self._put(role, row, value, unit)

    def put_model(self, rows: Ints, model: str) -> None:
        self._raw["model"][rows] = model

    def _put(self, role: Role, row: int, value: object, unit: int | None) -> None:
        try:
            if role == "embedding":
                self.put_vectors(np.array([row]), values.vector(value))
            elif isinstance(value, list | dict):
                raise Refusal(f"the {role} is not a single value: check --{role}-field")
            elif values.is_missing(value):
                return
            elif role == "time":
                self._times[row] = milliseconds(value, unit)
            else:  # As keys of a dict, True, 1 and 1.0 would be one value.
                self._raw[role][row] = value if isinstance(value, bytes) else str(value)
        except Refusal as refusal:
            self.refuse([row], refusal)

    def batch(self, offsets: Ints, partition: int, record_time: Callable[[int], int]) -> Batch:
        models, codes = self._distinct("model", values.model_text)
        labels = np.take(*self._distinct("label", values.checked_label))
        ids = self._ids()
        if timeless := [
            row for row in np.flatnonzero(self._times == _NO_TIME).tolist() if row not in self._refusals
        ]:
            times = np.fromiter(map(record_time, timeless), np.int64, len(timeless))
            self.put_column("time", np.array(timeless), times.clip(0), MILLISECOND)

        rejects = [
            Reject(int(offsets[row]), reason, detail, models[codes[row]])
            for row, (reason, detail) in sorted(self._refusals.items())
        ]
        codes[list(self._refusals)] = _REFUSED
        groups = []
        for rows, matrix in self._by_model(codes):
            events = Events(matrix, labels[rows], offsets[rows], self._times[rows], ids[rows], partition)
            groups += [
                (models[code], events[own]) for code, own in stretches(codes[rows]) if code != _REFUSED
            ]
        groups.sort(key=lambda group: group[1].offsets[0])
        return Batch(partition, groups, rejects)

    def _by_model(self, codes: Ints) -> Iterator[tuple[Ints, Float32]]:
        """Each dimension's rows and vectors, ordered by model and then by row."""
        for pieces in self._vectors.values():
            rows = np.concatenate([own for own, _ in pieces])
            matrix = np.concatenate([piece for _, piece in pieces]) if len(pieces) > 1 else pieces[0][1]
            keys = codes[rows] * len(codes) + rows
            order = slice(None) if (keys[1:] > keys[:-1]).all() else np.argsort(keys)
            yield rows[order], matrix[order]

    def _distinct(self, role: Role, convert: Callable[[object], str | None]) -> tuple[Texts, Ints]:
        """A column's distinct texts, and each row's index into them. A refused value becomes None."""
        raw = self._raw[role].tolist()
        texts: dict[str | None, int] = {}
        index, refused = {}, {}
        for value in set(raw):
            try:
                text = convert(value)
            except Refusal as refusal:
                text, refused[value] = None, refusal.bare()
            index[value] = texts.setdefault(text, len(texts))
        for row, value in enumerate(raw if refused else ()):
            if value in refused:
                self.refuse([row], refused[value])
        codes = (
            np.fromiter(map(index.__getitem__, raw), np.int64, len(raw))
            if len(texts) > 1
            else np.zeros(len(raw), np.int64)
        )
        return np.fromiter(texts, object, len(texts)), codes

    def _ids(self) -> Texts:
        """Ids are all different. Short UTF-8, the usual case, needs no more checks."""
        raw = self._raw["id"].tolist()
        try:
            texts = [None if value is None else value.decode() for value in raw]
            if max(map(len, filter(None, texts)), default=0) <= MAX_ID_LENGTH:
                return np.fromiter(texts, object, len(texts))
        except (AttributeError, UnicodeDecodeError):
            pass
        ids: Texts = np.take(*self._distinct("id", values.id_text))
        return ids
