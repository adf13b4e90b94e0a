"""The checks behind `driftgauge doctor`. They write nothing and join no group."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Literal

from confluent_kafka.admin import AdminClient

from driftgauge.errors import DriftgaugeError
from driftgauge.events import Reject
from driftgauge.formats.store import Store, Unreadable
from driftgauge.formats.wire import Decoder
from driftgauge.streaming import topics
from driftgauge.streaming.permissions import granted, lacking
from driftgauge.streaming.replay import Replay
from driftgauge.streaming.worker.prepare import check_compacted, needed_acls, needed_topics
from driftgauge.streaming.worker.settings import WorkerSettings
from driftgauge.windows.partition import PartitionWindows
from driftgauge.windows.window import Revision

SAMPLE_OFFSETS = 100
"""How far back from each partition's end the events are read."""
_NAMES_SHOWN = 5

Level = Literal["ok", "warn", "fail", "skip"]
Remarks = Iterator[tuple[Level, str]]


@dataclass(frozen=True)
class Finding:
    check: str
    level: Level
    text: str


def diagnose(settings: WorkerSettings, store_url: str, decoder: Decoder) -> Iterator[Finding]:
    """Yields each finding as soon as it is known. A check that fails stops only those that rest on it."""
    admin, store = cache(partial(topics.connect, settings.cluster)), cache(partial(Store, store_url))
    checks: list[tuple[str, set[str], Callable[[], Remarks]]] = [
        ("connection", set(), lambda: _connection(admin(), settings)),
        ("permissions", {"connection"}, lambda: _permissions(admin(), settings)),
        ("topics", {"connection"}, lambda: _topics(admin(), settings)),
        ("store", set(), lambda: _store(store())),
        ("events", {"connection", "store"}, lambda: _events(admin(), settings, store(), decoder)),
    ]
    broken: set[str] = set()
    for check, needs, run in checks:
        if missing := sorted(needs & broken):
            yield Finding(check, "skip", f"This needs the {' and the '.join(missing)}.")
            continue
        try:
            yield from (Finding(check, *remark) for remark in run())
        except DriftgaugeError as error:
            broken.add(check)
            yield Finding(check, "fail", str(error))


def _connection(admin: AdminClient, settings: WorkerSettings) -> Remarks:
    cluster = settings.cluster
    protocol = cluster.properties.get("security.protocol", "plaintext").upper()
    yield "ok", f"{cluster.bootstrap} over {protocol}. Brokers: {len(topics.metadata(admin).brokers)}."


def _permissions(admin: AdminClient, settings: WorkerSettings) -> Remarks:
    for acl in needed_acls(settings):
        answer = granted(admin, settings.cluster, acl)
        if answer is None:
            unborn = acl.resource == "topic" and not topics.partition_count(admin, acl.name)
            yield "skip", f"{acl}: {'the topic does not exist yet' if unborn else 'Kafka does not tell'}."
        else:
            yield ("ok", f"{acl}.") if answer else ("fail", lacking(acl))


def _topics(admin: AdminClient, settings: WorkerSettings) -> Remarks:
    for topic in needed_topics(admin, settings):
        partitions = topics.partition_count(admin, topic.name)
        try:
            if not partitions:
                topics.ensure_topics(admin, topic, dry_run=True)
                yield "warn", f"{topic.name!r} does not exist. A worker will create it."
                continue
            if topic.name == settings.checkpoint_topic:
                topics.ensure_partitions(admin, topic.name, topic.partitions, dry_run=True)
                if not check_compacted(admin, topic.name):
                    yield "warn", f"{topic.name!r} must be compacted. To check it, grant DescribeConfigs."
                    continue
            yield "ok", f"{topic.name!r}. Partitions: {partitions}."
        except DriftgaugeError as error:
            yield "fail", str(error)


def _store(store: Store) -> Remarks:
    in_service, idle = 0, []
    for model in store.models():
        try:
            if store.active_revision(model):
                in_service += 1
            else:
                idle.append(model)
        except Unreadable as error:
            yield "fail", f"{model!r}: {error}"
    yield "ok", f"{store.name} answers. Models with an intact active revision: {in_service}."
    if idle:
        yield "warn", f"No revision is active for {_some(idle)}. Run `driftgauge calibrate`."


@dataclass
class _Sample:
    """One model's latest events."""

    accepted: int = 0
    rejects: list[Reject] = field(default_factory=list)
    labels: set[str | None] = field(default_factory=set)

    @property
    def total(self) -> int:
        return self.accepted + len(self.rejects)


def _events(admin: AdminClient, settings: WorkerSettings, store: Store, decoder: Decoder) -> Remarks:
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
        yield "warn", f"Workers skip the events of {_some(unknown)}. Run `driftgauge fit` and `calibrate`."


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
            f"{fits}, but it lacks the labels {_some(strange)}. Check their spelling, or fit again.",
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


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(map(repr, names[:_NAMES_SHOWN])) + more
