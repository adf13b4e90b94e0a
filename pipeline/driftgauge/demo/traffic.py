"""The demo's model server: it gets a baseline, then publishes clean and drifted stretches."""

import time
from collections.abc import Callable, Generator
from dataclasses import replace
from itertools import count, islice

import numpy as np

from driftgauge import api
from driftgauge.demo.digits import DigitsModel
from driftgauge.formats.store import Store
from driftgauge.formats.wire import Decoder
from driftgauge.method.calibration import calibrate
from driftgauge.method.settings import CalibrationSettings
from driftgauge.method.sizes import WindowSize
from driftgauge.sources import topic_source
from driftgauge.streaming.producer import Producer
from driftgauge.streaming.replay import Replay
from driftgauge.streaming.settings import Cluster

MODEL = "digits"
HISTORY_TOPIC = "driftgauge-demo-history"
WINDOW = 500
HISTORY_EVENTS = 12_000
"""About 3.5 MB. The embedded broker keeps 5 MB a partition."""


class Traffic:
    """Endless without `windows`. It is slower if `scraped`: Prometheus needs minutes to show a drift."""

    def __init__(self, cluster: Cluster, seed: int, windows: int | None, *, scraped: bool) -> None:
        self._cluster, self._seed, self._windows = cluster, seed, windows
        self._window_seconds = 2.0 if scraped and not windows else 0.5
        longest = 150 if scraped else 60
        self._cycle = min(windows or longest, longest)
        self._model = DigitsModel(seed)

    def set_up(self, store: Store, say: Callable[[str], None]) -> None:
        say("Fitting a baseline to its embeddings.")
        baseline = api.fit(*self._model.serve(10_000))
        say("Publishing clean history, and calibrating from a replay of it.")
        history = topic_source(self._publish_history())
        settings = CalibrationSettings(resamples=2_000, seed=self._seed)
        gauge = calibrate(baseline, history.events(MODEL), WindowSize(WINDOW), settings)
        store.activate(MODEL, store.save(MODEL, gauge, history.name))

    def publish(self, topic: str) -> Generator[float]:
        """Publish a window's worth at a time, and yield its share of the unseen digit."""
        with self._producer(topic) as producer:
            for number in islice(count(), self._windows):
                due = time.monotonic() + self._window_seconds
                share = _unseen_share(number % self._cycle / self._cycle)
                ids = [f"image-{number * WINDOW + row}" for row in range(WINDOW)]
                producer.send_batch(*self._model.serve(WINDOW, share), ids)
                producer.flush()
                yield share
                time.sleep(max(0, due - time.monotonic()))

    def _publish_history(self) -> Replay:
        before = Replay.between(self._cluster, HISTORY_TOPIC, Decoder(), None, None).stretches
        # Dated as if it had come at the pace of the traffic, since the alert budget is set in time.
        times = time.time() + np.arange(-HISTORY_EVENTS, 0) * self._window_seconds / WINDOW
        with self._producer(HISTORY_TOPIC) as producer:
            producer.send_batch(*self._model.serve(HISTORY_EVENTS), times=times)
        replay = Replay.between(self._cluster, HISTORY_TOPIC, Decoder(), None, None)
        return replace(
            replay, stretches={p: range(before[p].stop, s.stop) for p, s in replay.stretches.items()}
        )

    def _producer(self, topic: str) -> Producer:
        return Producer(MODEL, self._cluster.bootstrap, topic, self._cluster.properties, when_full="wait")


def _unseen_share(phase: float) -> float:
    """Clean, then a growing share, then clean again."""
    return round(float(np.interp(phase, [0.4, 0.6], [0.05, 0.3])), 2) if 0.4 <= phase < 0.75 else 0.0
