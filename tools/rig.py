"""Real worker processes on topics of their own, for tests and benchmarks."""

import json
import os
import subprocess
import sys
import time
import uuid
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self
from urllib.request import urlopen

from confluent_kafka import Producer, TopicPartition
from prometheus_client.parser import text_string_to_metric_families

from driftgauge.formats.avro import codec
from driftgauge.formats.dead_letter import DeadLetter
from driftgauge.formats.store import Store
from driftgauge.formats.wire import Decoder
from driftgauge.streaming import topics
from driftgauge.streaming.reading import read_stretch, reader
from driftgauge.streaming.replay import Replay
from driftgauge.streaming.settings import Cluster
from driftgauge.streaming.worker.settings import WorkerSettings
from driftgauge.windows.record import DriftRecord
from tools.broker import ROOT, free_port


class WorkerProcess:
    def __init__(self, command: Sequence[object], environment: Mapping[str, str], log: Path) -> None:
        self.port, self._log = free_port(), log
        with log.open("w") as output:
            self.process = subprocess.Popen(
                [*map(str, command), "--metrics-port", str(self.port)],
                env={**os.environ, **environment},
                stdout=output,
                stderr=output,
                cwd=ROOT,
            )

    def get(self, path: str) -> str | None:
        """None while the worker does not answer with success. Raises if it has ended."""
        if self.process.poll() is not None:
            raise RuntimeError(f"The worker ended with {self.process.returncode}:\n{self.log[-4000:]}")
        try:
            with urlopen(f"http://127.0.0.1:{self.port}{path}", timeout=10) as response:
                return str(response.read().decode())
        except OSError:
            return None

    def series(self, name: str, **labels: str) -> list[Any]:
        families = text_string_to_metric_families(self.get("/metrics") or "")
        samples = (sample for family in families for sample in family.samples)
        named = (sample for sample in samples if sample.name in (name, f"driftgauge_{name}"))
        return [sample for sample in named if labels.items() <= sample.labels.items()]

    def metric(self, name: str, **labels: str) -> float:
        """The sum of the series that have these labels."""
        return float(sum(sample.value for sample in self.series(name, **labels)))

    @property
    def cpu_seconds(self) -> float:
        """Read from outside, since a scrape would cost the worker some."""
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    @property
    def log(self) -> str:
        return self._log.read_text()

    def logged(self, message: str) -> list[dict[str, Any]]:
        lines = (
            json.loads(line) for line in self.log.splitlines() if line.startswith("{") and line.endswith("}")
        )
        return [line for line in lines if line["message"] == message]

    def stop(self) -> int:
        self.process.terminate()
        return self.process.wait(10)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


class Rig:
    """A store, a group and its topics. Leaving the context ends the workers and deletes the topics."""

    def __init__(self, bootstrap: str, folder: Path, partitions: int = 1) -> None:
        name = f"rig{uuid.uuid4().hex[:10]}"
        self.cluster, self.folder = Cluster(bootstrap), folder
        self.settings = WorkerSettings(
            cluster=self.cluster,
            group=name,
            topic=f"{name}-events",
            drift_topic=f"{name}-drift",
            dead_letter_topic=f"{name}-dead",
        )
        self.store = Store(folder / "store")
        self.url = f"kafka://{bootstrap}/{self.settings.topic}"
        self.environment = {
            "DRIFTGAUGE_BOOTSTRAP": bootstrap,
            "DRIFTGAUGE_STORE": str(folder / "store"),
            "DRIFTGAUGE_GROUP": name,
            "DRIFTGAUGE_TOPIC": self.settings.topic,
            "DRIFTGAUGE_DRIFT_TOPIC": self.settings.drift_topic,
            "DRIFTGAUGE_DEAD_LETTER_TOPIC": self.settings.dead_letter_topic,
        }
        self.workers: list[WorkerProcess] = []
        self.admin = topics.connect(self.cluster)
        topics.ensure_topics(
            self.admin, replace(topics.events_topic(self.settings.topic), partitions=partitions)
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self.workers:
            worker.kill()
        for deletion in self.admin.delete_topics(self.settings.topics, request_timeout=10).values():
            deletion.exception()

    def start_worker(self, *options: object, module: str = "driftgauge", **environment: str) -> WorkerProcess:
        command = [sys.executable, "-m", module, "worker", *options]
        log = self.folder / f"worker-{self.settings.group}-{len(self.workers)}.log"
        self.workers.append(WorkerProcess(command, {**self.environment, **environment}, log))
        return self.workers[-1]

    def send(self, values: Iterable[bytes | None], partition: int = 0, **settings: object) -> None:
        """Publish raw messages, with no key."""
        producer = Producer(self.cluster.config({"enable.idempotence": True, "linger.ms": 20, **settings}))
        for value in values:
            while len(producer) > 20_000:
                producer.poll(0.01)
            producer.produce(self.settings.topic, value, partition=partition)
        if producer.flush(60):
            raise TimeoutError("Kafka did not take all messages")

    def replay(self, topic: str | None = None) -> Replay:
        return Replay.between(self.cluster, topic or self.settings.topic, Decoder(), None, None)

    def records(self) -> list[DriftRecord]:
        return [codec("drift-record").decode(v, DriftRecord) for v in self._values(self.settings.drift_topic)]

    def dead_letters(self) -> list[DeadLetter]:
        return [
            codec("dead-letter").decode(v, DeadLetter) for v in self._values(self.settings.dead_letter_topic)
        ]

    def catch_up(self, seconds: float = 120) -> float:
        """Wait until the running workers have committed all that the topic holds now, and return that moment."""
        ends = {partition: stretch.stop for partition, stretch in self.replay().stretches.items() if stretch}
        deadline = time.monotonic() + seconds
        with reader(Cluster(self.cluster.bootstrap, {"group.id": self.settings.group})) as consumer:
            places = [TopicPartition(self.settings.topic, partition) for partition in ends]
            while any(place.offset < ends[place.partition] for place in consumer.committed(places, seconds)):
                if time.monotonic() > deadline or all(w.process.poll() is not None for w in self.workers):
                    logs = "\n".join(worker.log[-3000:] for worker in self.workers[-3:])
                    raise TimeoutError(f"The workers did not catch up:\n{logs}")
                time.sleep(0.1)
        moment = time.perf_counter()
        time.sleep(0.3)  # Each topic gets a transaction's end marker separately.
        return moment

    def _values(self, topic: str) -> list[bytes]:
        values: list[bytes] = []
        with reader(self.cluster) as consumer:
            for partition, stretch in self.replay(topic).stretches.items():
                for messages in read_stretch(consumer, topic, partition, stretch.start, stretch.stop):
                    values += (message.value() or b"" for message in messages)
        return values
