"""One partition in a worker's hands: its windows, and what waits for the next commit."""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from driftgauge.events import Reject
from driftgauge.formats.checkpoint import Checkpoint
from driftgauge.formats.dead_letter import DeadLetter
from driftgauge.formats.wire import Decoder
from driftgauge.streaming.messages import decode, offsets_of
from driftgauge.streaming.reading import Delivery
from driftgauge.streaming.worker.catalog import Catalog
from driftgauge.windows.model import Closed
from driftgauge.windows.partition import PartitionWindows
from driftgauge.windows.record import DriftRecord
from driftgauge.windows.state import rebuild
from driftgauge.windows.window import worth_projecting


@dataclass
class Work:
    """All that a partition has yielded since its last commit. The counters are by model."""

    records: list[DriftRecord] = field(default_factory=list)
    dead_letters: list[DeadLetter] = field(default_factory=list)
    windowed: Counter[str] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)
    late: Counter[str] = field(default_factory=Counter)
    lost_offsets: int = 0
    input_bytes: int = 0


@dataclass
class Task:
    """`committed` is the group's offset for the partition, and `heard` when its last message came."""

    windows: PartitionWindows
    checkpoint: Checkpoint
    catalog: Catalog
    committed: int | None
    work: Work = field(default_factory=Work)
    closed: list[Closed] = field(default_factory=list)
    heard: float = field(default_factory=time.monotonic)
    at_end: bool = False

    @classmethod
    def restored(
        cls,
        topic: str,
        partition: int,
        checkpoint: Checkpoint,
        committed: int | None,
        low: int,
        catalog: Catalog,
    ) -> Self:
        """`low` is the log's first offset, where a partition starts that has never been read."""
        catalog.prepare({model for model in checkpoint.state if model is not None})
        windows, lost = rebuild(topic, partition, catalog.active, checkpoint.state, catalog.pinned)
        task = cls(windows, checkpoint, catalog, committed)
        task.work.dead_letters += [DeadLetter.of(reject, topic, partition) for reject in lost]
        if not checkpoint.state:
            windows.next_offset = low if committed is None else committed
        elif committed not in (None, windows.next_offset):
            # Both are written in one transaction, so an operator has moved the group. None is only expiry.
            task.reset(committed or 0)
        return task

    @property
    def needs_commit(self) -> bool:
        return self.windows.next_offset != self.committed or bool(
            self.windows.changed or self.work.dead_letters
        )

    @property
    def worth_scoring(self) -> bool:
        """No record shows before the commit, so closed windows may wait for others to share their projection."""
        return worth_projecting([one.window for one in self.closed])

    def reset(self, offset: int) -> None:
        self.score()
        self.work.records += self.windows.reset(offset)

    def take(self, delivery: Delivery, decoder: Decoder, log_start: Callable[[], int]) -> None:
        """Put a delivery into windows. If this raises Unavailable, nothing has changed."""
        windows, work, messages = self.windows, self.work, delivery.messages
        batch = self.catalog.admit(decode(decoder, messages, windows.partition))
        if delivery.next_offset - windows.next_offset != len(messages):
            self._report_gaps(delivery, log_start())
        outcome = windows.add(batch, time.time_ns() // 1_000_000)
        windows.next_offset = delivery.next_offset
        self.closed += outcome.closed
        if outcome.rejects:
            by_offset = {message.offset(): message for message in messages}
            for reject in outcome.rejects:
                message = by_offset[reject.offset]
                letter = DeadLetter.of(
                    reject, windows.topic, windows.partition, message.key(), message.value()
                )
                work.dead_letters.append(letter)
        work.windowed.update(outcome.windowed)
        work.skipped.update(outcome.skipped)
        work.late.update(outcome.late)
        work.input_bytes += sum(map(len, messages))
        self.at_end = delivery.at_end
        if messages:
            self.heard = time.monotonic()

    def score(self) -> None:
        closed, self.closed = self.closed, []
        self.work.records += self.windows.score(closed)

    def _report_gaps(self, delivery: Delivery, low: int) -> None:
        """Offsets are also skipped by transactions and compaction. Only those below the log's start are lost."""
        offsets = offsets_of(delivery.messages)
        expected = np.concatenate([[self.windows.next_offset], offsets + 1])
        found = np.minimum(np.concatenate([offsets, [delivery.next_offset]]), low)
        for start, stop in zip(
            expected[expected < found].tolist(), found[expected < found].tolist(), strict=True
        ):
            gap = Reject(
                start, "gap", f"retention deleted offsets {start} to {stop - 1} before they were read"
            )
            self.work.dead_letters.append(DeadLetter.of(gap, self.windows.topic, self.windows.partition))
            self.work.lost_offsets += stop - start
