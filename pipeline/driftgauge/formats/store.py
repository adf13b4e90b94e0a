"""The baseline store: immutable revisions of each model, and a pointer to the active one.

active/NAME-HASH.json                   the pointer; all lie in one folder, so one listing shows any change
models/NAME-HASH/active.json            a spare copy of the pointer
models/NAME-HASH/revisions/N.json       one revision's manifest; written last, and never replaced
models/NAME-HASH/data/CHECKSUM          a baseline or a calibration; revisions share them
"""

import hashlib
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Annotated, Literal, TypeVar

import msgspec

from driftgauge import defaults
from driftgauge.errors import DriftgaugeError
from driftgauge.formats.sealed import checksum, seal, unseal
from driftgauge.formats.storage import Storage
from driftgauge.limits import MAX_NAME_LENGTH
from driftgauge.method.baseline import Baseline
from driftgauge.method.calibrated import Calibration
from driftgauge.method.gauge import Gauge
from driftgauge.windows.window import Revision, RevisionId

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


class Store:
    """A folder, or any URL that fsspec can open. Every method raises Unavailable if it cannot answer."""

    def __init__(self, url: str | os.PathLike[str] = defaults.STORE) -> None:
        self._storage = Storage(os.fspath(url))
        self.name = self._storage.name

    def prepare(self, model: str) -> None:
        """Create the store if need be. A long job calls this first, to fail early."""
        if not 0 < len(model) <= MAX_NAME_LENGTH or model != _text(model):
            raise DriftgaugeError(f"A model's name must be text of 1 to {MAX_NAME_LENGTH} characters.")
        self._storage.create()

    def save(self, model: str, fitted: Baseline | Gauge, source: str = "") -> int:
        """Add a revision and return its number. It is not active yet."""
        gauge, baseline = (fitted, fitted.baseline) if isinstance(fitted, Gauge) else (None, fitted)
        self.prepare(model)
        self._check_dimension(model, baseline.dimension)
        info = RevisionInfo(
            model=model,
            # If it took the number of an active revision whose manifest is lost, it would become active.
            revision=max([0, *self.numbers(model), *self.last_activations(model)]) + 1,
            created=datetime.now(UTC).replace(microsecond=0),
            source=_text(source),
            dimension=baseline.dimension,
            rows=baseline.rows,
            labels=len(baseline.labels),
            window=str(gauge.size) if gauge else None,
            baseline=self._save_data(model, baseline),
            calibration=self._save_data(model, gauge.calibration) if gauge else None,
        )
        while not self._storage.add(_manifest(model, info.revision), _json(info)):
            info = replace(info, revision=info.revision + 1)
        return info.revision

    def activate(self, model: str, revision: int) -> None:
        """Running workers take the revision up at the model's next window."""
        self._check_dimension(model, self.gauge(model, revision).baseline.dimension)
        self._point(model, (revision, *(n for n in self.last_activations(model) if n != revision)))

    def roll_back(self, model: str) -> int:
        """Return to the last readable revision that was active before this one."""
        self.require(model)
        earlier = self.last_activations(model)[1:]
        for position, number in enumerate(earlier):
            with suppress(Unreadable):
                self.gauge(model, number)
                self._point(model, earlier[position:])
                return number
        raise DriftgaugeError(
            f"Model {model!r} has no readable revision that was active before. "
            "Choose one with `driftgauge models show` and `driftgauge models activate`."
        )

    def retire(self, model: str) -> None:
        """Leave the model with no active revision, whatever is damaged. Its revisions stay."""
        self.require(model)
        self._point(model, ())

    def require(self, model: str) -> None:
        if not self.holds({model}):
            raise self._unknown(model)

    def models(self) -> list[str]:
        """All whose name some file still tells."""
        return sorted(filter(None, map(self._model_at, self._keys())))

    def holds(self, models: set[str]) -> set[str]:
        """Those of the models that have any file, in two requests however many they are."""
        keys = self._keys()
        return {model for model in models if _key(model) in keys}

    def stamps(self, models: Iterable[str]) -> dict[str, str | None]:
        """For each model, a value that changes with every activation. One request serves them all."""
        stamps = self._storage.stamps("active")
        return {model: stamps.get(f"{_key(model)}.json") for model in models}

    def numbers(self, model: str) -> list[int]:
        return self._numbers(_key(model))

    def activations(self, model: str) -> tuple[int, ...]:
        """The active revision, then those that were active before it."""
        main, spare = _pointers(_key(model))
        # The spare is written last. If it is there, a second look must find the pointer.
        pointer = self._read_json(main, _Pointer, _POINTER_REMEDY)
        if pointer is None and self._storage.read(spare) is not None:
            pointer = self._read_json(main, _Pointer, _POINTER_REMEDY)
            if pointer is None:
                raise Unreadable(f"{self.name}/{main} is missing. {_POINTER_REMEDY}")
        return pointer.revisions if pointer else ()

    def last_activations(self, model: str) -> tuple[int, ...]:
        """As `activations`, but from the spare copy if the pointer is damaged, and empty if both are."""
        pointer = self._any_pointer(_key(model))
        return pointer.revisions if pointer else ()

    def active(self, model: str) -> int | None:
        return next(iter(self.activations(model)), None)

    def info(self, model: str, revision: int | None = None) -> RevisionInfo:
        """The newest revision, unless one is named."""
        if not (revision := revision or max(self.numbers(model), default=0)):
            raise self._unknown(model)
        path = _manifest(model, revision)
        if not (info := self._read_json(path, RevisionInfo, _REMEDY)):
            raise Unreadable(f"Model {model!r} has no revision {revision}. See `driftgauge models show`.")
        if (info.model, info.revision) != (model, revision):
            raise Unreadable(f"{self.name}/{path} describes another revision. {_REMEDY}")
        return info

    def baseline(self, model: str, revision: int | None = None) -> Baseline:
        """The newest baseline, unless a revision is named."""
        info = self.info(model, revision)
        return self._load_data(info, info.baseline, Baseline)

    def gauge(self, model: str, revision: int | None = None) -> Gauge:
        """The active revision, unless one is named."""
        return self.revision(model, revision).gauge

    def revision(self, model: str, number: int | None = None) -> Revision:
        """The active revision, unless one is named, as the windows take it."""
        number = number or self.active(model)
        info = self.info(model, number)
        if info.calibration is None:
            raise DriftgaugeError(
                f"Revision {info.revision} of {model!r} is not calibrated. Run `driftgauge calibrate` first."
            )
        if number is None:
            raise DriftgaugeError(
                f"Model {model!r} has no active revision. Give --revision, or run `driftgauge models activate`."
            )
        baseline = self._load_data(info, info.baseline, Baseline)
        return Revision(info.id, Gauge(baseline, self._load_data(info, info.calibration, Calibration)))

    def revision_id(self, model: str, revision: int) -> RevisionId:
        return self.info(model, revision).id

    def save_extra(self, model: str, name: str, value: object) -> None:
        """Keep a value beside a model's revisions, in place of any earlier one of this name."""
        self.prepare(model)
        self._storage.write(f"models/{_key(model)}/{name}", seal(value, FORMAT), large=True)

    def extra(self, model: str, name: str, kind: type[T]) -> T | None:
        return self._read_sealed(f"models/{_key(model)}/{name}", kind)

    def _unknown(self, model: str) -> DriftgaugeError:
        return DriftgaugeError(f"The store {self.name} has no model {model!r}. Run `driftgauge fit` first.")

    def _check_dimension(self, model: str, dimension: int) -> None:
        with suppress(Unreadable):
            if (active := self.active(model)) and (old := self.info(model, active).dimension) != dimension:
                raise DriftgaugeError(
                    f"Model {model!r} is active with {old} dimensions, and this baseline has {dimension}. "
                    "Give a new model version a new name, or run `driftgauge models retire` first."
                )

    def _point(self, model: str, revisions: tuple[int, ...]) -> None:
        pointer = _json(_Pointer(model, revisions, datetime.now(UTC)))
        for path in _pointers(_key(model)):
            self._storage.write(path, pointer)

    def _any_pointer(self, key: str) -> _Pointer | None:
        for path in _pointers(key):
            with suppress(Unreadable):
                if pointer := self._read_json(path, _Pointer):
                    return pointer
        return None

    def _keys(self) -> set[str]:
        names = [*self._storage.stamps("models"), *self._storage.stamps("active")]
        return {name.removesuffix(".json") for name in names if not name.startswith(".")}

    def _model_at(self, key: str) -> str | None:
        if (pointer := self._any_pointer(key)) and pointer.revisions:
            return pointer.model
        for number in self._numbers(key):
            with suppress(Unreadable):
                if info := self._read_json(f"models/{key}/revisions/{number}.json", RevisionInfo):
                    return info.model
        return None

    def _numbers(self, key: str) -> list[int]:
        stems = (name.removesuffix(".json") for name in self._storage.stamps(f"models/{key}/revisions"))
        return sorted(int(stem) for stem in stems if stem.isdecimal())

    def _save_data(self, model: str, value: object) -> str:
        sealed = seal(value, FORMAT)
        self._storage.write(f"models/{_key(model)}/data/{checksum(sealed)}", sealed, large=True)
        return checksum(sealed)

    def _load_data(self, info: RevisionInfo, name: str, kind: type[T]) -> T:
        value = self._read_sealed(f"models/{_key(info.model)}/data/{name}", kind, name)
        if value is None:
            raise Unreadable(f"Revision {info.revision} of {info.model!r} lacks the file {name}. {_REMEDY}")
        return value

    def _read_sealed(self, path: str, kind: type[T], expected: str | None = None) -> T | None:
        sealed = self._storage.read(path, large=True)
        try:
            return None if sealed is None else unseal(sealed, kind, FORMAT, expected)
        except DriftgaugeError as error:
            raise Unreadable(f"Cannot read {self.name}/{path}: {error}. {_REMEDY}") from error

    def _read_json(self, path: str, kind: type[T], remedy: str = "") -> T | None:
        data = self._storage.read(path)
        try:
            return None if data is None else msgspec.json.decode(data, type=kind)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise Unreadable(
                f"{self.name}/{path} is damaged, or from a later release: {error}. {remedy}"
            ) from error


def _key(model: str) -> str:
    """Readable, yet safe and distinct for any name on any file system."""
    digest = hashlib.sha256(model.encode(errors="surrogatepass")).hexdigest()[:16]
    return f"{re.sub(r'[^A-Za-z0-9_-]', '_', model)[:60]}-{digest}"


def _pointers(key: str) -> tuple[str, str]:
    return f"active/{key}.json", f"models/{key}/active.json"


def _manifest(model: str, revision: int) -> str:
    return f"models/{_key(model)}/revisions/{revision}.json"


def _text(name: str) -> str:
    """A name from the command line may hold bytes that are not UTF-8."""
    return name.encode(errors="replace").decode()


def _json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value)) + b"\n"
