"""The baseline store: immutable revisions of each model, and a pointer to the active one.

driftgauge-store.json                   marks a store, so that an empty mount never means "no baseline"
models/NAME-HASH/active.json            the active revision, and those that were active before it
models/NAME-HASH/revisions/N.json       one revision; written last, and never replaced
models/NAME-HASH/data/CHECKSUM          a baseline or a calibration; revisions share them
"""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from os import PathLike
from typing import Annotated, Literal, TypeVar

import fsspec
import msgspec

from driftgauge import defaults
from driftgauge.errors import DriftgaugeError, Unavailable
from driftgauge.formats.sealed import checksum, seal, unseal, write_atomically
from driftgauge.limits import MAX_NAME_LENGTH
from driftgauge.method.baseline import Baseline
from driftgauge.method.gauge import Calibration, Gauge
from driftgauge.windows.window import Revision, RevisionId

T = TypeVar("T")
Checksum = Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{64}$")]

FORMAT = 1
_MARKER = "driftgauge-store.json"
_REMEDY = "Restore the file, roll back, or fit and calibrate again."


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


@dataclass(frozen=True)
class _Active:
    revisions: tuple[int, ...]
    format: Literal[1] = 1


class Store:
    """A folder, or any URL that fsspec can open. Every method raises Unavailable if it cannot answer."""

    def __init__(self, url: str | PathLike[str] = defaults.STORE) -> None:
        self.name = re.sub(r"//[^/]*@", "//", str(url))
        try:
            self._files, self._root = fsspec.url_to_fs(str(url), use_listings_cache=False)
        except (ImportError, ValueError) as error:
            raise DriftgaugeError(f"Cannot open the store {self.name}: {error}") from error

    def save(self, model: str, fitted: Baseline | Gauge, source: str = "") -> int:
        """Add a revision and return its number. It is not active yet."""
        gauge, baseline = (fitted, fitted.baseline) if isinstance(fitted, Gauge) else (None, fitted)
        self.prepare(model)
        self._check_dimension(model, baseline.dimension)
        info = RevisionInfo(
            model=model,
            revision=max(self._numbers(model), default=0) + 1,
            created=datetime.now(UTC).replace(microsecond=0),
            source=source,
            dimension=baseline.dimension,
            rows=baseline.rows,
            labels=len(baseline.labels),
            window=str(gauge.size) if gauge else None,
            baseline=self._save_data(model, baseline),
            calibration=self._save_data(model, gauge.calibration) if gauge else None,
        )
        while True:
            try:
                self._write(f"{_folder(model)}/revisions/{info.revision}.json", _json(info), replace=False)
                return info.revision
            except FileExistsError:
                info = replace(info, revision=info.revision + 1)

    def activate(self, model: str, revision: int) -> None:
        """Running workers take the revision up at the model's next window."""
        self._check_dimension(model, self.gauge(model, revision).baseline.dimension)
        earlier: tuple[int, ...] = ()
        with suppress(Unreadable):  # Activating is how a damaged pointer is mended.
            earlier = self.activations(model)
        self._point(model, (revision, *(number for number in earlier if number != revision)))

    def roll_back(self, model: str) -> int:
        """Return to the revision that was active before this one."""
        earlier = self.activations(model)[1:]
        if not earlier:
            raise DriftgaugeError(f"Model {model!r} had no earlier active revision. See `driftgauge models`.")
        self.gauge(model, earlier[0])
        self._point(model, earlier)
        return earlier[0]

    def retire(self, model: str) -> None:
        """Leave the model with no active revision. Its revisions stay."""
        self.info(model)
        self._point(model, ())

    def models(self) -> list[str]:
        names = []
        for folder in self._list("models"):
            for number in self._list(f"models/{folder}/revisions"):
                with suppress(Unreadable):
                    if info := self._read_json(f"models/{folder}/revisions/{number}", RevisionInfo):
                        names.append(info.model)
                        break
        return sorted(names)

    def holds(self, models: set[str]) -> set[str]:
        """Those of the models that have any revision, in one request however many they are."""
        folders = {f"models/{name}" for name in self._list("models")}
        return {model for model in models if _folder(model) in folders}

    def revisions(self, model: str) -> list[RevisionInfo]:
        return [self.info(model, number) for number in self._numbers(model)]

    def activations(self, model: str) -> tuple[int, ...]:
        """The active revision, then those that were active before it."""
        active = self._read_json(f"{_folder(model)}/active.json", _Active)
        return active.revisions if active else ()

    def active(self, model: str) -> int | None:
        return next(iter(self.activations(model)), None)

    def info(self, model: str, revision: int | None = None) -> RevisionInfo:
        """The newest revision, unless one is named."""
        revision = revision or max(self._numbers(model), default=0)
        if info := self._read_json(f"{_folder(model)}/revisions/{revision}.json", RevisionInfo):
            return info
        if revision:
            raise Unreadable(f"Model {model!r} has no revision {revision}. See `driftgauge models`.")
        raise DriftgaugeError(f"The store {self.name} has no model {model!r}. Run `driftgauge fit` first.")

    def baseline(self, model: str, revision: int | None = None) -> Baseline:
        """The newest baseline, unless a revision is named."""
        info = self.info(model, revision)
        return self._load_data(info, info.baseline, Baseline)

    def gauge(self, model: str, revision: int | None = None) -> Gauge:
        """The active revision, unless one is named."""
        revision = revision or self.active(model)
        info = self.info(model, revision)
        if info.calibration is None:
            raise DriftgaugeError(
                f"Revision {info.revision} of {model!r} is not calibrated. Run `driftgauge calibrate` first."
            )
        if revision is None:
            raise DriftgaugeError(
                f"Model {model!r} has no active revision. Give --revision, or run `driftgauge models activate`."
            )
        return Gauge(
            self._load_data(info, info.baseline, Baseline),
            self._load_data(info, info.calibration, Calibration),
        )

    def revision(self, model: str, number: int | None = None) -> Revision:
        """The active revision, unless one is named, as the windows take it."""
        number = number or self.active(model)
        gauge = self.gauge(model, number)
        return Revision(self.revision_id(model, number or 0), gauge)

    def revision_id(self, model: str, revision: int) -> RevisionId:
        info = self.info(model, revision)
        return RevisionId(revision, f"{info.baseline:.16}{info.calibration!s:.16}")

    def save_extra(self, model: str, name: str, value: object) -> None:
        """Keep a value beside a model's revisions, in place of any earlier one of this name."""
        self.prepare(model)
        self._write(f"{_folder(model)}/{name}", seal(value, FORMAT))

    def extra(self, model: str, name: str, kind: type[T]) -> T | None:
        return self._read_sealed(f"{_folder(model)}/{name}", kind)

    def prepare(self, model: str) -> None:
        """Create the store if need be. A long job calls this first, to fail early."""
        if not 0 < len(model) <= MAX_NAME_LENGTH:
            raise DriftgaugeError(f"A model's name must have 1 to {MAX_NAME_LENGTH} characters.")
        with suppress(FileExistsError):
            self._write(_MARKER, _json({"format": FORMAT}), replace=False)

    def _check_dimension(self, model: str, dimension: int) -> None:
        with suppress(Unreadable):
            if (active := self.active(model)) and (old := self.info(model, active).dimension) != dimension:
                raise DriftgaugeError(
                    f"Model {model!r} is active with {old} dimensions, and this baseline has {dimension}. "
                    "Give a new model version a new name, or run `driftgauge models retire` first."
                )

    def _point(self, model: str, revisions: tuple[int, ...]) -> None:
        self._write(f"{_folder(model)}/active.json", _json(_Active(revisions)))

    def _numbers(self, model: str) -> list[int]:
        stems = (name.removesuffix(".json") for name in self._list(f"{_folder(model)}/revisions"))
        return sorted(int(stem) for stem in stems if stem.isdecimal())

    def _save_data(self, model: str, value: object) -> str:
        sealed = seal(value, FORMAT)
        self._write(f"{_folder(model)}/data/{checksum(sealed)}", sealed)
        return checksum(sealed)

    def _load_data(self, info: RevisionInfo, name: str, kind: type[T]) -> T:
        value = self._read_sealed(f"{_folder(info.model)}/data/{name}", kind)
        if value is None:
            raise Unreadable(f"Revision {info.revision} of {info.model!r} lacks the file {name}. {_REMEDY}")
        return value

    def _read_sealed(self, path: str, kind: type[T]) -> T | None:
        sealed = self._read(path)
        try:
            return None if sealed is None else unseal(sealed, kind, FORMAT)
        except DriftgaugeError as error:
            raise Unreadable(f"Cannot read {self.name}/{path}: {error}. {_REMEDY}") from error

    def _read_json(self, path: str, kind: type[T]) -> T | None:
        data = self._read(path)
        try:
            return None if data is None else msgspec.json.decode(data, type=kind)
        except msgspec.DecodeError as error:
            raise Unreadable(f"{self.name}/{path} is damaged, or from a later release: {error}") from error

    def _read(self, path: str) -> bytes | None:
        with self._request(), suppress(FileNotFoundError):
            return bytes(self._files.cat_file(f"{self._root}/{path}"))
        if path == _MARKER:
            raise Unavailable(
                f"There is no store at {self.name}. Check --store, or run `driftgauge fit` first."
            )
        self._read(_MARKER)
        return None

    def _list(self, path: str) -> list[str]:
        with self._request(), suppress(FileNotFoundError, NotADirectoryError):
            return [
                entry.rsplit("/", 1)[-1] for entry in self._files.ls(f"{self._root}/{path}", detail=False)
            ]
        self._read(_MARKER)
        return []

    def _write(self, path: str, data: bytes, *, replace: bool = True) -> None:
        with self._request():
            write_atomically(self._files, f"{self._root}/{path}", data, replace=replace)

    @contextmanager
    def _request(self) -> Iterator[None]:
        try:
            yield
        except FileExistsError:
            raise
        except Exception as error:  # Each fsspec backend has exceptions of its own.
            raise Unavailable(f"The store {self.name} cannot answer: {error}") from error


def _folder(model: str) -> str:
    """Readable, yet safe and distinct for any name on any file system."""
    digest = hashlib.sha256(model.encode(errors="surrogatepass")).hexdigest()[:16]
    return f"models/{re.sub(r'[^A-Za-z0-9_-]', '_', model)[:60]}-{digest}"


def _json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value)) + b"\n"
