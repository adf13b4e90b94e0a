"""A partition's state as messages of a compacted topic."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from driftgauge.formats.avro import codec
from driftgauge.formats.packing import pack, unpack
from driftgauge.windows.state import PART_TYPES, PartName, State

PIECE_BYTES = 500_000
"""Well under a broker's default limit of 1 MB a message."""


@dataclass(frozen=True)
class CheckpointKey:
    topic: str
    model: str | None
    kind: str
    window: int
    chunk: int
    piece: int


@dataclass(frozen=True)
class CheckpointPiece:
    format: Literal[1]
    data: bytes


class Checkpoint:
    """What the topic holds for one partition of `topic`, so that only changes are written."""

    def __init__(self, topic: str, messages: Mapping[bytes, tuple[bytes, float]]) -> None:
        """`messages` maps each live key to its value and to the time when it was written."""
        self._topic = topic
        self._parts: dict[str | None, dict[PartName, Any]] = defaultdict(dict)
        self._pieces: dict[tuple[str | None, PartName], int] = {}
        self.written: dict[tuple[str | None, str], float] = {}
        """When each model's kinds of part were written, as of the restore."""
        found: dict[tuple[str | None, PartName], dict[int, bytes]] = defaultdict(dict)
        for raw_key, (value, written) in messages.items():
            key = codec("checkpoint-key").decode(raw_key, CheckpointKey)
            if key.topic == topic:
                piece = codec("checkpoint").decode(value, CheckpointPiece)
                found[key.model, PartName(key.kind, key.window, key.chunk)][key.piece] = piece.data
                self.written[key.model, key.kind] = written
        for (model, name), pieces in found.items():
            data = b"".join(piece for _, piece in sorted(pieces.items()))
            self._parts[model][name] = unpack(data, PART_TYPES[name.kind])
            self._pieces[model, name] = len(pieces)

    @property
    def state(self) -> State:
        return self._parts

    def update(self, changes: State) -> Iterator[tuple[bytes, bytes | None]]:
        """The keys and values that bring the topic up to date. None deletes a key."""
        for model, parts in changes.items():
            before = self._parts.pop(model, {})
            for name in before.keys() | parts.keys():
                if parts.get(name) is not before.get(name):
                    yield from self._write(model, name, parts.get(name))
            if parts:
                self._parts[model] = dict(parts)

    def _write(self, model: str | None, name: PartName, part: object) -> Iterator[tuple[bytes, bytes | None]]:
        data = b"" if part is None else pack(part)
        pieces = [data[start : start + PIECE_BYTES] for start in range(0, len(data), PIECE_BYTES)]
        for number in range(max(len(pieces), self._pieces.pop((model, name), 0))):
            key = codec("checkpoint-key").encode(CheckpointKey(self._topic, model, *name, number))
            live = number < len(pieces)
            yield key, codec("checkpoint").encode(CheckpointPiece(1, pieces[number])) if live else None
        if pieces:
            self._pieces[model, name] = len(pieces)
