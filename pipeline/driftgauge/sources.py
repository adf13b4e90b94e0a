"""Where history comes from: a file, or a replay of a topic."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from driftgauge.errors import DriftgaugeError
from driftgauge.events import Batch, Events, Reject, screen
from driftgauge.formats.files import Columns, count_rows, read_events
from driftgauge.formats.files.opening import naming, open_table
from driftgauge.formats.files.table import Chunk
from driftgauge.method.sizes import parse_duration
from driftgauge.windows.backtest import backtest, only
from driftgauge.windows.record import DriftRecord
from driftgauge.windows.revision import Revision

if TYPE_CHECKING:
    from driftgauge.streaming.replay import Replay

SHOWN_REJECTS = 10


@dataclass
class Skipped:
    """The rows or messages that a pass over a source left out."""

    count: int = 0
    first: list[Reject] = field(default_factory=list)

    def add(self, rejects: list[Reject]) -> None:
        self.count += len(rejects)
        self.first += rejects[: SHOWN_REJECTS - len(self.first)]


@dataclass
class Source:
    """It can be read more than once. `path` and `columns` are None for a topic."""

    name: str
    read: Callable[[str], Iterator[Batch]]
    size: Callable[[], int | None]
    path: Path | None = None
    columns: Columns | None = None
    endless: bool = False
    on_progress: Callable[[int, int | None], None] | None = None
    skipped: Skipped = field(default_factory=Skipped)
    labelled: bool = False
    """Whether any of the model's events that the last pass read had a label."""

    def batches(self, model: str) -> Iterator[Batch]:
        """One partition after another. A topic's batches hold all models; a file's events are `model`'s."""
        self.skipped, self.labelled = Skipped(), False
        done, total = 0, self.size() if self.on_progress else None
        for batch in self.read(model):
            self.labelled = self.labelled or any(
                events.labels.any() for name, events in batch.groups if name == model
            )
            yield batch
            done += sum(len(events) for _, events in batch.groups) + len(batch.rejects)
            if self.on_progress:
                self.on_progress(done, total)

    def events(self, model: str, dimension: int | None = None) -> Iterator[Events]:
        """The model's sound events. The others go to `skipped`."""
        found = False
        for batch in self.batches(model):
            self._skip(model, batch.rejects)
            groups = [events for name, events in batch.groups if name == model and len(events)]
            for events in sorted(groups, key=len, reverse=True):
                dimension = dimension or events.dimension  # That of most events in the first batch.
                sound, rejects = screen(model, events, dimension)
                self.skipped.add(rejects)
                if len(sound):
                    found = True
                    yield sound
        if not found:
            raise self._nothing_found(model)

    def score(self, model: str, revision: Revision) -> Iterator[DriftRecord]:
        """The model's records, as a worker would give them."""
        found = False
        for record in backtest(
            self.name, self.batches(model), only(model, revision), partial(self._skip, model)
        ):
            found = True
            yield record
        if not found:
            raise self._nothing_found(model)

    def table(self, names: Sequence[str] | None = None) -> Iterator[Chunk]:
        """A file's raw columns: those named, or all."""
        if not (self.path and self.columns):
            raise DriftgaugeError(
                "A table must be a file. A topic's events are read as vectors, without --table."
            )
        if self.columns.model:
            raise DriftgaugeError("--model-column does not apply to a table. Give one file for each model.")
        table = open_table(self.path, self.columns.encoding)
        with naming(self.path):
            # A column without a name is a saved row index, or comes of a separator at the end of each line.
            names = names or [name for name in table.names if not name.startswith("Unnamed: ")]
            spellings = {name.casefold(): name for name in table.names}
            found = {
                name: name if name in table.names else spellings.get(name.casefold(), "") for name in names
            }
            for name in (name for name in names if not found[name]):
                raise DriftgaugeError(
                    f"The reference has a column {name!r}, and this table has none. Add it."
                )
            empty = True
            for chunk in table.chunks(list(found.values())):
                empty = False
                yield {name: chunk[spelling] for name, spelling in found.items()}
            if empty:
                raise DriftgaugeError("The table has no rows. Give one with a header and data.")

    def _skip(self, model: str, rejects: list[Reject]) -> None:
        self.skipped.add([reject for reject in rejects if reject.model in (model, None)])

    def _nothing_found(self, model: str) -> DriftgaugeError:
        advice = "" if self.path else "Check --model, --since and --until."
        return DriftgaugeError(
            f"{self.name} has no usable events of model {model!r}. {self.skipped_remark() or advice}".strip()
        )

    def skipped_remark(self) -> str | None:
        if not self.skipped.count:
            return None
        unit, first = ("row", 1) if self.path else ("offset", 0)
        places: dict[str, list[str]] = {}
        for reject in self.skipped.first:
            places.setdefault(reject.detail, []).append(str(reject.offset + first))
        causes = "; ".join(f"{unit} {', '.join(numbers)}: {detail}" for detail, numbers in places.items())
        more = self.skipped.count - len(self.skipped.first)
        return f"Left out {self.skipped.count:,} in all. At {causes}{f'; and {more:,} more' if more else ''}."


def file_source(path: Path, columns: Columns) -> Source:
    def read(model: str) -> Iterator[Batch]:
        return (Batch(0, [(model, events)]) for events in read_events(path, columns, model))

    return Source(path.name, read, lambda: count_rows(path, columns), path, columns)


def topic_source(replay: "Replay", *, follow: bool = False) -> Source:
    def read(_model: str) -> Iterator[Batch]:
        return chain(replay.batches(), replay.follow()) if follow else replay.batches()

    return Source(
        replay.topic,
        read,
        lambda: None if follow else sum(map(len, replay.stretches.values())),
        endless=follow,
    )


def split_kafka_url(url: str) -> tuple[str, str]:
    """Return the brokers and the topic.

    >>> split_kafka_url("kafka://a:9092,b:9092/embeddings")
    ('a:9092,b:9092', 'embeddings')
    >>> split_kafka_url("kafka://[::1]:9092,[::1]:9093/embeddings")
    ('[::1]:9092,[::1]:9093', 'embeddings')
    """
    brokers, _, path = url.removeprefix("kafka://").partition("/")
    if "@" in url:
        raise DriftgaugeError("A kafka:// source takes no user or password. Put them in --kafka-config.")
    if not brokers or not (topic := path.strip("/")):
        raise DriftgaugeError(f"{url} is not of the form kafka://HOST:PORT/TOPIC.")
    return brokers, topic


def time_range(since: str | None, until: str | None, follow: bool) -> tuple[int | None, int | None]:
    """A replay's bounds in milliseconds. One that follows the topic starts now, unless told otherwise."""
    if follow and until:
        raise DriftgaugeError("--follow never ends, so it cannot go with --until.")
    start, stop = _moment("0s" if follow and since is None else since), _moment(until)
    if start is not None and stop is not None and start >= stop:
        raise DriftgaugeError(f"--since {since} is not before --until {until}.")
    return start, stop


def _moment(text: str | None) -> int | None:
    if text is None:
        return None
    try:
        moment = datetime.fromisoformat(text)
        return round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000)
    except ValueError:
        try:
            return round(time.time() * 1000) - parse_duration(text)
        except DriftgaugeError:
            raise DriftgaugeError(
                f"{text!r} is not a time. Write 2027-01-31T12:00, or 7d for a week ago."
            ) from None
