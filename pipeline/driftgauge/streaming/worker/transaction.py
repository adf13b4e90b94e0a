"""Exactly once: records, dead letters, state and offsets become visible together, or not at all."""

import threading
import uuid
from collections.abc import Mapping
from concurrent.futures import Future
from typing import Any

from confluent_kafka import KafkaException, Producer, TopicPartition

from driftgauge.errors import Unavailable
from driftgauge.formats.avro import codec
from driftgauge.streaming.topics import REQUEST_SECONDS, asking_kafka
from driftgauge.streaming.worker.settings import WorkerSettings
from driftgauge.streaming.worker.task import Task
from driftgauge.windows.state import take_changes

_DEFAULTS = {
    "transaction.timeout.ms": 10_000,  # A takeover may wait this long for a dead worker's transaction.
    "compression.type": "lz4",
    "partitioner": "murmur2_random",
    "retry.backoff.ms": 10,  # A transaction is refused until the markers of the one before are written.
    # See `_send_offsets`. Bootstrapping anew brings that hang about, and a failed commit does so anyway.
    "metadata.recovery.strategy": "none",
}
_REQUIRED = {"message.max.bytes": 16_000_000, "batch.size": 900_000, "queue.buffering.max.messages": 0}


class Transactions:
    """One producer for all of a worker's partitions. The consumer group fences it (KIP-447)."""

    def __init__(self, settings: WorkerSettings) -> None:
        self._settings = settings
        self._id = f"{settings.group}-{uuid.uuid4().hex}"
        self._producer: Producer | None = None

    def open(self) -> Producer:
        """After a failure this starts a new producer, which settles the transaction that was left open."""
        if self._producer is None:
            config = self._settings.cluster.config(_DEFAULTS, {**_REQUIRED, "transactional.id": self._id})
            with asking_kafka("start transactions"):
                producer = Producer(config)
                producer.init_transactions(REQUEST_SECONDS)
            self._producer = producer
        return self._producer

    def serve(self) -> None:
        """Hand the client's log lines and errors on. Between transactions, nothing else does."""
        try:
            if self._producer is not None:
                self._producer.poll(0)
        except KafkaException:  # A fatal error, which the client has logged. The next commit starts anew.
            self._producer = None

    def commit(self, tasks: Mapping[int, Task], membership: Any) -> int:
        """Return the checkpoint bytes written. After Unavailable the outcome is unknown: restore the tasks."""
        if membership is None:
            raise Unavailable("This worker is no longer a member of its group.")
        settings, producer = self._settings, self.open()
        # 1. Do the slow work first, so that the transaction is open for as short a time as can be.
        checkpoints = [
            (partition, key, value)
            for partition, task in tasks.items()
            for key, value in task.checkpoint.update(take_changes(task.windows))
        ]
        offsets = [TopicPartition(settings.topic, p, task.windows.next_offset) for p, task in tasks.items()]
        self._producer = None
        with asking_kafka("commit"):
            producer.begin_transaction()
            # 2. The results.
            for task in tasks.values():
                for record in task.work.records:
                    producer.produce(settings.drift_topic, codec("drift-record").encode(record), record.model)
                for letter in task.work.dead_letters:
                    producer.produce(
                        settings.dead_letter_topic, codec("dead-letter").encode(letter), letter.model
                    )
            # 3. The state of what is still open.
            for partition, key, value in checkpoints:
                producer.produce(settings.checkpoint_topic, value, key, partition)
            # 4. The offsets, even unchanged ones: Kafka refuses them from a worker that lost its partitions.
            _send_offsets(producer, offsets, membership)
            producer.commit_transaction(REQUEST_SECONDS)
        self._producer = producer
        return sum(len(key) + len(value or b"") for _, key, value in checkpoints)


def _send_offsets(producer: Producer, offsets: list[TopicPartition], membership: Any) -> None:
    """Once the group's coordinator has been away, librdkafka can ignore this call's timeout and never return.

    So it gets a thread that we can leave behind. That one commits nothing, and the next producer fences it.
    """
    sent: Future[None] = Future()

    def send() -> None:
        try:
            producer.send_offsets_to_transaction(offsets, membership, REQUEST_SECONDS)
            sent.set_result(None)
        except Exception as error:
            sent.set_exception(error)

    threading.Thread(target=send, name="driftgauge-offsets", daemon=True).start()
    try:
        sent.result(REQUEST_SECONDS)
    except TimeoutError:
        raise Unavailable("Kafka could not commit: the group's coordinator did not answer.") from None
