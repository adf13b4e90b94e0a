"""Apache Kafka in KRaft mode on loopback, for tests, benchmarks and `make kafka`."""

import base64
import hashlib
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

ROOT = Path(__file__).resolve().parent.parent
START_SECONDS = 180


def missing_programs() -> list[str]:
    return [program for program in ("java", "mvn") if not shutil.which(program)]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def classpath(pom: Path = ROOT / "tools" / "kafka" / "pom.xml") -> str:
    """Fetch a pom's dependencies, once."""
    jars = ROOT / ".cache" / f"jars-{hashlib.sha256(pom.read_bytes()).hexdigest()[:12]}"
    if not jars.exists():
        unfinished = jars.with_suffix(f".{uuid.uuid4().hex}")
        goal = ["dependency:copy-dependencies", f"-DoutputDirectory={unfinished}"]
        subprocess.run(["mvn", "-q", "-B", "-f", pom, *goal], check=True, stdout=sys.stderr)
        unfinished.rename(jars)
    return f"{jars}/*"


class Broker:
    """One broker with Kafka's own defaults, apart from what a single node needs.

    `settings` override server properties, and `format_options` go to Kafka's storage tool.
    """

    def __init__(
        self, port: int = 0, settings: Mapping[str, object] | None = None, format_options: Sequence[str] = ()
    ) -> None:
        self.port = port or free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.controller = f"127.0.0.1:{free_port()}"
        self.settings: dict[str, object] = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{self.controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"PLAINTEXT://{self.address},CONTROLLER://{self.controller}",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 2,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 2,
            "group.initial.rebalance.delay.ms": 0,
            **(settings or {}),
        }
        self.cluster_id = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        self._format_options = format_options

    def __enter__(self) -> Self:
        self.folder = Path(tempfile.mkdtemp(prefix="driftgauge-kafka-"))
        self._properties = self.folder / "server.properties"
        settings = {"log.dirs": self.folder / "data", **self.settings}
        self._properties.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        options = [f"--cluster-id={self.cluster_id}", "--config", self._properties, *self._format_options]
        self._java("kafka.tools.StorageTool", "format", *options).wait()
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        shutil.rmtree(self.folder)

    def start(self) -> None:
        """Start on the data that is there, and wait until the broker serves."""
        self.process = self._java("kafka.Kafka", self._properties)
        deadline = time.monotonic() + START_SECONDS
        while "Kafka Server started" not in (log := (self.folder / "log").read_text()):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"Kafka did not start. It needs Java 17 or later.\n{log[-3000:]}")
            time.sleep(0.2)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def _java(self, *arguments: object) -> subprocess.Popen[bytes]:
        command = ["java", "-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", classpath()]
        with (self.folder / "log").open("w") as log:
            return subprocess.Popen([*command, *map(str, arguments)], stdout=log, stderr=log)


if __name__ == "__main__":
    if missing := missing_programs():
        sys.exit(f"Apache Kafka needs Java 17 and Maven. Install: {', '.join(missing)}.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), Broker(int(sys.argv[1])) as broker:
        print(f"Apache Kafka listens on {broker.address}. Ctrl-C stops it and deletes its data.", flush=True)
        broker.process.wait()
