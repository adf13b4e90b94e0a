"""The least that any worker must do: take the messages from the client, and do FDD's linear algebra."""

import numpy as np
from confluent_kafka import OFFSET_BEGINNING, Message, TopicPartition

from benchmarks.harness import Timing, timed
from benchmarks.workload import Workload
from driftgauge import defaults
from driftgauge.streaming.reading import poll, reader
from tools.rig import Rig


def floor(rig: Rig, workload: Workload, events: int) -> Timing:
    """The window is the same each time, and already split by label."""
    embeddings, labels = workload.draw(int(workload.window), 4)
    groups = [(embeddings, defaults.COMPONENTS)]
    groups += [(embeddings[labels == label], defaults.LABEL_COMPONENTS) for label in range(workload.labels)]
    rng = np.random.default_rng(0)
    spaces = [(rows, rng.standard_normal((workload.dimension, width), np.float32)) for rows, width in groups]

    def work() -> None:
        with reader(rig.cluster) as consumer:
            consumer.assign([TopicPartition(rig.settings.topic, 0, OFFSET_BEGINNING)])
            taken = 0
            while taken < events:
                taken += len(list(map(Message.value, poll(consumer))))
        for _ in range(events // len(embeddings)):
            for rows, basis in spaces:
                projected = (rows @ basis).astype(np.float64)
                np.linalg.eigvalsh(projected.T @ projected)

    return timed(work, events)
