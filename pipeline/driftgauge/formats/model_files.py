"""One model's files in a store: where each lies, what it holds, and how damage to it shows.

active/NAME-HASH.json                   the pointer; all lie in one folder, so one listing shows any change
models/NAME-HASH/active.json            a spare copy of the pointer
models/NAME-HASH/revisions/N.json       one revision's manifest; written last, and never replaced
models/NAME-HASH/data/CHECKSUM          a baseline or a calibration; revisions share them
"""

import hashlib
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Literal, TypeVar

import msgspec

from driftgauge.errors import DriftgaugeError
from driftgauge.formats.sealed import checksum, seal, unseal
from driftgauge.formats.storage import Storage
from driftgauge.windows.revision import RevisionId

T = TypeVar("T")
Checksum = Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{64}$")]

FORMAT = 1
_REMEDY = "Restore the file, roll back, or fit and calibrate again."
_POINTER_REMEDY = "Run `driftgauge models activate` or `driftgauge models retire` to write it anew."


class Unreadable(DriftgaugeError):
    """The store answers, but a file that should be there is missing or damaged."""


@dataclass(frozen=True, kw_only=True)
class RevisionInfo:
    """`calibration` and `window` are None for a revision that is only fitted."""

    format: Literal[1] = 1
    model: str
    revision: int
    created: datetime
    source: str
    dimension: int
    rows: int
    labels: int
    window: str | None
    baseline: Checksum
    calibration: Checksum | None

    @property
    def id(self) -> RevisionId:
        return RevisionId(self.revision, f"{self.baseline:.16}{self.calibration!s:.16}")


@dataclass(frozen=True)
class _Pointer:
    """`written` makes every pointer differ from the last, even in a store that is made anew."""

    model: str
    revisions: tuple[Annotated[int, msgspec.Meta(ge=1)], ...]
    written: datetime
    format: Literal[1] = 1


class ModelFiles:
    """A method that reads raises Unreadable for a damaged file, unless it says otherwise."""

    def __init__(self, storage: Storage, key: str) -> None:
        self._storage, self._folder = storage, f"models/{key}"
        self._pointers = f"active/{key}.json", f"{self._folder}/active.json"

    def activations(self) -> tuple[int, ...]:
        """The active revision, then those that were active before it."""
        main, spare = self._pointers
        # The spare is written last. If it is there, a second look must find the pointer.
        pointer = self._read_json(main, _Pointer, _POINTER_REMEDY)
        if pointer is None and self._storage.read(spare) is not None:
            pointer = self._read_json(main, _Pointer, _POINTER_REMEDY)
            if pointer is None:
                raise Unreadable(f"{self._storage.name}/{main} is missing. {_POINTER_REMEDY}")
        return pointer.revisions if pointer else ()

    def last_activations(self) -> tuple[int, ...]:
        """As `activations`, but from the spare copy if the pointer is damaged, and empty if both are."""
        pointer = self._any_pointer()
        return pointer.revisions if pointer else ()

    def point(self, model: str, revisions: tuple[int, ...]) -> None:
        pointer = _json(_Pointer(model, revisions, datetime.now(UTC)))
        for path in self._pointers:
            self._storage.write(path, pointer)

    def name(self) -> str | None:
        """The model's name, if any intact file still tells it."""
        if (pointer := self._any_pointer()) and pointer.revisions:
            return pointer.model
        for number in self.numbers():
            with suppress(Unreadable):
                if info := self._read_json(self._manifest(number), RevisionInfo):
                    return info.model
        return None

    def numbers(self) -> list[int]:
        stems = (name.removesuffix(".json") for name in self._storage.stamps(f"{self._folder}/revisions"))
        return sorted(int(stem) for stem in stems if stem.isdecimal())

    def manifest(self, model: str, revision: int) -> RevisionInfo:
        path = self._manifest(revision)
        if not (info := self._read_json(path, RevisionInfo, _REMEDY)):
            raise Unreadable(f"Model {model!r} has no revision {revision}. See `driftgauge models show`.")
        if (info.model, info.revision) != (model, revision):
            raise Unreadable(f"{self._storage.name}/{path} describes another revision. {_REMEDY}")
        return info

    def add_manifest(self, info: RevisionInfo) -> bool:
        """False if its number is taken."""
        return self._storage.add(self._manifest(info.revision), _json(info))

    def save_data(self, value: object) -> str:
        """Give the checksum that names the file."""
        sealed = seal(value, FORMAT)
        self._storage.write(f"{self._folder}/data/{checksum(sealed)}", sealed, large=True)
        return checksum(sealed)

    def data(self, info: RevisionInfo, name: str, kind: type[T]) -> T:
        value = self._read_sealed(f"{self._folder}/data/{name}", kind, name)
        if value is None:
            raise Unreadable(f"Revision {info.revision} of {info.model!r} lacks the file {name}. {_REMEDY}")
        return value

    def save_extra(self, name: str, value: object) -> None:
        self._storage.write(f"{self._folder}/{name}", seal(value, FORMAT), large=True)

    def extra(self, name: str, kind: type[T]) -> T | None:
        return self._read_sealed(f"{self._folder}/{name}", kind)

    def _manifest(self, revision: int) -> str:
        return f"{self._folder}/revisions/{revision}.json"

    def _any_pointer(self) -> _Pointer | None:
        for path in self._pointers:
            with suppress(Unreadable):
                if pointer := self._read_json(path, _Pointer):
                    return pointer
        return None

    def _read_sealed(self, path: str, kind: type[T], expected: str | None = None) -> T | None:
        sealed = self._storage.read(path, large=True)
        try:
            return None if sealed is None else unseal(sealed, kind, FORMAT, expected)
        except DriftgaugeError as error:
            raise Unreadable(f"Cannot read {self._storage.name}/{path}: {error}. {_REMEDY}") from error

    def _read_json(self, path: str, kind: type[T], remedy: str = "") -> T | None:
        data = self._storage.read(path)
        try:
            return None if data is None else msgspec.json.decode(data, type=kind)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise Unreadable(
                f"{self._storage.name}/{path} is damaged, or from a later release: {error}. {remedy}"
            ) from error


def key_of(model: str) -> str:
    """Readable, yet safe and distinct for any name on any file system."""
    digest = hashlib.sha256(model.encode(errors="surrogatepass")).hexdigest()[:16]
    return f"{re.sub(r'[^A-Za-z0-9_-]', '_', model)[:60]}-{digest}"


def stored_keys(storage: Storage) -> set[str]:
    """Those of all models that have any file."""
    names = [*storage.stamps("models"), *storage.stamps("active")]
    return {name.removesuffix(".json") for name in names if not name.startswith(".")}


def pointer_stamps(storage: Storage, models: Iterable[str]) -> dict[str, str | None]:
    stamps = storage.stamps("active")
    return {model: stamps.get(f"{key_of(model)}.json") for model in models}


def _json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value)) + b"\n"
