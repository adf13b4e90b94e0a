"""A Kafka producer that can live in a model server: it counts what it loses, and survives a fork."""

import atexit
import ctypes
import logging
import os
import threading
import time
import weakref
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeAlias

import confluent_kafka
from confluent_kafka import KafkaError, KafkaException, Message

from driftgauge.errors import DriftgaugeError
from driftgauge.streaming.settings import checking_settings

Loss: TypeAlias = Literal["dropped", "invalid", "failed"]
Headers: TypeAlias = list[tuple[str, str | bytes | None]]

LOG_SECONDS = 10
EXIT_SECONDS = 5

log = logging.getLogger("driftgauge.producer")


class Outbox:
    """Messages for one topic under one key. A thread of its own collects the delivery reports."""

    def __init__(self, config: dict[str, Any], topic: str, key: str, wait: bool) -> None:
        self._config = {**config, "on_delivery": self._report, "delivery.report.only.error": True}
        self._topic, self._key, self._wait = topic, key.encode(), wait
        self._closed = False
        self._start_afresh()
        with checking_settings():
            self._open()
        _outboxes.add(self)

    def _start_afresh(self) -> None:
        self._client: confluent_kafka.Producer | None = None
        self._lock = threading.Lock()
        self._counts: Counter[str] = Counter()
        self._unreported = 0
        self._last_cause = self._fatal = ""
        self._next_log: dict[Loss, float] = {}

    def counts(self) -> dict[str, int]:
        with self._lock:
            return dict(self._counts)

    def count(self, outcome: str, events: int) -> None:
        with self._lock:
            self._counts[outcome] += events

    def lose(self, loss: Loss, events: int, cause: str) -> None:
        with self._lock:
            self._counts[loss] += events
            self._unreported += events
            self._last_cause = cause.removesuffix(".")
            if due := time.monotonic() >= self._next_log.get(loss, 0):
                self._next_log[loss] = time.monotonic() + LOG_SECONDS
        if due:
            log.error(
                "Events for topic %r are lost (%d %s so far): %s",
                self._topic,
                self._counts[loss],
                loss,
                cause,
            )

    def put(self, messages: Sequence[bytes], headers: Headers | None) -> int:
        """Give the number of messages that the buffer took. The others are counted as lost."""
        taken = 0
        try:
            client = self._open() if self._client is None or self._closed else self._client
            for message in messages:
                while not self._offer(client.produce, message, headers):
                    if not self._wait or self._closed:
                        raise BufferError("the buffer is full, since Kafka is slow or out of reach")
                    time.sleep(0.005)
                taken += 1
        except BufferError as error:
            self.lose("dropped", len(messages) - taken, str(error))
        except KafkaException as error:
            self.lose("dropped", len(messages) - taken, error.args[0].str())
            if error.args[0].code() == KafkaError._FATAL:
                self._client = None
        self.count("accepted", taken)
        return taken

    def _offer(self, produce: Callable[..., None], message: bytes, headers: Headers | None) -> bool:
        try:
            if headers:
                produce(self._topic, message, self._key, headers=headers)
            else:
                produce(self._topic, message, self._key)
        except BufferError:
            return False
        return True

    def flush(self, timeout: float) -> None:
        waiting = 0 if (client := self._client) is None else _drain(client, timeout)
        self._raise_losses()
        if waiting:
            raise DriftgaugeError(
                f"Events for topic {self._topic!r} still wait for Kafka after {timeout:g} s. "
                "Check the broker's address, and the log of driftgauge.librdkafka."
            )

    def retire(self) -> None:
        """Take no more messages. The thread ends once those in the buffer are delivered or have failed."""
        self._closed = True
        self._client = None

    def close(self, timeout: float) -> None:
        self._closed = True
        if (client := self._client) is not None and _drain(client, timeout):
            client.purge()
            _drain(client, 1)
        self.retire()  # Only now, since draining needs the thread.
        self._raise_losses()

    def _raise_losses(self) -> None:
        with self._lock:
            lost, self._unreported = self._unreported, 0
        if lost:
            raise DriftgaugeError(f"{lost:,} events did not reach topic {self._topic!r}: {self._last_cause}.")

    def _open(self) -> confluent_kafka.Producer:
        with self._lock:
            if self._closed:
                raise BufferError("the producer is closed")
            if self._client is None:
                self._client, self._fatal = confluent_kafka.Producer(self._config), ""
                threading.Thread(
                    target=self._serve, args=[self._client], name="driftgauge", daemon=True
                ).start()
            return self._client

    def _serve(self, client: confluent_kafka.Producer) -> None:
        while client is self._client or len(client):
            try:
                client.poll(0.1)
            except KafkaException as error:  # It is fatal, and the messages' reports will not name it.
                self._fatal = error.args[0].str()

    def _report(self, error: KafkaError | None, _: Message) -> None:
        if error is not None:
            unsent = error.code() in (
                KafkaError._PURGE_QUEUE,
                KafkaError._PURGE_INFLIGHT,
                KafkaError._MSG_TIMED_OUT,
            )
            cause = self._fatal or "Kafka did not take them in time; check the broker"
            self.lose("failed", 1, cause if unsent else error.str())


def _drain(client: confluent_kafka.Producer, timeout: float) -> int:
    """Give the number of messages that still wait. Only the outbox's thread polls, so it sees every error."""
    deadline = time.monotonic() + timeout
    while len(client) and time.monotonic() < deadline:
        time.sleep(0.002)
    return len(client)


_outboxes: weakref.WeakSet[Outbox] = weakref.WeakSet()


def _after_fork() -> None:
    for outbox in _outboxes:
        # The parent's client has no threads here, and freeing it would wait for them for ever.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(outbox._client))
        outbox._start_afresh()


@atexit.register
def _at_exit() -> None:
    deadline = time.monotonic() + EXIT_SECONDS
    for outbox in list(_outboxes):
        try:
            outbox.close(max(0, deadline - time.monotonic()))
        except DriftgaugeError as error:
            log.error("%s", error)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
