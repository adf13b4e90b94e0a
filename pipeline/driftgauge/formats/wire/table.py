"""The values of one batch of messages, gathered in columns and then sorted into each model's events."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from driftgauge.arrays import Float32, Ints, Texts
from driftgauge.events import Batch, Events, Reject
from driftgauge.formats.wire import values
from driftgauge.formats.wire.cursor import split
from driftgauge.formats.wire.fields import Role
from driftgauge.formats.wire.values import Refusal

_NO_TIME = -1


class Table:
    """Row i belongs to message i. Every row gets either a vector or a refusal."""

    def __init__(self, size: int) -> None:
        self._raw = {role: np.full(size, None) for role in ("model", "label", "id")}
        self._times = np.full(size, _NO_TIME)
        self._vectors: dict[int, list[tuple[Ints, Float32]]] = defaultdict(list)
        self._refusals: dict[int, Refusal] = {}

    def refuse(self, row: int, refusal: Refusal) -> None:
        # A traceback would keep the whole batch alive until the next garbage collection.
        self._refusals.setdefault(row, refusal.with_traceback(None))

    def put_vectors(self, rows: Ints, matrix: Float32) -> None:
        self._vectors[matrix.shape[1]].append((rows, matrix))

    def put_column(self, role: Role, rows: Ints, column: np.ndarray[Any, Any], unit: int | None) -> None:
        if role != "time":
            self._raw[role][rows] = column
            return
        if column.dtype == np.int64 and len(column):
            # All rules for a number are monotonic, so the two ends can answer for a column.
            least, most = int(column.min()), int(column.max())
            shared = unit or values.time_unit(most)
            fits = least >= 0 and most * shared // 10**6 <= values.LAST_TIME
            if fits and shared == (unit or values.time_unit(least)):
                self._times[rows] = (
                    column * (shared // 10**6) if shared > 10**6 else column // (10**6 // shared)
                )
                return
        for row, value in zip(rows.tolist(), column.tolist(), strict=True):
            self._put_time(row, value, unit)

    def put_event(self, row: int, picked: Mapping[Role, object], unit: int | None) -> None:
        for role, value in picked.items():
            if role == "embedding":
                continue
            if isinstance(value, list | dict):
                self.refuse(row, Refusal(f"the {role} is not a single value: check --{role}-field"))
            elif role == "time":
                self._put_time(row, value, unit)
            else:
                self._raw[role][row] = value
        self.put_vectors(np.array([row]), values.vector(picked.get("embedding")))

    def put_model(self, rows: Ints, model: str) -> None:
        self._raw["model"][rows] = model

    def _put_time(self, row: int, value: object, unit: int | None) -> None:
        try:
            if value is not None:
                self._times[row] = values.milliseconds(value, unit)
        except Refusal as refusal:
            self.refuse(row, refusal)

    def batch(self, offsets: Ints, partition: int, record_time: Callable[[int], int]) -> Batch:
        models = self._convert("model", values.model_text)
        labels = self._convert("label", values.checked_label)
        ids = self._ids()
        timeless = np.flatnonzero(self._times == _NO_TIME)
        if len(timeless):
            times = np.fromiter(map(record_time, timeless.tolist()), np.int64, len(timeless))
            self.put_column("time", timeless, times.clip(0), 10**6)

        numbers = {model: number for number, model in enumerate(dict.fromkeys(models.tolist()))}
        codes = np.fromiter(map(numbers.__getitem__, models.tolist()), np.int64, len(models))
        codes[list(self._refusals)] = -1
        groups = []
        for pieces in self._vectors.values():
            rows, matrix = _in_order(pieces)
            for code, which in split(codes[rows]):
                if code >= 0:
                    own = rows[which]
                    events = Events(
                        matrix[which], labels[own], offsets[own], self._times[own], ids[own], partition
                    )
                    groups.append((models[own[0]], events))
        groups.sort(key=lambda group: group[1].offsets[0])
        rejects = [
            Reject(int(offsets[row]), refusal.reason, str(refusal), models[row])
            for row, refusal in sorted(self._refusals.items())
        ]
        return Batch(partition, groups, rejects)

    def _convert(self, role: Role, convert: Callable[[object], str | None]) -> Texts:
        raw = self._raw[role].tolist()
        try:
            return np.fromiter(map(convert, raw), object, len(raw))
        except Refusal:
            texts = np.full(len(raw), None)
        for row, value in enumerate(raw):
            try:
                texts[row] = convert(value)
            except Refusal as refusal:
                self.refuse(row, refusal)
        return texts

    def _ids(self) -> Texts:
        """Ids are all different, so no cache helps. Short UTF-8, the usual case, needs no more checks."""
        raw = self._raw["id"].tolist()
        try:
            texts = [None if value is None else value.decode() for value in raw]
            if max(map(len, filter(None, texts)), default=0) <= values.MAX_ID_LENGTH:
                return np.fromiter(texts, object, len(texts))
        except (AttributeError, UnicodeDecodeError):
            pass
        return self._convert("id", values.id_text)


def _in_order(pieces: list[tuple[Ints, Float32]]) -> tuple[Ints, Float32]:
    if len(pieces) == 1:
        return pieces[0]
    rows = np.sort(np.concatenate([own for own, _ in pieces]))
    matrix = np.empty((len(rows), pieces[0][1].shape[1]), np.float32)
    for own, piece in pieces:
        matrix[np.searchsorted(rows, own)] = piece
    return rows, matrix
