"""The things that go wrong. Each method causes one fault, and mends it."""

import random
import signal
import time
from collections import Counter
from pathlib import Path

from confluent_kafka import IsolationLevel, TopicPartition
from confluent_kafka.admin import OffsetSpec

from tests.faults.load import PARTITIONS, WINDOWS
from tests.support.commands import eventually

SESSION_SECONDS = 3
SETTINGS = {
    "DRIFTGAUGE_COMMIT_INTERVAL": "300ms",
    "DRIFTGAUGE_KAFKA_SESSION_TIMEOUT_MS": str(SESSION_SECONDS * 1000),
    "DRIFTGAUGE_KAFKA_HEARTBEAT_INTERVAL_MS": "500",
    "DRIFTGAUGE_KAFKA_TRANSACTION_TIMEOUT_MS": "6000",
}


class Faults:
    """Three workers. The first reaches the broker through the relay."""

    def __init__(self, rig, broker, relay, load, seed, sabotage=""):
        self.rig, self.broker, self.relay, self.load = rig, broker, relay, load
        self.random = random.Random(seed)
        self.environment = {**SETTINGS, "FAULTS_SABOTAGE": sabotage}
        self.done = Counter()
        self.workers = [self._start(slot) for slot in range(3)]
        for slot in range(3):
            self._await_work(slot)

    def cause(self, fault):
        try:
            getattr(self, fault)(self.random.randrange(3))
        except (AssertionError, TimeoutError):
            for worker in self.workers:
                worker.process.send_signal(signal.SIGQUIT)
            time.sleep(1)
            raise
        self.done[fault] += 1
        time.sleep(self.random.uniform(0, 1.5))

    def await_start(self, slot):
        eventually(lambda: self.workers[slot].get("/readyz"), 120)
        return self.workers[slot]

    def kill(self, slot):
        self.workers[slot].get("/healthz")  # Raises if the worker ended by itself.
        self.workers[slot].kill()
        self.workers[slot] = self._start(slot)

    def kill_in_transaction(self, slot):
        worker = self._await_work(slot)
        worker.process.send_signal(signal.SIGUSR1)
        assert worker.process.wait(90) == -signal.SIGKILL
        time.sleep(0.3)
        # It counts only if the broker shows writes that are neither committed nor aborted.
        stable = self._checkpoint_ends(IsolationLevel.READ_COMMITTED)
        written = self._checkpoint_ends(IsolationLevel.READ_UNCOMMITTED)
        time.sleep(0.7)
        still = self._checkpoint_ends(IsolationLevel.READ_COMMITTED)
        self.done["seen open"] += any(a == c < b for a, b, c in zip(stable, written, still, strict=True))
        self.workers[slot] = self._start(slot)

    def zombie(self, slot):
        """Stop a worker that has records in hand, until the others have done its work again."""
        worker = self._await_work(slot)
        worker.process.send_signal(signal.SIGUSR2)
        eventually(lambda: ") T " in Path(f"/proc/{worker.process.pid}/stat").read_text())
        self._resume_after_takeover(slot)

    def freeze(self, slot):
        self._await_work(slot).process.send_signal(signal.SIGSTOP)
        self._resume_after_takeover(slot)

    def leave_and_join(self, slot):
        assert self._await_work(slot).stop() == 0
        time.sleep(self.random.uniform(0, 2))
        self.workers[slot] = self._start(slot)

    def restart_broker(self, _slot):
        for slot in range(3):
            self._await_work(slot)  # A worker that starts without a broker gives up, as it should.
        self.broker.kill()
        self.broker.start()

    def cut_network(self, _slot):
        self._await_work(0)
        self.relay.flowing.clear()
        time.sleep(self.random.uniform(1, 3 * SESSION_SECONDS))
        self.relay.flowing.set()

    def swap_baseline(self, _slot):
        self.load.swap_baseline(self.random.choice(list(WINDOWS)))

    def pause_traffic(self, _slot):
        self.load.flowing.clear()
        self.rig.catch_up()
        time.sleep(4.5)
        self.load.flowing.set()

    def _resume_after_takeover(self, slot):
        time.sleep(SESSION_SECONDS + 1)
        self.rig.catch_up()
        self.workers[slot].process.send_signal(signal.SIGCONT)

    def _start(self, slot):
        route = {"DRIFTGAUGE_BOOTSTRAP": self.relay.address} if slot == 0 else {}
        return self.rig.start_worker(module="tests.faults.worker", **self.environment, **route)

    def _await_work(self, slot):
        worker = self.workers[slot]
        before = worker.metric("transactions_total", outcome="committed")
        eventually(lambda: worker.metric("transactions_total", outcome="committed") > before, 120)
        return worker

    def _checkpoint_ends(self, isolation):
        places = {
            TopicPartition(self.rig.settings.checkpoint_topic, p): OffsetSpec.latest()
            for p in range(PARTITIONS)
        }
        self.rig.admin.list_topics(timeout=30)  # The leaders' epochs change when the broker restarts.
        ends = self.rig.admin.list_offsets(places, isolation_level=isolation)
        return [ends[place].result().offset for place in places]
