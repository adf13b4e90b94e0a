"""Real workers with their defaults, on large shapes and for long. `make test-slow` prints the figures."""

import time
from datetime import datetime
from itertools import islice

import pytest
from confluent_kafka import Producer, TopicPartition

from benchmarks.workload import Workload
from tests.support.commands import eventually
from tests.support.recompute import Differences, audit
from tests.support.streams import activate, draw, messages, small_gauge
from tools.broker import Broker
from tools.rig import Rig

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]


def started(rig, workload):
    gauge = workload.gauge()
    for name in workload.names:
        activate(rig.store, name, gauge)
    worker = rig.start_worker()
    eventually(lambda: worker.get("/readyz"))
    return worker, workload.messages()


def megabytes(worker):
    return round(worker.metric("process_resident_memory_bytes") / 1e6)


@pytest.mark.parametrize(
    ("workload", "events"),
    [
        (Workload(dimension=4608, labels=10, window="100s"), 100_000),
        (Workload(labels=1000, window="1000s"), 1_000_000),
        (Workload(window="1000s"), 1_000_000),
    ],
    ids=["4608 dimensions", "1000 labels", "a million events"],
)
def test_a_long_window_takes_no_more_memory_and_survives_a_kill(rig, workload, events):
    del rig.environment["DRIFTGAUGE_COMMIT_INTERVAL"]
    worker, traffic = started(rig, workload)
    sizes = []
    for _ in range(9):
        rig.send(islice(traffic, events // 10))
        rig.catch_up(600)
        sizes.append(megabytes(worker))
    share = worker.metric("checkpoint_bytes_total") / worker.metric("input_bytes_total")
    print(f"\n{workload}: MB after each tenth {sizes}, checkpoint share {share:.3f}")
    assert worker.metric("transactions_total", outcome="aborted") == 0
    assert max(sizes[5:]) < 1.1 * max(sizes[:5])
    rig.send(islice(traffic, events // 10 + 1000))
    worker.kill()
    rig.start_worker()
    rig.catch_up(600)
    assert rig.records()[0].count == events
    assert audit(rig) == Differences()


def test_200_models_fit_one_worker_and_a_restart_is_quick(rig):
    del rig.environment["DRIFTGAUGE_COMMIT_INTERVAL"]
    worker, traffic = started(rig, Workload(labels=10, models=200))
    producer, start, sizes = Producer(rig.cluster.config()), time.monotonic(), []
    for tick in range(1, 1591):  # 5,000 events a second, up to just before the fourth windows close.
        for value in islice(traffic, 500):
            producer.produce(rig.settings.topic, value)
        producer.flush()
        time.sleep(max(0, start + tick / 10 - time.monotonic()))
        if tick % 50 == 0:
            sizes.append(megabytes(worker))
    rate = 795_000 / (time.monotonic() - start)
    rig.catch_up(5)
    share = worker.metric("checkpoint_bytes_total") / worker.metric("input_bytes_total")
    assert worker.metric("windows_total") == 600
    worker.kill()
    rig.send(islice(traffic, 5000))
    worker = rig.start_worker()
    eventually(lambda: worker.metric("windows_total"), 120)
    assigned = datetime.fromisoformat(worker.logged("partitions assigned")[0]["time"]).timestamp()
    restart = time.time() - assigned
    print(f"\n{rate:.0f} events/s, {max(sizes)} MB, checkpoint share {share:.3f}, restart {restart:.1f} s")
    assert rate > 4900 and max(sizes) < 1500 and share < 0.5 and restart < 15


def test_100_000_label_values_leave_memory_and_series_bounded(rig):
    activate(rig.store, "m", small_gauge(1000))
    worker, sizes = rig.start_worker(), []
    for part in range(10):
        embeddings, labels = draw(20_000, part)
        labels[::2] = range(10_000 * part + 3, 10_000 * (part + 1) + 3)
        rig.send(messages("m", embeddings, labels))
        rig.catch_up()
        sizes.append(megabytes(worker))
    print(f"\nMB after each 10,000 new labels {sizes}")
    assert worker.metric("windows_total") == 200
    assert len(worker.series("label_fdd")) == 3
    assert sizes[-1] < 1.1 * sizes[1]


def test_memory_does_not_grow_in_ten_minutes_at_full_speed(tmp_path):
    # A broker of our own that frees its disk quickly: the events would fill a hundred gigabytes.
    settings = {
        "log.retention.check.interval.ms": 1000,
        "log.initial.task.delay.ms": 1000,
        "log.segment.delete.delay.ms": 0,
        "log.segment.bytes": 1 << 27,
    }
    with Broker(settings=settings) as broker, Rig(broker.address, tmp_path) as rig:
        worker, traffic = started(rig, Workload())
        stretch = list(islice(traffic, 50_000))
        start, sent, sizes = time.monotonic(), 0, {}
        while (minute := int(time.monotonic() - start) // 60) < 10:
            done = int(worker.metric("events_total"))
            sizes.setdefault(minute, []).append(megabytes(worker))
            if sent - done < 400_000:
                rig.send(stretch)
                sent += len(stretch)
                rig.admin.delete_records([TopicPartition(rig.settings.topic, 0, done)])
            else:
                time.sleep(0.1)
        peaks = [max(own) for own in sizes.values()]
        print(f"\n{done:,} events, peak MB in each minute {peaks}")
        assert worker.metric("lost_offsets_total") == 0
        assert max(peaks[2:]) < 1.05 * max(peaks[:2])
