"""A worker's metrics, built at scrape time from what it has committed, so that no series goes stale."""

import time
from collections import defaultdict
from collections.abc import Iterator

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from driftgauge.limits import MAX_LABEL_SERIES
from driftgauge.method.verdict import LabelVerdict, Verdict, fdd_ratio
from driftgauge.monitoring.metrics import METRICS, STATES
from driftgauge.streaming.worker.catalog import Catalog
from driftgauge.streaming.worker.status import Feed, ModelStatus, Status

Sample = tuple[str, tuple[str, ...], float | None]
"""A metric's name without the prefix, its label values, and its value. None gives no series."""

_MODEL_COUNTS = (
    "events", "skipped_events", "late_events", "windows", "drift_windows", "alert_windows", "over_threshold_windows",
)  # fmt: skip


class WorkerCollector(Collector):
    def __init__(self, topic: str, status: Status, catalog: Catalog) -> None:
        self._topic, self._status, self._catalog = topic, status, catalog

    def collect(self) -> Iterator[Metric]:
        samples = defaultdict(list)
        with self._status.lock:
            for name, labels, value in self._samples():
                if value is not None:
                    samples[f"driftgauge_{name}"].append((labels, float(value)))
        for metric in METRICS:
            kind = CounterMetricFamily if metric.kind == "counter" else GaugeMetricFamily
            family = kind(metric.name, metric.help, labels=metric.labels)
            for labels, value in samples[metric.name]:
                family.add_metric(labels, value)
            yield family

    def _samples(self) -> Iterator[Sample]:
        status = self._status
        yield "store_up", (), self._catalog.store_up
        yield from (("baseline_unreadable", (model,), 1) for model in self._catalog.unreadable)
        yield from (("dead_letters_total", (reason,), count) for reason, count in status.dead_letters.items())
        yield from (
            ("consumer_lag", (self._topic, str(partition)), lag) for partition, lag in status.lag.items()
        )
        yield from (
            ("transactions_total", (outcome,), status.counts[outcome]) for outcome in ("committed", "aborted")
        )
        for name in ("lost_offsets", "input_bytes", "checkpoint_bytes"):
            yield f"{name}_total", (), status.counts[name]
        for model, model_status in status.models.items():
            for name, labels, value in _model_samples(model_status, status.stale_seconds):
                yield name, (model, *labels), value


def _model_samples(status: ModelStatus, stale_seconds: float) -> Iterator[Sample]:
    """Of several partitions, the worst one speaks. One that has fallen silent speaks only if all have."""
    fresh = [feed for feed in status.feeds.values() if feed.heard > time.time() - stale_seconds]
    feeds = fresh or list(status.feeds.values())
    yield from ((f"{name}_total", (), status.counts[name]) for name in _MODEL_COUNTS)
    yield "last_alert_timestamp_seconds", (), status.alerted
    current = _state(fresh)
    yield from (("model_state", (state,), state == current) for state in STATES)
    if last := [feed.last for feed in feeds if feed.last]:
        yield "drift", (), any(record.drift for record in last)
        yield "alert", (), any(record.alert for record in last)
        newest = max(feeds, key=lambda feed: feed.written)
        yield "baseline_revision", (), newest.last.revision if newest.last else None
        yield "last_window_timestamp_seconds", (), newest.written
    if scored := [feed.last_scored for feed in feeds if feed.last_scored]:
        worst = max(scored, key=lambda record: _ratio(record) or 0)
        yield from _fdd_samples("", (), worst)
        yield from (("distance", (name,), value) for name, value in worst.distances.items())
        yield "p_value", (), min((r.p_value for r in scored if r.p_value is not None), default=None)
        yield "effect", (), max((r.effect for r in scored if r.effect is not None), default=None)
    for entry in _shown_labels(feeds, stale_seconds):
        yield from _fdd_samples("label_", (entry.label,), entry)
        yield "label_drift", (entry.label,), entry.drift


def _state(fresh: list[Feed]) -> str:
    if not fresh:
        return "stale"
    if not max(fresh, key=lambda feed: feed.heard).has_baseline:
        return "no_baseline"
    return (
        "healthy" if any(feed.last and feed.last.status == "scored" for feed in fresh) else "too_few_events"
    )


def _shown_labels(feeds: list[Feed], stale_seconds: float) -> list[LabelVerdict]:
    """Those that drift, then the most common, which keeps the set of series steady."""
    entries = [
        entry
        for feed in feeds
        for entry, written in feed.labels.values()
        if written > feed.written - stale_seconds
    ]
    worst = {
        entry.label: entry for entry in sorted(entries, key=lambda entry: (entry.drift, _ratio(entry) or 0))
    }
    ranked = sorted(worst.values(), key=lambda entry: (not entry.drift, -entry.baseline_share, entry.label))
    return ranked[:MAX_LABEL_SERIES]


def _fdd_samples(prefix: str, labels: tuple[str, ...], verdict: Verdict | LabelVerdict) -> Iterator[Sample]:
    yield f"{prefix}fdd", labels, verdict.fdd
    yield f"{prefix}fdd_threshold", labels, verdict.threshold
    yield f"{prefix}fdd_ratio", labels, _ratio(verdict)


def _ratio(verdict: Verdict | LabelVerdict) -> float | None:
    return fdd_ratio(verdict.fdd, verdict.threshold)
