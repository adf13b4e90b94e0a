"""Real workers on a topic of their own, with the peers reading the same events."""

import json
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from confluent_kafka import Producer

from benchmarks.harness import Timing
from benchmarks.peering import run_peer
from benchmarks.workload import Workload
from driftgauge.formats.avro import schema_text
from tests.support.commands import eventually
from tests.support.registry import StandIn
from tools.rig import Rig


class Stage:
    def __init__(self, rig: Rig, workload: Workload, partitions: int) -> None:
        self.rig, self.workload = rig, workload
        self._messages = zip(workload.messages(), cycle(range(partitions)))
        settings = {"transactional.id": f"{rig.settings.group}-load", "transaction.timeout.ms": 600_000}
        self._producer = Producer(rig.cluster.config({"linger.ms": 20, **settings}))
        self._producer.init_transactions(60)
        gauge = workload.gauge()
        for name in workload.names:
            rig.store.activate(name, rig.store.save(name, gauge))
        save(rig.folder / "train", *workload.training())

    def start_worker(self, *options: object) -> None:
        worker = self.rig.start_worker(*options)
        eventually(lambda: worker.logged("partition restored"))

    def ours(self, events: int) -> Timing:
        """The events wait in an open transaction, so that they all arrive when the clock starts."""
        self._producer.begin_transaction()
        for value, partition in islice(self._messages, events):
            while len(self._producer) > 10_000:
                self._producer.poll(0.005)
            self._producer.produce(self.rig.settings.topic, value, "key", partition)
        self._producer.flush()
        before = self.rig.replay().stretches
        scored, cpu, wall = self._total("events_total"), self._cpu(), time.perf_counter()
        self._producer.commit_transaction()
        eventually(lambda: self.rig.replay().stretches != before)
        wall = self.rig.catch_up(600) - wall
        cpu = self._cpu() - cpu
        assert self._total("events_total") - scored == events
        return Timing(cpu / events, wall / events)

    def peer(self, script: str, events: int, scorer: str = "authors") -> Timing:
        workload, settings = self.workload, self.rig.settings
        return run_peer(
            script,
            folder=self.rig.folder,
            bootstrap=self.rig.cluster.bootstrap,
            topic=settings.topic,
            output=settings.dead_letter_topic,
            schema=workload.schema,
            framing=workload.framing,
            prefix=len(workload.prefix),
            window=workload.window if isinstance(workload.window, int) else 1000,
            scorer=scorer,
            events=events,
        )

    def _total(self, metric: str) -> float:
        return sum(worker.metric(metric) for worker in self.rig.workers)

    def _cpu(self) -> float:
        return sum(worker.cpu_seconds for worker in self.rig.workers)


@contextmanager
def staged(bootstrap: str, workload: Workload, partitions: int = 1) -> Iterator[Stage]:
    with ExitStack() as stack:
        rig = stack.enter_context(Rig(bootstrap, Path(stack.enter_context(TemporaryDirectory())), partitions))
        if workload.framing in ("registry", "foreign"):
            registry = stack.enter_context(StandIn())
            registry.add(
                "events",
                json.dumps(workload.schema) if workload.framing == "foreign" else schema_text("event"),
            )
            rig.environment["DRIFTGAUGE_REGISTRY"] = registry.url
        yield Stage(rig, workload, partitions)


def save(path: Path, embeddings: np.ndarray, labels: np.ndarray | None) -> None:
    np.savez(path, embeddings=embeddings, **({} if labels is None else {"labels": labels}))
