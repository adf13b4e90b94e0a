"""Reading committed messages: in polls, or a known stretch of a partition outside any group."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from confluent_kafka import Consumer, KafkaError, Message, TopicPartition

from driftgauge.defaults import READER_GROUP
from driftgauge.errors import Unavailable
from driftgauge.streaming.settings import Cluster

POLL_BYTES = 6 << 20
"""A larger poll outgrows the processor's cache, and a smaller one pays its fixed costs too often."""
POLL_MESSAGES = 200, 8_000
PATIENCE_SECONDS = 45
"""Longer than a dead worker's open transaction can hold a reader up."""

FETCHING: Mapping[str, Any] = {
    "fetch.queue.backoff.ms": 10,  # The default of 1 s stalls a consumer that drains its queue faster.
    "fetch.wait.max.ms": 100,
    "max.partition.fetch.bytes": 4 << 20,
    "queued.max.messages.kbytes": 32 << 10,
}
READ_COMMITTED: Mapping[str, Any] = {
    "isolation.level": "read_committed",
    "enable.partition.eof": True,
    "enable.auto.commit": False,
    "enable.auto.offset.store": False,
}


def reader(cluster: Cluster) -> AbstractContextManager[Consumer]:
    """A consumer that commits nothing. The client wants a group's name, though it never joins."""
    defaults = {**FETCHING, "group.id": READER_GROUP}
    return closing(Consumer(cluster.config(defaults, {**READ_COMMITTED, "auto.offset.reset": "error"})))


@dataclass
class Delivery:
    """What one poll brought from one partition."""

    messages: list[Message] = field(default_factory=list)
    next_offset: int = -1
    """May lie past the last message: transaction markers and aborted messages take up offsets too."""
    at_end: bool = False
    error: KafkaError | None = None

    def check(self, topic: str, partition: int) -> None:
        if self.error and self.error.code() == KafkaError._AUTO_OFFSET_RESET:
            raise Unavailable(f"Retention has deleted these offsets of {topic!r}, partition {partition}.")
        if self.error:
            raise Unavailable(f"Cannot read {topic!r}, partition {partition}: {self.error.str()}")


class Poller:
    """The client counts messages, so each poll asks for as many as would have made the last one POLL_BYTES.

    It asks for at most twice as many as came, since a few messages, or the notice of a partition's end, say
    little about the size of the next.
    """

    def __init__(self, consumer: Consumer) -> None:
        self._consumer = consumer
        self._wanted = POLL_MESSAGES[0]

    def __call__(self, seconds: float = 0.05) -> list[Message]:
        messages = self._consumer.consume(self._wanted, seconds)
        sample, (least, most) = messages[::16], POLL_MESSAGES
        fitting = POLL_BYTES * len(sample) // max(sum(map(len, sample)), 1)
        self._wanted = max(min(fitting, 2 * len(messages), most), least)
        return messages


def by_partition(messages: list[Message]) -> dict[int, Delivery]:
    """Errors that concern no partition come under -1."""
    deliveries: dict[int, Delivery] = defaultdict(Delivery)
    # A fetch brings long runs of one partition, which are cheaper to handle whole.
    for partition, of_partition in groupby(messages, Message.partition):
        delivery = deliveries[-1 if partition is None else partition]
        for _, group in groupby(of_partition, lambda message: message.error() is None):
            run = list(group)
            error, offset = run[-1].error(), run[-1].offset() or 0
            if error is None:
                delivery.messages += run
                delivery.next_offset, delivery.at_end = offset + 1, False
            elif error.code() == KafkaError._PARTITION_EOF:
                delivery.next_offset, delivery.at_end = offset, True
            else:
                delivery.error = error
    return deliveries


def read_stretch(
    consumer: Consumer, topic: str, partition: int, start: int, stop: int
) -> Iterator[list[Message]]:
    """Yield the committed messages from `start` up to `stop`."""
    position, heard = max(start, 0), time.monotonic()
    poll = Poller(consumer)
    if position < stop:
        consumer.assign([TopicPartition(topic, partition, start)])
    while position < stop:
        deliveries = by_partition(poll())
        for number in deliveries.keys() & {partition, -1}:
            deliveries[number].check(topic, partition)
        delivery = deliveries[partition]
        if delivery.next_offset > position:
            position, heard = delivery.next_offset, time.monotonic()
        elif time.monotonic() - heard > PATIENCE_SECONDS:
            raise Unavailable(
                f"Kafka stopped sending {topic!r}, partition {partition}, at offset {position}."
            )
        if position > stop:
            delivery.messages = [message for message in delivery.messages if (message.offset() or 0) < stop]
        if delivery.messages:
            yield delivery.messages
