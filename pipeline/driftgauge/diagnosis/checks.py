"""The order of the checks, and those of the cluster and the store."""

from collections.abc import Callable, Iterator
from functools import cache, partial

from confluent_kafka.admin import AdminClient

from driftgauge.diagnosis.events import check_events
from driftgauge.diagnosis.findings import Finding, Remarks, some
from driftgauge.errors import DriftgaugeError
from driftgauge.formats.store import Store, Unreadable
from driftgauge.formats.wire import Decoder
from driftgauge.streaming import topics
from driftgauge.streaming.permissions import granted, lacking
from driftgauge.streaming.worker.prepare import check_compacted, needed_acls, needed_topics
from driftgauge.streaming.worker.settings import WorkerSettings


def diagnose(settings: WorkerSettings, store_url: str, decoder: Decoder) -> Iterator[Finding]:
    """Yields each finding as soon as it is known. A check that fails stops only those that rest on it."""
    admin, store = cache(partial(topics.connect, settings.cluster)), cache(partial(Store, store_url))
    checks: list[tuple[str, set[str], Callable[[], Remarks]]] = [
        ("connection", set(), lambda: _connection(admin(), settings)),
        ("permissions", {"connection"}, lambda: _permissions(admin(), settings)),
        ("topics", {"connection"}, lambda: _topics(admin(), settings)),
        ("store", set(), lambda: _store(store())),
        ("events", {"connection", "store"}, lambda: check_events(admin(), settings, store(), decoder)),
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
        yield "warn", f"No revision is active for {some(idle)}. Run `driftgauge calibrate`."
