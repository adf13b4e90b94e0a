"""What a worker has committed, for metrics and probes. Nothing shows here before its transaction is done."""

import threading
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import get_args

from driftgauge.events import Reason
from driftgauge.limits import MAX_MODELS
from driftgauge.method.verdict import LabelVerdict
from driftgauge.streaming.worker.task import Task, Work
from driftgauge.windows.record import DriftRecord

STUCK_SECONDS = 180
"""Longer than all the timeouts that one turn can run into while Kafka is away."""


@dataclass
class Feed:
    """One model in one partition. Times are seconds since 1970."""

    heard: float
    has_baseline: bool = True
    last: DriftRecord | None = None
    last_scored: DriftRecord | None = None
    written: float = 0.0
    labels: dict[str, tuple[LabelVerdict, float]] = field(default_factory=dict)
    """Each label's last scored verdict under the current revision, and its time."""

    def show(self, record: DriftRecord, now: float) -> None:
        if self.last and self.last.revision != record.revision:
            self.labels, self.last_scored = {}, None
        self.last, self.written = record, now
        if record.status == "scored":
            self.last_scored = record
        self.labels.update({entry.label: (entry, now) for entry in record.labels if entry.status == "scored"})


@dataclass
class ModelStatus:
    feeds: dict[int, Feed] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)
    alerted: float = 0.0


class Status:
    """The worker's thread writes. Readers hold `lock`."""

    def __init__(self, stale_seconds: float) -> None:
        self.lock = threading.Lock()
        self.stale_seconds = stale_seconds
        self.models: dict[str, ModelStatus] = {}
        self.counts: Counter[str] = Counter()
        self.dead_letters: Counter[str] = Counter(dict.fromkeys(get_args(Reason), 0))
        self.lag: dict[int, int] = {}
        self.ready = False
        self._offsets: dict[int, int] = {}
        self._turned = time.monotonic()

    @property
    def stuck(self) -> bool:
        return time.monotonic() - self._turned > STUCK_SECONDS

    def turned(self, *, ready: bool) -> None:
        self._turned, self.ready = time.monotonic(), ready

    def restored(self, partition: int, task: Task) -> None:
        """Show the checkpoint's records at once, so that an alert does not resolve because a worker restarts."""
        with self.lock:
            self._offsets[partition] = task.windows.next_offset
            for model, state in task.windows.models.items():
                written = task.checkpoint.written
                feed = self._feed(model, partition, written[model, "model"])
                if state.last_record:
                    feed.show(state.last_record, written[model, "record"])

    def committed(self, tasks: Mapping[int, Task], checkpoint_bytes: int) -> None:
        with self.lock:
            self.counts.update(committed=1, checkpoint_bytes=checkpoint_bytes)
            for partition, task in tasks.items():
                self._offsets[partition] = task.windows.next_offset
                self._count(partition, task.work, time.time())
                for model, status in self.models.items():
                    feed = status.feeds.get(partition)
                    if feed and feed.has_baseline and model not in task.windows.models:
                        del status.feeds[partition]  # Retired.
            self._prune()

    def aborted(self) -> None:
        with self.lock:
            self.counts["aborted"] += 1

    def lagging(self, partition: int, log_end: int) -> None:
        with self.lock:
            if partition in self._offsets and log_end >= 0:
                self.lag[partition] = max(0, log_end - self._offsets[partition])
            self._prune()

    def revoked(self, partition: int) -> None:
        with self.lock:
            self._offsets.pop(partition, None)
            self.lag.pop(partition, None)
            for status in self.models.values():
                status.feeds.pop(partition, None)
            self._prune()

    def _count(self, partition: int, work: Work, now: float) -> None:
        self.counts.update(lost_offsets=work.lost_offsets, input_bytes=work.input_bytes)
        self.dead_letters.update(letter.reason for letter in work.dead_letters)
        for model, count in work.skipped.items():
            if model in self.models or len(self.models) < MAX_MODELS:
                self.models.setdefault(model, ModelStatus()).counts["skipped_events"] += count
                self.models[model].feeds[partition] = Feed(now, has_baseline=False)
        for model, count in work.windowed.items():
            self._feed(model, partition, now)
            self.models[model].counts.update(events=count, late_events=work.late[model])
        for record in work.records:
            status = self.models.setdefault(record.model, ModelStatus())
            status.feeds.setdefault(partition, Feed(now)).show(record, now)
            over = record.fdd is not None and record.threshold is not None and record.fdd > record.threshold
            status.counts.update(
                windows=1, drift_windows=record.drift, alert_windows=record.alert, over_threshold_windows=over
            )
            if record.alert:
                status.alerted = now

    def _feed(self, model: str, partition: int, heard: float) -> Feed:
        feed = self.models.setdefault(model, ModelStatus()).feeds.setdefault(partition, Feed(heard))
        feed.heard, feed.has_baseline = heard, True
        return feed

    def _prune(self) -> None:
        """A model with a baseline stays, as stale. A name without one goes when its events stop."""
        recent = time.time() - self.stale_seconds
        self.models = {
            model: status
            for model, status in self.models.items()
            if any(feed.has_baseline or feed.heard > recent for feed in status.feeds.values())
        }
