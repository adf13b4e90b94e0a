"""Steady traffic of several models, with drifts, late events and bad messages."""

import itertools
import threading
import time

import numpy as np
from confluent_kafka import Producer

from tests.support.streams import activate, draw, messages, small_gauge

PARTITIONS = 6
WINDOWS = {"count-a": 60, "count-b": 110, "time-a": "1s", "time-b": "2s"}
TICK_SECONDS = 0.05


class Load:
    def __init__(self, rig, seed):
        self._rig, self._rng = rig, np.random.default_rng(seed)
        self.flowing, self._done = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._publish)
        self._failures = []
        self._revisions = itertools.count(1)
        for model in WINDOWS:
            self.swap_baseline(model)

    def swap_baseline(self, model):
        activate(self._rig.store, model, small_gauge(WINDOWS[model], "300ms", seed=next(self._revisions) % 3))

    def __enter__(self):
        self.flowing.set()
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        self._thread.join()
        assert not self._failures

    def _publish(self):
        rng = self._rng
        settings = {
            "enable.idempotence": True,
            "on_delivery": lambda error, _: error and self._failures.append(error),
        }
        producer = Producer(self._rig.cluster.config(settings))
        for tick in itertools.count():
            if self._done.wait(TICK_SECONDS):
                break
            if not self.flowing.is_set():
                continue
            for place, model in enumerate(WINDOWS):
                embeddings, labels = draw(12, rng.integers(2**32), shift=0.6 * (tick // 150 % 3 == 1))
                embeddings[rng.random(12) < 0.002, 0] = np.nan
                times = time.time() * 1000 - rng.choice([0, 100, 9_000], 12, p=[0.8, 0.19, 0.01])
                for value in messages(model, embeddings, labels, times):
                    partition = int(2 * place + rng.integers(3)) % PARTITIONS
                    damaged = rng.random() < 0.002
                    producer.produce(
                        self._rig.settings.topic, value[:-5] if damaged else value, partition=partition
                    )
            producer.poll(0)
        assert producer.flush(120) == 0
