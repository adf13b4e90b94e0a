import numpy as np
import pytest

from driftgauge import score
from tests.support.traffic import START, Traffic, joined, raised, rate


def alerts(records):
    return np.flatnonzero([record.alert for record in records])


def test_strong_drift_alerts_at_once_with_its_onset_and_clears_soon():
    traffic = Traffic()
    stream = joined(traffic(6000), traffic.new_class(8000, 0.6), traffic(6000))
    records = score(traffic.gauge(), *stream, times=START + 1000 * np.arange(20_000))
    assert raised(records) == 1
    assert alerts(records)[0] == 31 and 69 <= alerts(records)[-1] <= 74
    assert {(r.onset_offset, r.onset_time) for r in records} == {(None, None), (6000, START + 6_000_000)}
    assert all(record.cause for record in records if record.alert)


@pytest.mark.parametrize("seed", range(4))
def test_faint_drift_that_most_windows_hide_alerts_once_and_clears(seed):
    traffic = Traffic(seed=seed)
    stream = joined(traffic(10_000), traffic.new_class(40_000, 0.05), traffic(20_000))
    records = score(traffic.gauge(history=20_000), *stream)
    assert rate(records[50:250]) < 0.5
    assert raised(records) == 1
    first, last = alerts(records)[[0, -1]]
    assert 50 <= first < 80 and 245 <= last < 290
    assert abs(records[first].onset_offset - 10_000) <= 3000


def test_one_bad_window_is_drift_but_no_alert():
    traffic = Traffic()
    records = score(traffic.gauge(), *joined(traffic(4000), traffic.new_class(200, 0.9), traffic(4000)))
    assert records[20].drift and not len(alerts(records))


def test_a_huge_stream_sees_a_trifle_but_does_not_page():
    traffic = Traffic()
    gauge = traffic.gauge(50_000, history=130_000, resamples=1000)
    embeddings, labels = traffic(600_000)
    records = score(gauge, embeddings + 0.02 * embeddings.std(axis=0), labels)
    assert rate(records) > 0.8 and not len(alerts(records))
    assert score(gauge, *traffic.new_class(150_000, 0.05))[-1].alert


def test_false_alerts_keep_to_a_budget_of_windows():
    traffic = Traffic(dimension=8)
    gauge = traffic.gauge(50, history=30_000, alert_budget_windows=100, min_effect=0)
    assert 1 <= raised(score(gauge, *traffic(100_000))) <= 2 * 2000 / 100


@pytest.mark.parametrize("partitions", [1, 200])
def test_false_alerts_keep_to_a_budget_of_time_over_all_partitions(partitions):
    traffic = Traffic(dimension=8)
    settings = {"alert_budget_ms": 50_000, "min_effect": 0, "alpha": 0.5}
    gauge = traffic.gauge(50, history=30_000, times=START + np.arange(30_000), **settings)
    times = START + np.arange(0, 100_000, partitions)
    streams = (score(gauge, *traffic(len(times)), times=times) for _ in range(partitions))
    assert sum(map(raised, streams)) <= 2 * 100_000 / 50_000
