"""The worker's view of the baseline store: quick to ask, refreshed apart, and kept through an outage."""

import logging
import threading
from contextlib import suppress

from driftgauge.errors import DriftgaugeError, Unavailable
from driftgauge.formats.store import Store, Unreadable
from driftgauge.limits import MAX_MODELS
from driftgauge.method.gauge import Gauge
from driftgauge.windows.window import Revision, RevisionId

log = logging.getLogger(__name__)


class Catalog:
    """One thread calls `refresh`, and one calls the rest. Answers change only in `prepare`."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._known: dict[str, Revision | None] = {}
        self._news: dict[str, Revision | None] = {}
        self._lock = threading.Lock()
        self.store_up = False
        self.store_seen = False
        self.unreadable: frozenset[str] = frozenset()

    def active(self, model: str, _offset: int = 0) -> Revision | None:
        """None means that the store confirmed that there is no baseline. Call `prepare` first."""
        return self._known[model]

    def prepare(self, models: set[str]) -> None:
        """Take up new revisions, and look up models that are new. Raises Unavailable where that fails."""
        with self._lock:
            news, self._news = self._news, {}
        self._known.update({model: news[model] for model in news.keys() & self._known.keys()})
        if new := models - self._known.keys():
            held = self._store.holds(new)
            self._known.update(dict.fromkeys(new - held))
            for model in held:
                if sum(revision is not None for revision in self._known.values()) >= MAX_MODELS:
                    raise Unavailable(f"A worker scores at most {MAX_MODELS} models. Start more workers.")
                self._known[model] = self._look_up(model, None)

    def pinned(self, model: str, revision: RevisionId) -> Gauge | None:
        """The revision that an open window began under, or None if it is gone for good."""
        if (active := self.active(model)) and active.id == revision:
            return active.gauge
        with suppress(Unreadable):
            if self._store.revision_id(model, revision.number) == revision:
                return self._store.gauge(model, revision.number)
        return None

    def forget_all_but(self, models: set[str]) -> None:
        """Free the baselines of other models. A bounded number of names without a baseline stay known."""
        absent = [model for model, revision in self._known.items() if revision is None][-MAX_MODELS:]
        self._known = {model: self._known[model] for model in (*absent, *models) if model in self._known}
        self.unreadable -= {model for model in self.unreadable if model in absent}

    def refresh(self) -> None:
        known = self._known.copy()
        try:
            held = self._store.holds(set(known))
            self.store_up = self.store_seen = True
        except Unavailable as error:
            self.store_up = False
            log.warning("the store cannot answer", extra={"error": str(error)})
            return
        for model, current in known.items():
            with suppress(Unavailable):
                revision = self._look_up(model, current) if model in held else None
                with self._lock:
                    self._news[model] = revision

    def _look_up(self, model: str, current: Revision | None) -> Revision | None:
        """The active revision or, where that is unreadable, the last good one."""
        numbers: tuple[int, ...] = ()
        try:
            numbers = self._store.activations(model)
            revision = self._load(model, numbers[0], current) if numbers else None
            self.unreadable -= {model}
            return revision
        except Unavailable:
            raise
        except DriftgaugeError as error:
            self.unreadable |= {model}
            log.error("the active revision is unreadable", extra={"model": model, "error": str(error)})
        if current:
            return current
        for number in numbers[1:]:
            with suppress(Unreadable):
                return self._load(model, number, None)
        raise Unavailable(
            f"Model {model!r} has no readable revision. Mend it, or run `driftgauge models retire`."
        )

    def _load(self, model: str, number: int, current: Revision | None) -> Revision:
        if current and current.id == self._store.revision_id(model, number):
            return current
        revision = self._store.revision(model, number)
        log.info("baseline loaded", extra={"model": model, "revision": number})
        return revision
