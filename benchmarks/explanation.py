"""How long the person on call waits: for the events behind a window, and for a long history in the page."""

import io
import json
import shutil
import subprocess
import sys
import time
import uuid
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import urlopen

import fastavro
import numpy as np
from confluent_kafka import Message
from playwright.sync_api import Browser, sync_playwright

from benchmarks.harness import OURS, Result, Timing, compare, timed
from driftgauge import api
from driftgauge.explaining.topic import TopicWindows
from driftgauge.formats.avro import codec
from driftgauge.formats.heads import KEPT_LABELS
from driftgauge.formats.store import Store
from driftgauge.formats.wire import Decoder
from driftgauge.monitoring.server import running_monitor
from driftgauge.sources import topic_source
from driftgauge.streaming.producer import Producer
from driftgauge.streaming.reading import read_stretch, reader
from driftgauge.streaming.replay import Replay, read_offsets
from driftgauge.streaming.settings import Cluster
from driftgauge.streaming.topics import Topic, connect, ensure_topics
from driftgauge.windows.record import DriftRecord
from tests.support.drift_records import label, publish, record

MODEL = "ranker"
DIMENSION = 768
EVENTS = 1_000
WINDOWS = 100_000
LABELS = 1_000


def measure(bootstrap: str) -> Iterator[Result]:
    cluster = Cluster(bootstrap)
    events, drift, long = topics = [f"bench-{uuid.uuid4().hex[:8]}" for _ in range(3)]
    admin = connect(cluster)
    with TemporaryDirectory() as folder:
        try:
            ensure_topics(admin, *(Topic(topic, 1) for topic in topics))
            yield from _explaining(cluster, Store(Path(folder)), events, drift)
            yield from _monitoring(cluster, Store(Path(folder)), long)
        finally:
            for deletion in admin.delete_topics(topics).values():
                deletion.result()


def _explaining(cluster: Cluster, store: Store, topic: str, drift_topic: str) -> Iterator[Result]:
    rng = np.random.default_rng(0)

    def traffic(count: int) -> tuple[np.ndarray, np.ndarray]:
        spread = np.geomspace(1, 0.1, DIMENSION, dtype=np.float32)
        return rng.standard_normal((count, DIMENSION), np.float32) * spread, rng.integers(3, size=count)

    gauge = api.calibrate(api.fit(*traffic(4_000)), *traffic(6_000), window=EVENTS, resamples=1_000)
    store.activate(MODEL, store.save(MODEL, gauge))
    embeddings, labels = traffic(EVENTS)
    embeddings[: EVENTS // 5, :20] += 2
    with Producer(MODEL, cluster.bootstrap, topic, when_full="wait") as producer:
        producer.send_batch(embeddings, labels)
    source = topic_source(Replay.between(cluster, topic, Decoder(), None, None))
    [window] = source.score(MODEL, store.revision(MODEL))
    publish(cluster.bootstrap, drift_topic, [window])

    def explain() -> None:
        assert TopicWindows(cluster, Decoder()).explain(window, gauge).clusters

    def replay() -> None:
        deque(read_offsets(cluster, topic, 0, 0, EVENTS - 1, Decoder()), 0)

    contenders = {OURS: lambda: timed(explain), "floor: replay its offsets": lambda: timed(replay)}
    yield compare("Explain 1,000 events from Kafka", "window", contenders)

    options = [f"--bootstrap={cluster.bootstrap}", f"--drift-topic={drift_topic}", f"--store={store.name}"]
    command = [sys.executable, "-m", "driftgauge", "explain", window.window_id, *options]
    whole = {OURS: lambda: _wall(timed(lambda: subprocess.run(command, check=True, capture_output=True)))}
    yield compare("`driftgauge explain`", "command", whole)


def long_history() -> Iterator[DriftRecord]:
    """A drift in every 10,000 windows. Records hold only as many of the labels as the monitor reads."""
    rng = np.random.default_rng(0)
    quiet = [label(f"label-{number}", rng.uniform(0.4, 0.9)) for number in range(LABELS)]
    loud = [label(f"label-{number}", rng.uniform(1.5, 4)) for number in range(3)]
    for number in range(WINDOWS):
        drifting, first = number % 10_000 >= 9_800, number * KEPT_LABELS % LABELS
        labels = (*loud * drifting, *quiet[first : first + KEPT_LABELS])
        yield record(number, MODEL, rng.uniform(0.5, 0.9) + 2 * drifting, alert=drifting, labels=labels)


def _monitoring(cluster: Cluster, store: Store, topic: str) -> Iterator[Result]:
    publish(cluster.bootstrap, topic, long_history())

    def polls() -> Iterator[list[Message]]:
        with reader(cluster) as consumer:
            for partition, offsets in Replay.between(cluster, topic, Decoder(), None, None).stretches.items():
                yield from read_stretch(consumer, topic, partition, offsets.start, offsets.stop)

    def decode() -> None:
        avro = codec("drift-record")
        for message in chain.from_iterable(polls()):
            fastavro.schemaless_reader(io.BytesIO(message.value()[len(avro.header) :]), avro.schema)

    with ExitStack() as stack:
        urls: list[str] = []

        def start() -> None:
            urls.append(
                stack.enter_context(running_monitor(cluster, store, Decoder(), drift_topic=topic, port=0))
            )
            while json.load(urlopen(f"{urls[0]}api/overview"))["feed"]["state"] != "live":
                time.sleep(0.05)

        contenders = {
            OURS: lambda: timed(start),
            "fastavro": lambda: timed(decode),
            "floor: consume the records": lambda: timed(lambda: deque(polls(), 0)),
        }
        yield compare("Start the monitor on 100,000 windows", "start", contenders, repeats=1)

        browser = stack.enter_context(sync_playwright()).chromium.launch(
            executable_path=shutil.which("chromium")
        )
        for title, everything in (("Open a model's page", False), ("Draw all 100,000 windows", True)):
            yield compare(title, "page", {OURS: lambda e=everything: _open(browser, urls[0], everything=e)})


def _open(browser: Browser, url: str, *, everything: bool) -> Timing:
    with browser.new_page() as page:

        def open_model() -> None:
            page.goto(f"{url}#model={MODEL}")
            page.locator(".ranks").wait_for()

        def draw_all() -> None:
            page.get_by_role("button", name="All", exact=True).click()
            page.get_by_text("10 alerts").wait_for()

        opening = timed(open_model)
        return _wall(timed(draw_all) if everything else opening)


def _wall(timing: Timing) -> Timing:
    """The work was another process's, so this one's CPU time says nothing."""
    return Timing(0, timing.wall)
