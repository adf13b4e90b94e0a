"""What an operator sees of a worker: metrics, probes, and how it starts and stops."""

import signal
import time

import pytest
from confluent_kafka.admin import ConfigResource

from driftgauge.limits import MAX_LABEL_SERIES
from driftgauge.monitoring.metrics import METRICS
from tests.support.commands import eventually
from tests.support.streams import activate, draw, messages, small_gauge
from tools.broker import ROOT

ODD = '<script>"{a}"\\\n猫'


def state(worker, model):
    return [sample.labels["state"] for sample in worker.series("model_state", model=model) if sample.value]


def test_gauges_show_the_last_record_and_come_back_after_a_restart(rig):
    activate(rig.store, ODD, small_gauge())
    rig.send(messages(ODD, *draw(1050, 0, shift=1)))
    worker = rig.start_worker()
    rig.catch_up()
    last = rig.records()[-1]
    assert [worker.metric(f"{name}_total", model=ODD) for name in ("events", "windows", "drift_windows")] == [
        1050,
        10,
        10,
    ]
    assert worker.get("/healthz") == worker.get("/readyz") == "ok\n"
    assert worker.get("/table") is None

    def check(worker):
        assert worker.metric("fdd", model=ODD) == last.fdd
        assert worker.metric("fdd_ratio", model=ODD) == last.fdd / last.threshold
        assert worker.metric("alert", model=ODD) == 1
        assert worker.metric("last_window_timestamp_seconds") == pytest.approx(time.time(), abs=120)
        shown = {sample.labels["label"]: sample.value for sample in worker.series("label_fdd")}
        assert shown.items() >= {e.label: e.fdd for e in last.labels if e.fdd is not None}.items()
        assert shown

    check(worker)
    assert worker.stop() == 0
    worker = rig.start_worker()
    eventually(lambda: worker.series("fdd"))
    check(worker)


def test_a_models_states_are_distinct_and_a_retired_model_disappears(rig):
    for model in ("healthy", "few"):
        activate(rig.store, model, small_gauge())
    worker = rig.start_worker("--stale-after", "6s")
    eventually(lambda: worker.get("/readyz"))
    rig.send(
        [*messages("healthy", *draw(150, 0)), *messages("few", *draw(5, 0)), *messages("new", *draw(5, 0))]
    )
    expected = {"healthy": ["healthy"], "few": ["too_few_events"], "new": ["no_baseline"]}
    eventually(lambda: {model: state(worker, model) for model in expected} == expected)
    eventually(lambda: state(worker, "healthy") == ["stale"] and not state(worker, "new"))

    rig.store.retire("healthy")
    eventually(lambda: 'model="healthy"' not in worker.get("/metrics"))
    eventually(lambda: [(r.count, r.closed_by) for r in rig.records()] == [(100, "count"), (50, "retired")])


@pytest.mark.partitions(2)
def test_the_worst_partition_speaks_for_a_model_and_revoked_series_disappear(rig):
    activate(rig.store, "m", small_gauge())
    rig.send(messages("m", *draw(500, 0)), partition=0)
    rig.send(messages("m", *draw(500, 1, shift=1)), partition=1)
    first = rig.start_worker()
    rig.catch_up()
    last = {record.partition: record.fdd for record in rig.records()}
    assert [sample.value for sample in first.series("fdd")] == [last[1]]

    second = rig.start_worker()
    eventually(lambda: sorted(worker.metric("fdd") for worker in (first, second)) == [last[0], last[1]])
    eventually(lambda: [len(worker.series("consumer_lag")) for worker in (first, second)] == [1, 1])


def test_label_series_are_bounded(rig):
    activate(rig.store, "m", small_gauge(4000, labels=80, rows=20_000))
    rig.send(messages("m", *draw(4000, 0, labels=80)))
    worker = rig.start_worker()
    rig.catch_up()
    assert sum(entry.status == "scored" for entry in rig.records()[0].labels) > MAX_LABEL_SERIES
    assert len(worker.series("label_fdd")) == MAX_LABEL_SERIES


def test_a_worker_without_its_store_waits_and_skips_nothing(rig):
    rig.send(messages("m", *draw(250, 0)))
    worker = rig.start_worker()
    eventually(lambda: worker.logged("waiting"))
    assert (worker.get("/healthz"), worker.get("/readyz")) == ("ok\n", None)
    eventually(lambda: worker.metric("consumer_lag") == 250)

    worker.process.send_signal(signal.SIGSTOP)  # So that it never sees a store without the model.
    activate(rig.store, "m", small_gauge())
    worker.process.send_signal(signal.SIGCONT)
    rig.catch_up()
    assert [record.first_offset for record in rig.records()] == [0, 100]
    eventually(lambda: worker.get("/readyz"))


def test_a_new_revision_begins_with_the_next_window_even_across_a_restart(rig):
    activate(rig.store, "m", small_gauge())
    events = messages("m", *draw(240, 0))
    rig.send(events[:130])
    worker = rig.start_worker()
    rig.catch_up()
    worker.stop()
    activate(rig.store, "m", small_gauge(40, seed=1))
    rig.send(events[130:])
    rig.start_worker()
    rig.catch_up()
    assert [(record.count, record.revision) for record in rig.records()] == [(100, 1), (100, 1), (40, 2)]


def test_sigterm_commits_what_was_read(rig):
    activate(rig.store, "m", small_gauge())
    worker = rig.start_worker("--commit-interval", "5s")
    eventually(lambda: worker.metric("transactions_total") == 1)
    rig.send(messages("m", *draw(100, 0)))
    eventually(lambda: worker.logged("baseline loaded"))
    assert worker.stop() == 0
    assert len(eventually(rig.records, 5)) == 1
    checkpoints = ConfigResource("topic", rig.settings.checkpoint_topic)
    assert (
        rig.admin.describe_configs([checkpoints])[checkpoints].result()["cleanup.policy"].value == "compact"
    )


def test_liveness_fails_when_the_worker_is_stuck(rig):
    activate(rig.store, "m", small_gauge())
    worker = rig.start_worker(module="tests.faults.worker", FAULTS_STUCK_SECONDS="3")
    eventually(lambda: worker.get("/readyz"))
    rig.send(messages("m", *draw(10, 0)))
    eventually(lambda: worker.get("/healthz") is None and worker.get("/metrics"))


def test_the_docs_list_every_metric():
    page = (ROOT / "docs" / "metrics.md").read_text()
    rows = [f"| `{metric.name}` | {', '.join(metric.labels)} | {metric.help} |" for metric in METRICS]
    assert "\n".join(rows) in page, "\n".join(rows)
