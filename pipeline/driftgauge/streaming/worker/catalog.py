"""The worker's view of the baseline store: quick to ask, refreshed apart, and kept through an outage."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing.pool import ThreadPool

from driftgauge.errors import Unavailable
from driftgauge.formats.store import Store, Unreadable
from driftgauge.limits import MAX_MODELS
from driftgauge.method.gauge import Gauge
from driftgauge.streaming.worker.lookup import Entry, look_up
from driftgauge.windows.window import Revision, RevisionId

log = logging.getLogger(__name__)

WAIT_SECONDS = 3
"""The longest that the store holds up the worker's thread. A slower look-up goes on behind it."""
SILENT_SECONDS = 15
RECHECK_SECONDS = 10
KEEP_SECONDS = 60
"""How long a baseline is kept for a partition that still waits for something else."""
LOADERS = 8


class Catalog:
    """One thread calls `refresh`, and one calls the rest. Answers change only in `prepare`."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._known: dict[str, Entry] = {}
        self._news: dict[str, tuple[Entry | None, Entry]] = {}
        """What other threads found, each with the entry that it replaces."""
        self._pins: dict[tuple[str, RevisionId], Gauge | None] = {}
        self._awaited: dict[str, float] = {}
        self._errand: threading.Thread | None = None
        self._outage = ""
        self._asked: float | None = None
        self.store_seen = False

    @property
    def store_up(self) -> bool:
        asked = self._asked  # A network mount that hangs never returns an error.
        return self.store_seen and not self._outage and not (asked and _since(asked) > SILENT_SECONDS)

    @property
    def unreadable(self) -> frozenset[str]:
        return frozenset(model for model, entry in self._known.copy().items() if entry.damage)

    def active(self, model: str, _offset: int = 0) -> Revision | None:
        """None means that the store confirmed that there is no baseline. Call `prepare` first."""
        return self._known[model].revision

    def prepare(self, models: set[str]) -> None:
        """Take up new revisions, and look up models that are new. Raises Unavailable where that fails."""
        self._take_news()
        if new := models - self._known.keys():
            self._run_apart(partial(self._fetch_new, new))
            self._take_news()
            self._awaited.update(dict.fromkeys(models, time.monotonic()))
        for model in models:
            if (entry := self._known.get(model)) is None:
                raise self._waiting_for(model)
            if entry.blocked:
                self._awaited.update(dict.fromkeys(models, time.monotonic()))
                raise Unavailable(entry.blocked)

    def pinned(self, model: str, revision: RevisionId) -> Gauge | None:
        """The revision that an open window began under, or None if it is gone for good."""
        if (active := self.active(model)) and active.id == revision:
            return active.gauge
        self._awaited[model] = time.monotonic()
        if (model, revision) not in self._pins:
            self._run_apart(partial(self._fetch_pin, model, revision))
        if (model, revision) not in self._pins:
            raise self._waiting_for(model)
        return self._pins[model, revision]

    def forget_all_but(self, models: set[str]) -> None:
        """Free the baselines of other models. A bounded number of names without a baseline stay known."""
        self._awaited = {model: at for model, at in self._awaited.items() if _since(at) < KEEP_SECONDS}
        absent = [model for model, entry in self._known.items() if entry.absent]
        self._awaited = {model: self._awaited[model] for model in self._awaited.keys() - absent}
        kept = (*absent[-MAX_MODELS:], *models, *self._awaited)
        self._known = {model: self._known[model] for model in kept if model in self._known}
        for pin in [pin for pin in self._pins.copy() if pin[0] not in self._awaited]:
            del self._pins[pin]

    def refresh(self) -> None:
        """One listing shows which pointers changed. One more model is read again, in case a file has."""
        known = {model: entry for model, entry in self._known.copy().items() if model not in self._news}
        with self._noting_outage():
            self._asked = time.monotonic()
            try:
                stamps = self._store.stamps(known)
            finally:
                self._asked = None
            due = {model for model, entry in known.items() if entry.stamp != stamps[model]}
            old = [
                m for m, entry in known.items() if not entry.absent and _since(entry.read) > RECHECK_SECONDS
            ]
            due.update(sorted(old, key=lambda model: known[model].read)[:1])
            self._load({model: stamps[model] for model in due}, known)

    def _fetch_new(self, models: set[str]) -> None:
        stamps = self._store.stamps(models)
        unlisted = {model for model in models if stamps[model] is None}
        absent = unlisted - self._store.holds(unlisted) if unlisted else set()
        self._news.update(dict.fromkeys(absent, (None, Entry())))
        room = MAX_MODELS - sum(entry.revision is not None for entry in self._known.copy().values())
        held = sorted(models - absent)
        self._load({model: stamps[model] for model in held[: max(room, 0)]}, {})
        full = Entry(blocked=f"A worker scores at most {MAX_MODELS:,} models. Start more workers.")
        self._news.update(dict.fromkeys(held[max(room, 0) :], (None, full)))

    def _fetch_pin(self, model: str, revision: RevisionId) -> None:
        gauge = None
        with suppress(Unreadable):
            if self._store.revision_id(model, revision.number) == revision:
                gauge = self._store.gauge(model, revision.number)
        self._pins[model, revision] = gauge

    def _load(self, stamps: Mapping[str, str | None], known: Mapping[str, Entry]) -> None:
        def load(model: str) -> None:
            self._news[model] = known.get(model), look_up(self._store, model, stamps[model], known.get(model))

        if stamps:
            with ThreadPool(min(LOADERS, len(stamps))) as pool:  # Its threads never hold up an exit.
                for _ in pool.imap_unordered(load, stamps):
                    pass

    def _take_news(self) -> None:
        while self._news:
            model, (before, entry) = self._news.popitem()
            if self._known.get(model) is before:
                self._known[model] = entry

    def _run_apart(self, work: Callable[[], None]) -> None:
        """Start `work` unless an earlier errand still runs, and wait a little if the store is well."""
        if self._errand is None or not self._errand.is_alive():
            self._errand = threading.Thread(target=self._noting_outage()(work), daemon=True)
            self._errand.start()
            self._errand.join(0.1 if self._outage else WAIT_SECONDS)

    def _waiting_for(self, model: str) -> Unavailable:
        return Unavailable(self._outage or f"The store {self._store.name} has not given {model!r} yet.")

    @contextmanager
    def _noting_outage(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Whatever it is, the refreshes must go on.
            self._outage = str(error) or repr(error)
            unforeseen = not isinstance(error, Unavailable)
            log.warning("the store cannot answer", extra={"error": self._outage}, exc_info=unforeseen)
        else:
            self._outage, self.store_seen = "", True


def _since(moment: float) -> float:
    return time.monotonic() - moment
