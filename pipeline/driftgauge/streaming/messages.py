"""From the client's messages to a batch of events."""

from collections.abc import Sequence

import numpy as np
from confluent_kafka import Message

from driftgauge.arrays import Ints
from driftgauge.events import Batch
from driftgauge.formats.wire import Decoder, Envelope


def offsets_of(messages: Sequence[Message]) -> Ints:
    return np.fromiter(map(Message.offset, messages), np.int64, len(messages))


def decode(decoder: Decoder, messages: Sequence[Message], partition: int) -> Batch:
    def envelope(index: int) -> Envelope:
        message = messages[index]
        return Envelope(message.headers(), message.timestamp()[1])  # type: ignore[arg-type]

    if not messages:
        return Batch(partition, [])
    return decoder.decode(list(map(Message.value, messages)), offsets_of(messages), partition, envelope)
