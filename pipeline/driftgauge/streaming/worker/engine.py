"""The steps of a worker's turn. They block, and all run in one thread."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from driftgauge.errors import Unavailable
from driftgauge.formats.wire import Decoder
from driftgauge.streaming.reading import Delivery
from driftgauge.streaming.topics import connect
from driftgauge.streaming.worker.catalog import Catalog
from driftgauge.streaming.worker.intake import Intake
from driftgauge.streaming.worker.prepare import prepare
from driftgauge.streaming.worker.restore import read_checkpoints
from driftgauge.streaming.worker.settings import WorkerSettings
from driftgauge.streaming.worker.status import Status
from driftgauge.streaming.worker.task import Task, Work
from driftgauge.streaming.worker.transaction import Transactions

log = logging.getLogger(__name__)

RETRY_SECONDS = 1.0
POLL_SECONDS = 0.05


class Engine:
    def __init__(self, settings: WorkerSettings, catalog: Catalog, decoder: Decoder, status: Status) -> None:
        """Raises within seconds if the cluster cannot be used. From then on, the worker waits instead."""
        self.catalog, self.status = catalog, status
        self._settings, self._decoder = settings, decoder
        self._admin = connect(settings.cluster)
        prepare(self._admin, settings)
        self._transactions = Transactions(settings)
        self._transactions.open()
        self._intake = Intake(settings)
        self._tasks: dict[int, Task] = {}
        self._waiting: dict[int, float] = {}
        """Partitions that something unavailable holds up, and when to try each again."""
        self._next_commit = 0.0

    def poll(self) -> dict[int, Delivery]:
        """Bring the tasks in line with the assignment, and fetch their next messages."""
        self._admin.poll(0)
        self._transactions.serve()
        self._take_over()
        deliveries: dict[int, Delivery] = {}
        with self._or_wait(*self._intake.owned):
            deliveries = self._intake.poll(min(POLL_SECONDS, self._settings.commit_seconds / 2))
        for partition in self._intake.take_revocations():
            # The next owner starts from the last commit, so nothing in memory is needed.
            self._tasks.pop(partition, None)
            self._waiting.pop(partition, None)
            self.status.revoked(partition)
        reading = self._intake.owned <= self._intake.placed and not self._waiting
        self.status.turned(ready=reading and self._intake.in_group)
        return deliveries

    def build_windows(self, deliveries: dict[int, Delivery]) -> None:
        """Empties `deliveries`: their memory is in the cache now, and scoring can use it."""
        while deliveries:
            partition, delivery = deliveries.popitem()
            task = self._tasks[partition]
            first = (delivery.messages[0].offset() or 0) if delivery.messages else delivery.next_offset
            with self._or_wait(partition):
                if first < task.windows.next_offset:
                    self._rewound(partition, task)
                else:
                    task.take(delivery, self._decoder, partial(self._log_start, partition))
                    self._waiting.pop(partition, None)

    def score_windows(self) -> None:
        for task in self._tasks.values():
            if task.worth_scoring:
                task.score()

    @property
    def commit_due(self) -> bool:
        return time.monotonic() >= self._next_commit

    def commit(self) -> None:
        self._next_commit = time.monotonic() + self._settings.commit_seconds
        self.catalog.prepare(set())
        with self._or_wait():  # With Kafka away, each partition would wait out a timeout of its own.
            for partition, task in self._tasks.items():
                self._close_idle_windows(partition, task)
        for task in self._tasks.values():
            task.score()
            task.work.records += task.windows.retire()
        if tasks := {partition: task for partition, task in self._tasks.items() if task.needs_commit}:
            self._commit(tasks)
        for partition in self._intake.owned:
            self.status.lagging(partition, self._intake.bounds(partition, cached=True)[1])
        self.catalog.forget_all_but({model for task in self._tasks.values() for model in task.windows.models})

    def close(self) -> None:
        self.commit()
        self._intake.close()

    def _commit(self, tasks: dict[int, Task]) -> None:
        try:
            checkpoint_bytes = self._transactions.commit(tasks, self._intake.membership)
        except Unavailable as error:
            log.warning(
                "transaction failed; restoring", extra={"partitions": sorted(tasks), "error": str(error)}
            )
            self.status.aborted()
            for partition in tasks:
                del self._tasks[partition]
                self._intake.placed.discard(partition)
            return
        self.status.committed(tasks, checkpoint_bytes)
        for task in tasks.values():
            _log_work(task.work)
            task.committed, task.work = task.windows.next_offset, Work()

    def _take_over(self) -> None:
        now = time.monotonic()
        due = {p for p in self._intake.owned - self._intake.placed if self._waiting.get(p, now) <= now}
        if missing := due - self._tasks.keys():
            with self._or_wait(*missing):
                self._restore(missing)
        for partition in due & self._tasks.keys():
            with self._or_wait(partition):
                self._intake.place(partition, self._tasks[partition].windows.next_offset)

    def _restore(self, partitions: set[int]) -> None:
        self._transactions.open()
        committed = self._intake.committed(partitions)
        for partition, checkpoint in read_checkpoints(self._admin, self._settings, partitions):
            with self._or_wait(partition):
                fresh = committed[partition] is None and not checkpoint.state
                low = self._intake.bounds(partition, cached=False)[0] if fresh else 0
                task = Task.restored(
                    self._settings.topic, partition, checkpoint, committed[partition], low, self.catalog
                )
                self._tasks[partition] = task
                self._waiting.pop(partition, None)
                self.status.restored(partition, task)
                log.info(
                    "partition restored", extra={"partition": partition, "offset": task.windows.next_offset}
                )
            self.status.turned(ready=False)

    def _rewound(self, partition: int, task: Task) -> None:
        """The client went back. Follow it only if the log is now shorter than what we have read."""
        low, high = self._intake.bounds(partition, cached=False)
        if task.windows.next_offset > high:
            log.error("the log was cut or made anew", extra={"partition": partition, "offset": low})
            task.reset(low)
        self._intake.placed.discard(partition)

    def _log_start(self, partition: int) -> int:
        return self._intake.bounds(partition, cached=True)[0]

    def _close_idle_windows(self, partition: int, task: Task) -> None:
        idle = task.windows.idle_windows(1000 * (time.monotonic() - task.heard)) if task.at_end else []
        # It may be this process that stood still, so ask the broker where the log ends now.
        if idle and self._intake.bounds(partition, cached=False)[1] <= task.windows.next_offset:
            task.closed += task.windows.close_early("idle", idle)

    @contextmanager
    def _or_wait(self, *partitions: int) -> Iterator[None]:
        """If something is unavailable, hold these partitions for a moment while the others go on."""
        try:
            yield
        except Unavailable as error:
            log.warning("waiting", extra={"partitions": sorted(partitions), "error": str(error)})
            for partition in self._intake.owned.intersection(partitions):
                self._waiting[partition] = time.monotonic() + RETRY_SECONDS
                self._intake.pause(partition)


def _log_work(work: Work) -> None:
    if work.dead_letters:
        first = vars(work.dead_letters[0])
        place = {name: first[name] for name in ("model", "partition", "offset", "reason", "detail")}
        log.warning("dead letters", extra={"count": len(work.dead_letters), **place})
    for record in work.records:
        if record.drift or record.alert:
            place = {"model": record.model, "partition": record.partition, "offset": record.first_offset}
            log.info("alert" if record.alert else "drift", extra={**place, "cause": record.cause})
