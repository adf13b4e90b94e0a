"""Every metric that a worker exports. The collector, the docs and the dashboard's tests read this table."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Metric:
    name: str
    kind: Literal["gauge", "counter"]
    labels: tuple[str, ...]
    help: str


def _metric(name: str, labels: str, text: str) -> Metric:
    kind: Literal["gauge", "counter"] = "counter" if name.endswith("_total") else "gauge"
    return Metric(f"driftgauge_{name}", kind, tuple(labels.split()), text)


STATES = ("healthy", "too_few_events", "no_baseline", "stale")

METRICS = (
    _metric("fdd", "model", "Fréchet Drift Distance of the last scored window."),
    _metric("fdd_threshold", "model", "FDD's threshold for that window's number of events."),
    _metric("fdd_ratio", "model", "FDD divided by its threshold."),
    _metric("drift", "model", "1 if the last window drifted."),
    _metric("alert", "model", "1 during sustained drift. This is the one that pages."),
    _metric("p_value", "model", "How likely a clean window is to look as unusual as the last one."),
    _metric("effect", "model", "Size of the change, on a scale that compares across models."),
    _metric("distance", "model distance", "Other distances that the calibration asked for."),
    _metric("label_fdd", "model label", "FDD of one predicted label, when it was last scored."),
    _metric("label_fdd_threshold", "model label", "That FDD's threshold."),
    _metric("label_fdd_ratio", "model label", "That FDD divided by its threshold."),
    _metric("label_drift", "model label", "1 if the label drifted."),
    _metric("model_state", "model state", f"1 for the model's state, 0 for the others: {', '.join(STATES)}."),
    _metric("baseline_revision", "model", "Baseline revision of the last window."),
    _metric("last_window_timestamp_seconds", "model", "When the last window's record was written."),
    _metric("last_alert_timestamp_seconds", "model", "When this worker last wrote an alert; 0 before any."),
    _metric("events_total", "model", "Events put into windows."),
    _metric("skipped_events_total", "model", "Events skipped because the model has no baseline."),
    _metric("late_events_total", "model", "Events that came after their time window's grace period."),
    _metric("windows_total", "model", "Records written."),
    _metric("drift_windows_total", "model", "Records with drift. Shows a drift between two scrapes."),
    _metric("alert_windows_total", "model", "Records with alert. Shows an alert between two scrapes."),
    _metric("over_threshold_windows_total", "model", "Records whose FDD is above its threshold."),
    _metric("dead_letters_total", "reason", "Dead letters written."),
    _metric("lost_offsets_total", "", "Offsets that retention deleted before they were read."),
    _metric("consumer_lag", "topic partition", "Offsets between the last commit and the partition's end."),
    _metric("transactions_total", "outcome", "Transactions, by outcome: committed or aborted."),
    _metric("input_bytes_total", "", "Bytes of events read."),
    _metric("checkpoint_bytes_total", "", "Bytes of checkpoints written."),
    _metric("store_up", "", "1 if the baseline store answered the last request."),
    _metric("baseline_unreadable", "model", "1 if the active revision is damaged or missing."),
)
