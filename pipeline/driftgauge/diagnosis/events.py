"""Whether the latest events on the topic fit their baselines."""

import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from functools import cache

from confluent_kafka.admin import AdminClient

from driftgauge.diagnosis.findings import Level, Remarks, some
from driftgauge.events import Reject
from driftgauge.formats.store import Store, Unreadable
from driftgauge.formats.wire import Decoder
from driftgauge.streaming import topics
from driftgauge.streaming.replay import Replay
from driftgauge.streaming.worker.settings import WorkerSettings
from driftgauge.windows.partition import PartitionWindows
from driftgauge.windows.revision import Revision

SAMPLE_OFFSETS = 100
"""How far back from each partition's end the events are read."""


@dataclass
class _Sample:
    """One model's latest events."""

    accepted: int = 0
    rejects: list[Reject] = field(default_factory=list)
    labels: set[str | None] = field(default_factory=set)

    @property
    def total(self) -> int:
        return self.accepted + len(self.rejects)


def check_events(admin: AdminClient, settings: WorkerSettings, store: Store, decoder: Decoder) -> Remarks:
    if not topics.partition_count(admin, settings.topic):
        yield "skip", f"This needs the topic {settings.topic!r}."
        return
    damaged = set()

    @cache
    def baseline(model: str) -> Revision | None:
        try:
            return store.active_revision(model)
        except Unreadable:  # The store's check has told why.
            damaged.add(model)
            return None

    whole = Replay.between(settings.cluster, settings.topic, decoder, None, None)
    latest = replace(
        whole, stretches={p: offsets[-SAMPLE_OFFSETS:] for p, offsets in whole.stretches.items()}
    )
    samples: dict[str | None, _Sample] = defaultdict(_Sample)
    skipped: Counter[str] = Counter()
    for batch in latest.batches():
        # The worker's own path, so that the two agree on what a bad event is.
        windows = PartitionWindows(settings.topic, batch.partition, lambda model, _: baseline(model))
        outcome = windows.add(batch, time.time_ns() // 1_000_000)
        skipped.update(outcome.skipped)
        for reject in outcome.rejects:
            place = f"partition {batch.partition}, offset {reject.offset}"
            samples[reject.model].rejects.append(replace(reject, detail=f"{reject.detail} ({place})"))
        for model, events in batch.groups:
            if model not in outcome.skipped:
                samples[model].labels.update(events.labels.tolist())
        for model in outcome.windowed:
            samples[model].accepted += outcome.windowed[model] + outcome.late[model]

    if not samples and not skipped:
        yield "warn", f"{settings.topic!r} has no events. Check --topic, and the model servers' producers."
    if nameless := samples.pop(None, None):
        total = skipped.total() + sum(each.total for each in (nameless, *samples.values()))
        yield _rejected("Messages", nameless.rejects, total)
    for name, sample in samples.items():
        yield _fit(str(name), sample, baseline(str(name)))
    if unknown := sorted(skipped.keys() - damaged):
        yield "warn", f"Workers skip the events of {some(unknown)}. Run `driftgauge fit` and `calibrate`."


def _fit(model: str, sample: _Sample, revision: Revision | None) -> tuple[Level, str]:
    if sample.rejects or revision is None:
        return _rejected(f"Events of {model!r}", sample.rejects, sample.total)
    fits = f"{model!r}: {sample.accepted:,} events fit revision {revision.id.number}"
    known = revision.gauge.baseline.labels
    if known and sample.labels == {None}:
        return "warn", f"{fits}, but have no labels. Send them, or check --label-field."
    if known and (strange := sorted(filter(None, sample.labels.difference(known)))):
        return (
            "warn",
            f"{fits}, but it lacks the labels {some(strange)}. Check their spelling, or fit again.",
        )
    return "ok", f"{fits}."


def _rejected(subject: str, rejects: list[Reject], total: int) -> tuple[Level, str]:
    last = rejects[-1]
    remedy = {
        "undecodable": "Check --registry, --event-schema and the --*-field options.",
        "dimension": "Give a new model version a new name, and fit it.",
    }.get(last.reason, "Check the producer.")
    text = (
        f"{subject}: {len(rejects):,} of {total:,} would be dead letters. The last: {last.detail}. {remedy}"
    )
    return "fail" if 2 * len(rejects) >= total else "warn", text
