import tracemalloc

import numpy as np
import pytest

import driftgauge
from driftgauge import score
from driftgauge.errors import DriftgaugeError
from driftgauge.formats.files import events_from_arrays
from driftgauge.formats.packing import pack
from driftgauge.method import history
from driftgauge.method.calibration import calibrate
from driftgauge.method.settings import CalibrationSettings
from driftgauge.method.sizes import WindowSize
from tests.support.traffic import START, Traffic, bursty_labels, joined, raised, rate


def said(gauge, words):
    return any(words in note for note in gauge.calibration.notes)


def over(verdicts):
    return np.mean([verdict.fdd > verdict.threshold for verdict in verdicts])


def test_the_same_seed_gives_the_same_gauge():
    assert pack(Traffic().gauge(seed=1)) == pack(Traffic().gauge(seed=1))
    assert not np.array_equal(*(Traffic().gauge(seed=seed).calibration.fdd.table for seed in (1, 2)))


@pytest.mark.parametrize("count", [23, 70, 300, 1700])
def test_thresholds_match_any_count_of_a_time_window(count):
    traffic = Traffic(dimension=16)
    gauge = traffic.gauge("1s", history=60_000, times=START + 2 * np.arange(60_000), alpha=0.1)
    records = score(gauge, *traffic(250 * count), times=START + np.arange(250 * count) // count * 1000)
    assert {record.count for record in records} == {count}
    assert 0.03 < over(records) < 0.16 and 0.02 < rate(records) < 0.16
    assert 0.03 < over([label for record in records for label in record.labels if label.scored]) < 0.16


def test_a_window_far_longer_than_the_history_is_quiet_but_not_blind():
    traffic = Traffic(dimension=8)
    gauge = traffic.gauge("1h", history=3000, times=START + 10 * np.arange(3000))
    embeddings, labels = traffic(1_000_000)
    times = START + np.zeros(len(labels), np.int64)
    (clean,), (shifted,) = (score(gauge, embeddings + shift, labels, times=times) for shift in (0, 0.1))
    assert not clean.drift and over([clean, *clean.labels]) == 0
    assert shifted.drift


def test_plain_history_gets_a_held_back_rate_and_no_warning():
    calibration = Traffic().gauge().calibration
    (note,) = calibration.notes
    assert f"{calibration.held_back_rate:.1%}" in note and calibration.held_back_rate <= 0.05
    assert not calibration.history_drifts


@pytest.mark.parametrize("seed", range(3))
def test_bursts_of_labels_widen_only_the_share_signal(seed):
    traffic = Traffic(seed=seed)

    def bursty(count):
        return traffic.labelled(bursty_labels(traffic.random, 3, count))

    gauge = traffic.gauge(history=bursty(6000))
    records = score(gauge, *bursty(60_000))
    assert rate(records) <= 0.02 and over(records) <= 0.03 and not raised(records)
    assert said(gauge, "bursts") and not gauge.calibration.history_drifts
    embeddings, labels = bursty(10_000)
    assert rate(score(gauge, embeddings + 0.15 * traffic.spread, labels)) > 0.9
    assert rate(score(traffic.gauge(), *bursty(10_000))) > 0.5


@pytest.mark.parametrize("seed", range(5))
def test_a_history_of_only_two_bursts_gets_a_wide_guess(seed):
    traffic = Traffic(labels=10, seed=seed)
    gauge = traffic.gauge(250, history=traffic.labelled(bursty_labels(traffic.random, 10, 600)))
    assert rate(score(gauge, *traffic.labelled(bursty_labels(traffic.random, 10, 25_000)))) <= 0.02


@pytest.mark.parametrize("kind", ["cycle", "sessions"])
def test_order_inside_the_labels_widens_the_thresholds(kind):
    traffic = Traffic()

    def ordered(count):
        embeddings, labels = traffic(count)
        if kind == "cycle":
            embeddings[:, :4] += 0.4 * np.sin(np.arange(count) * 2 * np.pi / 2000)[:, None]
        else:
            embeddings += (
                0.5 * traffic.spread * traffic.random.normal(size=(count // 20, 32)).repeat(20, axis=0)
            )
        return embeddings, labels

    gauge = traffic.gauge(history=ordered(16_000))
    records = score(gauge, *ordered(60_000))
    assert rate(records) <= 0.02 and not raised(records) and not gauge.calibration.history_drifts
    embeddings, labels = ordered(10_000)
    assert rate(score(gauge, embeddings + 0.5 * traffic.spread, labels)) > 0.9
    assert rate(score(traffic.gauge(), *ordered(10_000))) > 0.4


@pytest.mark.parametrize("onset", [1000, 3000, 5000])
def test_history_that_drifts_is_reported(onset):
    traffic = Traffic()
    gauge = traffic.gauge(history=joined(traffic(onset), traffic.new_class(6000 - onset, 0.5)))
    assert gauge.calibration.history_drifts and said(gauge, "The history itself drifts")


def test_history_that_was_fitted_on_is_reported():
    traffic = Traffic()
    train = traffic(2000)
    baseline = driftgauge.fit(*train)
    assert said(driftgauge.calibrate(baseline, *train, window=100, resamples=100), "the very data")
    assert not said(
        driftgauge.calibrate(baseline, *traffic(2000), window=100, resamples=100), "the very data"
    )


def test_extrapolation_is_reported():
    assert said(Traffic().gauge(1000, history=500), "under two windows")
    assert said(Traffic().gauge(alpha=1e-4), "Alpha is finer")


def test_history_sorted_by_label_is_not_taken_for_bursts():
    traffic = Traffic()
    gauge = traffic.gauge(history=traffic.labelled(np.repeat([2, 0, 1], 2000)))
    assert said(gauge, "sorted by label") and not said(gauge, "bursts")
    assert rate(score(gauge, *traffic(4000, [0.6, 0.2, 0.2]))) == 1


def test_a_long_history_is_read_in_bounded_memory(monkeypatch):
    monkeypatch.setattr(history, "MAX_ROWS", 8192)
    traffic = Traffic()
    baseline = driftgauge.fit(*traffic(2000))

    def peak(chunks):
        source = (events_from_arrays(*traffic(1000)) for _ in range(chunks))
        tracemalloc.start()
        gauge = calibrate(baseline, source, WindowSize(events=50), CalibrationSettings(resamples=100))
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert gauge.calibration.rows == 1000 * chunks and len(gauge.calibration.sample) == 2000
        return most

    assert peak(256) < 1.2 * peak(16)


def test_the_papers_rule_is_the_trimmed_maximum_over_balanced_windows():
    traffic = Traffic()
    gauge = traffic.gauge(150, history=30_000, method="paper", alpha=0.1)
    balanced = score(gauge, *traffic.labelled(np.arange(60_000) % 3))
    assert 0.05 < rate(balanced) < 0.15
    assert 0.05 < rate([label for record in balanced for label in record.labels]) < 0.15
    natural = score(gauge, *traffic(30_100))
    assert rate(natural) > 0.2
    assert {record.threshold for record in natural} == {balanced[0].threshold}
    assert all(record.drift == (record.fdd > record.threshold) for record in natural)


@pytest.mark.parametrize(
    "size",
    [
        {"seed": 2**64},
        {"window": "9" * 30},
        {"window": "9" * 15 + "d"},
        {"window": "1m", "grace": "9" * 400 + "s"},
    ],
)
def test_a_number_that_would_overflow_is_refused(size):
    traffic = Traffic()
    with pytest.raises(DriftgaugeError, match=r"too long|not a window size|seed"):
        driftgauge.calibrate(driftgauge.fit(*traffic(500)), *traffic(500), **size)


def test_a_history_that_lacks_the_labels_is_pointed_out():
    traffic = Traffic()
    baseline, (embeddings, labels) = driftgauge.fit(*traffic(500)), traffic(500)
    for given in (labels, None):
        notes = driftgauge.calibrate(baseline, embeddings, given, window=100, resamples=100).calibration.notes
        assert any("history with its labels" in note for note in notes) == (given is None)


def test_scoring_with_a_bare_baseline_says_to_calibrate():
    traffic = Traffic()
    with pytest.raises(DriftgaugeError, match="calibrate"):
        score(driftgauge.fit(*traffic(500)), *traffic(100))
