"""Follows the drift topic, and keeps a History of it."""

import logging
import threading
import time
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Literal

from confluent_kafka import (
    Consumer,
    KafkaError,
    KafkaException,
    Message,
    TopicCollection,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, TopicDescription

from driftgauge.defaults import READER_GROUP
from driftgauge.errors import DriftgaugeError, Unavailable
from driftgauge.formats.avro import codec
from driftgauge.formats.heads import read_heads
from driftgauge.monitoring.history import MAX_WINDOWS, History, Place
from driftgauge.streaming.reading import FETCHING, READ_COMMITTED, read_stretch, reader
from driftgauge.streaming.settings import Cluster, checking_settings
from driftgauge.windows.record import DriftRecord

log = logging.getLogger(__name__)

READ_BACK = 2 * MAX_WINDOWS
"""Offsets of each partition that a start reads. Every record may have a transaction's marker after it."""
_OFFSET_TAIL = -2000
"""librdkafka takes this minus n as n offsets before the end."""
_BATCH = 1_000
_CHECK_SECONDS = 2
_ANSWER_SECONDS = 4
_REFUSALS = (KafkaError.TOPIC_AUTHORIZATION_FAILED, KafkaError.GROUP_AUTHORIZATION_FAILED)

State = Literal["connecting", "loading", "live", "no_topic", "disconnected"]


@dataclass(frozen=True)
class Status:
    """`foreign` counts the messages that were not drift records."""

    topic: str
    bootstrap: str
    state: State = "connecting"
    problem: str = ""
    records: int = 0
    foreign: int = 0


class Feed(threading.Thread):
    """Joins no group and commits nothing, so any number of monitors see the whole topic.

    Other threads hold `lock` while they read `history`.
    """

    def __init__(self, cluster: Cluster, topic: str) -> None:
        super().__init__(name="drift-feed", daemon=True)
        self.lock = threading.Lock()
        self.history = History()
        self.status = Status(topic, cluster.bootstrap)
        self._cluster = cluster
        self._topic = topic
        self._stopping = threading.Event()
        self._last_error = "no answer"
        self._refusal = ""
        self._offsets: dict[int, int] = {}
        self._loading: set[int] = set()
        self._consumer = self._open()
        self._admin = AdminClient(cluster.config(required={"log_level": 0}))
        self._topic_id: str | None = None
        self._description = self._describe()

    def stop(self) -> None:
        self._stopping.set()
        self.join()

    def run(self) -> None:
        next_check = 0.0
        try:
            while not self._stopping.is_set():
                if time.monotonic() > next_check:
                    self._check_identity()
                    self._check_topic()
                    next_check = time.monotonic() + _CHECK_SECONDS
                self._take(self._consumer.consume(_BATCH, 0.1))
        finally:
            self._consumer.close()

    def fetch(self, partition: int, offset: int) -> DriftRecord:
        """Read one whole record again. Blocks."""
        if self.status.state == "disconnected":
            raise Unavailable(f"Kafka at {self._cluster.bootstrap} does not answer.")
        with reader(self._cluster) as consumer:
            for [message] in read_stretch(consumer, self._topic, partition, offset, offset + 1):
                return codec("drift-record").decode(message.value() or b"", DriftRecord)
        raise DriftgaugeError(f"The topic {self._topic} no longer has this record. Is it compacted?")

    def _open(self) -> Consumer:
        required = {
            **READ_COMMITTED,
            "auto.offset.reset": "earliest",
            "allow.auto.create.topics": False,
            "error_cb": self._note_error,
            "log_level": 0,
        }
        with checking_settings():
            return Consumer(self._cluster.config({**FETCHING, "group.id": READER_GROUP}, required))

    def _note_error(self, error: KafkaError) -> None:
        if error.code() != KafkaError._ALL_BROKERS_DOWN:
            self._last_error = self._cluster.redact(error.str())
        if error.code() in _REFUSALS:  # Kafka says so once, so it stands until something is read.
            self._refusal = self._last_error

    def _describe(self) -> "Future[TopicDescription]":
        wanted = TopicCollection([self._topic])
        return self._admin.describe_topics(wanted, request_timeout=_ANSWER_SECONDS)[self._topic]

    def _check_identity(self) -> None:
        """Only its id gives away a topic that was made anew and has already grown past our offsets."""
        self._admin.poll(0)
        if not self._description.done():
            return
        if not self._description.exception():  # _check_topic reports what is wrong.
            known, self._topic_id = self._topic_id, str(self._description.result().topic_id)
            if known not in (None, self._topic_id):
                self._start_afresh()
        self._description = self._describe()

    def _check_topic(self) -> None:
        """Take up new partitions. A silent topic and a dead broker look alike, until one asks."""
        try:
            topic = self._consumer.list_topics(self._topic, timeout=_ANSWER_SECONDS).topics[self._topic]
        except KafkaException:
            self._take(self._consumer.consume(_BATCH, 0))  # This calls _note_error.
            self._set_state("disconnected", self._last_error)
            return
        if topic.error:
            self._set_state("no_topic", topic.error.str())
            return
        if new := topic.partitions.keys() - self._offsets.keys():
            start = _OFFSET_TAIL - READ_BACK
            self._consumer.incremental_assign([TopicPartition(self._topic, p, start) for p in new])
            self._offsets |= dict.fromkeys(new, -1)
            self._loading |= new
        if self._refusal:
            self._set_state("no_topic", self._refusal)
        else:
            self._set_state("loading" if self._loading else "live")

    def _take(self, messages: list[Message]) -> None:
        values, places = [], []
        for message in messages:
            partition, offset = message.partition() or 0, message.offset() or 0
            if error := message.error():
                self._take_error(error, partition)
            elif offset <= self._offsets[partition]:
                self._start_afresh()
                return
            else:
                self._offsets[partition], self._refusal = offset, ""
                values.append(message.value() or b"")
                places.append(Place(partition, offset, message.timestamp()[1]))
        records = 0
        for head, place in zip(read_heads(values), places, strict=True):
            if head:
                with self.lock:
                    self.history.add(head, place)
                records += 1
        status, foreign = self.status, len(values) - records
        self.status = replace(status, records=status.records + records, foreign=status.foreign + foreign)
        if status.state == "loading" and not self._loading:
            self._set_state("live")

    def _take_error(self, error: KafkaError, partition: int) -> None:
        if error.code() == KafkaError._PARTITION_EOF:
            self._loading.discard(partition)
            self._refusal = ""
        else:
            self._note_error(error)

    def _start_afresh(self) -> None:
        """The topic was made anew or cut back, so the places that we know are void."""
        self._consumer.close()
        self._consumer = self._open()
        self._offsets.clear()
        self._loading.clear()
        with self.lock:
            self.history = History()
        self.status = Status(self._topic, self._cluster.bootstrap)

    def _set_state(self, state: State, problem: str = "") -> None:
        if problem and state != self.status.state:
            log.warning("Cannot read the topic %s at %s: %s", self._topic, self._cluster.bootstrap, problem)
        self.status = replace(self.status, state=state, problem=problem)
