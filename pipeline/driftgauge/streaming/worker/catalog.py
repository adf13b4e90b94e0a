"""The worker's view of the baseline store: quick to ask, refreshed apart, and kept through an outage."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing.pool import ThreadPool

from driftgauge.errors import Unavailable
from driftgauge.events import Batch, rejects_of
from driftgauge.formats.store import Store, Unreadable
from driftgauge.limits import MAX_MODELS
from driftgauge.method.gauge import Gauge
from driftgauge.streaming.worker.lookup import Entry, look_up
from driftgauge.windows.revision import Revision, RevisionId

log = logging.getLogger(__name__)

WAIT_SECONDS = 3
"""The longest that the store holds up the worker's thread. A slower look-up goes on behind it."""
SILENT_SECONDS = 15
RECHECK_SECONDS = 10
KEEP_SECONDS = 60
"""How long an unused baseline is kept. A restore after a failed transaction then needs no store."""
LOADERS = 8


class Catalog:
    """One thread calls `refresh`, and one calls the rest. Answers change only in `prepare` and `admit`."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._known: dict[str, Entry] = {}
        self._news: dict[str, tuple[Entry | None, Entry]] = {}
        """What other threads found, each with the entry that it replaces."""
        self._pins: dict[tuple[str, RevisionId], Gauge | None] = {}
        self._pins_used = 0.0
        self._used: dict[str, float] = {}
        self._scored: set[str] = set()
        """The models that count against the limit."""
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
        """Take up new revisions, and look up models that have windows, whatever the limit: none may be lost.

        Raises Unavailable where that fails.
        """
        self._reconsider(models)
        self._look_up(models)
        self._scored |= models

    def admit(self, batch: Batch) -> Batch:
        """As `prepare`, for a batch's models. The events of those past the limit come back as rejects."""
        models = dict.fromkeys(model for model, _ in batch.groups)
        self._look_up(set(models))
        for model in (model for model in models if model not in self._scored and self.active(model)):
            if len(self._scored) < MAX_MODELS:
                self._scored.add(model)
            else:
                self._known[model] = Entry(stamp=self._known[model].stamp, refused=True)
        detail = f"a worker scores at most {MAX_MODELS:,} models: start more workers, or retire models"
        groups, rejects = [], list(batch.rejects)
        for model, events in batch.groups:
            if self._known[model].refused:
                rejects += rejects_of(model, events.offsets, "limit", detail)
            else:
                groups.append((model, events))
        return Batch(batch.partition, groups, rejects)

    def pinned(self, model: str, revision: RevisionId) -> Gauge | None:
        """The revision that an open window began under, or None if it is gone for good."""
        if (active := self.active(model)) and active.id == revision:
            return active.gauge
        self._pins_used = time.monotonic()
        if (model, revision) not in self._pins:
            self._run_apart(partial(self._fetch_pin, model, revision))
        if (model, revision) not in self._pins:
            raise self._waiting_for(model)
        return self._pins[model, revision]

    def forget_all_but(self, models: set[str]) -> None:
        """`models` have windows. Other baselines go after a while, and a bounded number of bare names stay."""
        self._scored = set(models)
        if len(models) < MAX_MODELS:
            self._reconsider(self._known.keys())
        self._used.update(dict.fromkeys(models, time.monotonic()))
        absent = [model for model, entry in self._known.items() if entry.absent]
        with_baseline = self._used.keys() - absent
        self._used = {m: self._used[m] for m in with_baseline if _since(self._used[m]) < KEEP_SECONDS}
        kept = (*absent[-MAX_MODELS:], *models, *self._used)
        self._known = {model: self._known[model] for model in kept if model in self._known}
        if _since(self._pins_used) > KEEP_SECONDS:
            self._pins.clear()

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

    def _look_up(self, models: set[str]) -> None:
        self._take_news()
        self._used.update(dict.fromkeys(models, time.monotonic()))
        if new := models - self._known.keys():
            self._run_apart(partial(self._fetch_new, new))
            self._take_news()
        for model in models:
            if (entry := self._known.get(model)) is None:
                raise self._waiting_for(model)
            if entry.blocked:
                raise Unavailable(entry.blocked)

    def _reconsider(self, models: Iterable[str]) -> None:
        for model in [model for model in models if model in self._known and self._known[model].refused]:
            del self._known[model]

    def _fetch_new(self, models: set[str]) -> None:
        stamps = self._store.stamps(models)
        unlisted = {model for model in models if stamps[model] is None}
        absent = unlisted - self._store.holds(unlisted) if unlisted else set()
        self._news.update(dict.fromkeys(absent, (None, Entry())))
        self._load({model: stamps[model] for model in models - absent}, {})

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
