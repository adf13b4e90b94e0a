"""Which revision serves a model: the active one or, where that is unreadable, the last good one."""

import logging
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from driftgauge.errors import DriftgaugeError, Unavailable
from driftgauge.formats.store import Store, Unreadable
from driftgauge.windows.revision import Revision

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Entry:
    """What the store said of a model at the time `read`, when its pointer had this `stamp`."""

    revision: Revision | None = None
    stamp: str | None = None
    damage: str = ""
    """Why the active revision cannot be read."""
    blocked: str = ""
    """Why the model's events must wait."""
    refused: bool = False
    """It has a baseline, but the worker has no room for it."""
    read: float = field(default_factory=time.monotonic)

    @property
    def absent(self) -> bool:
        return self.revision is None and not self.blocked


def look_up(store: Store, model: str, stamp: str | None, known: Entry | None) -> Entry:
    """Raises Unavailable if the store cannot answer."""
    current = known.revision if known else None
    try:
        number = store.active(model)
        if number and current and current.id == store.revision_id(model, number):
            return Entry(current, stamp)
        return Entry(_load(store, model, number) if number else None, stamp)
    except Unavailable:
        raise
    except DriftgaugeError as error:
        damage = str(error)
    log.error("the active revision is unreadable", extra={"model": model, "error": damage})
    if last_good := current or next(_readable(store, model), None):
        return Entry(last_good, stamp, damage)
    blocked = (
        f"Model {model!r} has no readable revision. Mend it, or run `driftgauge models retire`. {damage}"
    )
    return Entry(None, stamp, damage, blocked)


def _readable(store: Store, model: str) -> Iterator[Revision]:
    for number in store.last_activations(model):
        with suppress(Unreadable):
            yield _load(store, model, number)


def _load(store: Store, model: str, number: int) -> Revision:
    revision = store.revision(model, number)
    log.info("baseline loaded", extra={"model": model, "revision": number})
    return revision
