"""The baseline store: immutable revisions of each model, and which of them is active."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import TypeVar

from driftgauge import defaults
from driftgauge.errors import DriftgaugeError
from driftgauge.formats.model_files import (
    ModelFiles,
    RevisionInfo,
    Unreadable,
    key_of,
    pointer_stamps,
    stored_keys,
)
from driftgauge.formats.storage import Storage
from driftgauge.limits import MAX_NAME_LENGTH
from driftgauge.method.baseline import Baseline
from driftgauge.method.calibrated import Calibration
from driftgauge.method.gauge import Gauge
from driftgauge.windows.revision import Revision, RevisionId

__all__ = ["RevisionInfo", "Store", "Unreadable"]

T = TypeVar("T")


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
        files = self._files(model)
        info = RevisionInfo(
            model=model,
            # If it took the number of an active revision whose manifest is lost, it would become active.
            revision=max([0, *files.numbers(), *files.last_activations()]) + 1,
            created=datetime.now(UTC).replace(microsecond=0),
            source=_text(source),
            dimension=baseline.dimension,
            rows=baseline.rows,
            labels=len(baseline.labels),
            window=str(gauge.size) if gauge else None,
            baseline=files.save_data(baseline),
            calibration=files.save_data(gauge.calibration) if gauge else None,
        )
        while not files.add_manifest(info):
            info = replace(info, revision=info.revision + 1)
        return info.revision

    def activate(self, model: str, revision: int) -> None:
        """Running workers take the revision up at the model's next window."""
        self._check_dimension(model, self.gauge(model, revision).baseline.dimension)
        earlier = (number for number in self.last_activations(model) if number != revision)
        self._files(model).point(model, (revision, *earlier))

    def roll_back(self, model: str) -> int:
        """Return to the last readable revision that was active before this one."""
        self.require(model)
        earlier = self.last_activations(model)[1:]
        for position, number in enumerate(earlier):
            with suppress(Unreadable):
                self.gauge(model, number)
                self._files(model).point(model, earlier[position:])
                return number
        raise DriftgaugeError(
            f"Model {model!r} has no readable revision that was active before. "
            "Choose one with `driftgauge models show` and `driftgauge models activate`."
        )

    def retire(self, model: str) -> None:
        """Leave the model with no active revision, whatever is damaged. Its revisions stay."""
        self.require(model)
        self._files(model).point(model, ())

    def require(self, model: str) -> None:
        if not self.holds({model}):
            raise self._unknown(model)

    def models(self) -> list[str]:
        """All whose name some file still tells."""
        names = (ModelFiles(self._storage, key).name() for key in stored_keys(self._storage))
        return sorted(filter(None, names))

    def holds(self, models: set[str]) -> set[str]:
        """Those of the models that have any file, in two requests however many they are."""
        keys = stored_keys(self._storage)
        return {model for model in models if key_of(model) in keys}

    def stamps(self, models: Iterable[str]) -> dict[str, str | None]:
        """For each model, a value that changes with every activation. One request serves them all."""
        return pointer_stamps(self._storage, models)

    def numbers(self, model: str) -> list[int]:
        return self._files(model).numbers()

    def last_activations(self, model: str) -> tuple[int, ...]:
        """The active revision, then those that were active before it, as far as an intact file tells."""
        return self._files(model).last_activations()

    def active(self, model: str) -> int | None:
        return next(iter(self._files(model).activations()), None)

    def info(self, model: str, revision: int | None = None) -> RevisionInfo:
        """The newest revision, unless one is named."""
        if not (revision := revision or max(self.numbers(model), default=0)):
            raise self._unknown(model)
        return self._files(model).manifest(model, revision)

    def baseline(self, model: str, revision: int | None = None) -> Baseline:
        """The newest baseline, unless a revision is named."""
        info = self.info(model, revision)
        return self._files(model).data(info, info.baseline, Baseline)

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
        files = self._files(model)
        baseline = files.data(info, info.baseline, Baseline)
        return Revision(info.id, Gauge(baseline, files.data(info, info.calibration, Calibration)))

    def active_revision(self, model: str) -> Revision | None:
        number = self.active(model)
        return self.revision(model, number) if number else None

    def revision_id(self, model: str, revision: int) -> RevisionId:
        return self.info(model, revision).id

    def save_extra(self, model: str, name: str, value: object) -> None:
        """Keep a value beside a model's revisions, in place of any earlier one of this name."""
        self.prepare(model)
        self._files(model).save_extra(name, value)

    def extra(self, model: str, name: str, kind: type[T]) -> T | None:
        return self._files(model).extra(name, kind)

    def _files(self, model: str) -> ModelFiles:
        return ModelFiles(self._storage, key_of(model))

    def _unknown(self, model: str) -> DriftgaugeError:
        return DriftgaugeError(f"The store {self.name} has no model {model!r}. Run `driftgauge fit` first.")

    def _check_dimension(self, model: str, dimension: int) -> None:
        with suppress(Unreadable):
            if (active := self.active(model)) and (old := self.info(model, active).dimension) != dimension:
                raise DriftgaugeError(
                    f"Model {model!r} is active with {old} dimensions, and this baseline has {dimension}. "
                    "Give a new model version a new name, or run `driftgauge models retire` first."
                )


def _text(name: str) -> str:
    """A name from the command line may hold bytes that are not UTF-8."""
    return name.encode(errors="replace").decode()
