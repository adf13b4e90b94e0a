"""Publishes a model's embeddings from inside its server."""

import random
import threading
import weakref
from collections.abc import Mapping
from dataclasses import dataclass
from time import monotonic
from typing import TYPE_CHECKING, Any, Literal, Self

from driftgauge import defaults
from driftgauge.errors import DriftgaugeError
from driftgauge.formats.wire import Encoder
from driftgauge.formats.wire.framing import SCHEMA_HEADER, tag_of
from driftgauge.formats.wire.inputs import as_column, as_matrix, as_scalar, as_time, as_times, as_vector
from driftgauge.formats.wire.values import Refusal, model_text
from driftgauge.limits import MAX_NAME_LENGTH
from driftgauge.streaming.outbox import Headers, Outbox
from driftgauge.streaming.settings import Cluster

if TYPE_CHECKING:
    from driftgauge.streaming.registry import Registry

FLUSH_SECONDS = 30.0
REGISTRY_RETRY_SECONDS = 2

_BAD_INPUT = (DriftgaugeError, TypeError, ValueError, OverflowError, RuntimeError)


@dataclass(frozen=True)
class Counts:
    """What became of the events given to a producer, in this process."""

    accepted: int = 0
    """Taken into the buffer."""
    sampled_out: int = 0
    dropped: int = 0
    """Not taken: the buffer was full, the producer closed, or the topic or the registry not there."""
    invalid: int = 0
    failed: int = 0
    """Accepted, but then refused by Kafka or not delivered in time."""


class Producer:
    """`send` and `send_batch` never raise and, unless `when_full` is "wait", never wait.

    A lost event is counted in `counts`, logged, and makes the next `flush` or `close` raise. One producer
    serves all threads, and a forked child gets a connection of its own.

    With "drop", a retry may repeat a few events. With "wait", which suits batch jobs, each arrives once.

    `properties` are librdkafka settings. `sample` is the share of events to publish, drawn at random.
    `spread` sends events to all partitions, for a model too hot for one worker. With `registry`, events
    carry its schema id in a prefix or, with `guid_header`, its GUID in a header.
    """

    def __init__(
        self,
        model: str,
        bootstrap: str | None = None,
        topic: str = defaults.EVENTS_TOPIC,
        properties: Mapping[str, str] | None = None,
        *,
        sample: float = 1.0,
        spread: bool = False,
        buffer_mb: int = 64,
        when_full: Literal["drop", "wait"] = "drop",
        registry: "Registry | None" = None,
        guid_header: bool = False,
    ) -> None:
        if not 0 < sample <= 1:
            raise DriftgaugeError(f"sample is {sample}. Give a share above 0 and at most 1.")
        if when_full not in ("drop", "wait"):
            raise DriftgaugeError(f"when_full is {when_full!r}. Give 'drop' or 'wait'.")
        if buffer_mb < 1:
            raise DriftgaugeError(f"buffer_mb is {buffer_mb}. Give at least 1.")
        if guid_header and registry is None:
            raise DriftgaugeError("A GUID in the header needs a registry. Give one.")
        try:
            self.model = model_text(model)
        except Refusal:
            raise DriftgaugeError(
                f"Give the model a name: 1 to {MAX_NAME_LENGTH} characters of text."
            ) from None
        self.topic = topic
        self._sample, self._registry, self._guid_header = sample, registry, guid_header
        tuning = {
            # librdkafka's idempotent producer spins while a batch waits behind another, and a slow broker
            # must not cost a model server a core. One request at a time keeps the order without it.
            "enable.idempotence": when_full == "wait",
            "max.in.flight": 1,
            "linger.ms": 20,
            "queue.buffering.max.kbytes": buffer_mb * 1024,
            "partitioner": "murmur2_random",  # As in Java, so that all of a model's producers agree.
        }
        cluster = Cluster.at(bootstrap, properties or {})
        config = cluster.config(tuning, {"partitioner": "random"} if spread else {})
        self._outbox = Outbox(config, topic, self.model, wait=when_full == "wait")
        weakref.finalize(self, self._outbox.retire).atexit = False

        self._framing: tuple[Encoder, Headers | None] | None = None
        self._registry_error, self._next_attempt = "", 0.0
        self._find_framing()

    def send(self, embedding: Any, label: Any = None, id: Any = None, time: Any = None) -> bool:
        """Publish one vector, and say whether the buffer took it.

        `time` is now unless given: a datetime, or a number of seconds, ms, µs or ns since 1970.
        """
        if self._sample < 1 and random.random() >= self._sample:
            self._outbox.count("sampled_out", 1)
            return False
        if self._framing is None:
            return bool(self._drop_for_registry(1))
        encoder, headers = self._framing
        try:
            message = encoder.encode(as_vector(embedding), as_time(time), as_scalar(label), as_scalar(id))
        except _BAD_INPUT as error:
            self._outbox.lose("invalid", 1, str(error))
            return False
        return bool(self._outbox.put((message,), headers))

    def send_batch(self, embeddings: Any, labels: Any = None, ids: Any = None, times: Any = None) -> int:
        """Publish the rows of an (n, d) array, and give the number that the buffer took."""
        size = 1
        try:
            size = len(embeddings)
            matrix = as_matrix(embeddings)
            columns = as_times(times, size), as_column("labels", labels, size), as_column("ids", ids, size)
        except _BAD_INPUT as error:
            self._outbox.lose("invalid", size, str(error))
            return 0
        rows = list(zip(matrix, *columns, strict=True))
        if self._sample < 1:
            rows = [row for row in rows if random.random() < self._sample]
            self._outbox.count("sampled_out", size - len(rows))
        if self._framing is None:
            return self._drop_for_registry(len(rows))
        encoder, headers = self._framing
        messages = []
        for row in rows:
            try:
                messages.append(encoder.encode(*row))
            except _BAD_INPUT as error:
                self._outbox.lose("invalid", 1, str(error))
        return self._outbox.put(messages, headers)

    @property
    def counts(self) -> Counts:
        return Counts(**self._outbox.counts())

    def flush(self, timeout: float = FLUSH_SECONDS) -> None:
        """Wait for the buffer to empty. Raises if it does not, or if events were lost since the last call."""
        self._outbox.flush(timeout)

    def close(self, timeout: float = FLUSH_SECONDS) -> None:
        """Flush for the last time. What is left after `timeout` seconds counts as failed."""
        self._outbox.close(timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            self.close()
        except DriftgaugeError:
            if kind is None:  # Otherwise the loss is in the log, and must not hide the caller's exception.
                raise

    def _find_framing(self) -> None:
        if self._registry is None:
            self._framing = Encoder(self.model), None
            return
        try:
            tag = tag_of(self._registry.register(self.topic, self._guid_header))
        except DriftgaugeError as error:
            self._registry_error = str(error)
            return
        if self._guid_header:
            self._framing = Encoder(self.model, b""), [(SCHEMA_HEADER, tag)]
        else:
            self._framing = Encoder(self.model, tag), None

    def _drop_for_registry(self, events: int) -> int:
        """A server must start and serve while the registry is down, so later attempts run beside it."""
        self._outbox.lose("dropped", events, self._registry_error)
        if monotonic() >= self._next_attempt:
            self._next_attempt = monotonic() + REGISTRY_RETRY_SECONDS
            threading.Thread(target=self._find_framing, daemon=True).start()
        return 0
