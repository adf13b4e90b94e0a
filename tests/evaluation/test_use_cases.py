"""The verdict on real embeddings. With -s these print the figures of docs/accuracy.md."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from driftgauge.evaluation.drawing import Drawer
from driftgauge.evaluation.protocol import evaluate_gauge
from driftgauge.evaluation.splits import load_splits
from driftgauge.method.baseline import fit_baseline
from driftgauge.method.calibration import calibrate
from driftgauge.method.settings import CalibrationSettings
from driftgauge.method.sizes import WindowSize
from driftgauge.method.verdict import Span
from tests.support.traffic import USE_CASES, bursty_labels, raised, rate

pytestmark = [pytest.mark.slow, pytest.mark.timeout(3600)]
SIZES = [250, 1000]


@cache
def fitted(folder):
    splits = load_splits(folder)
    return splits, fit_baseline(lambda: [splits.train])


def gauge_of(baseline, history, size):
    return calibrate(baseline, [history], WindowSize(events=size), CalibrationSettings())


@cache
def natural(folder, size):
    splits, baseline = fitted(folder)
    return gauge_of(baseline, splits.test, size)


def judged(gauge, rows, positions):
    verdicts, memory = [], None
    for window in positions.reshape(-1, gauge.size.events):
        verdict, memory = gauge.judge(gauge.summarise(rows[window]), Span(0, 0, None, None), memory)
        verdicts.append(verdict)
    return verdicts


def with_labels(codes, wanted, random):
    """Positions of events with the wanted labels, drawn with replacement."""
    positions = np.empty(len(wanted), np.int64)
    for code in np.unique(wanted):
        positions[wanted == code] = random.choice(np.flatnonzero(codes == code), np.sum(wanted == code))
    return positions


def test_the_verdict_is_quiet_and_beats_fdd(data):
    results = {}
    for name in USE_CASES:
        for size in SIZES:
            folder = data / "embeddings" / name
            result = results[name, size] = evaluate_gauge(
                natural(folder, size), Drawer(fitted(folder)[0]), 100
            )
            misses = {rule: round(own.misses, 2) for rule, own in result.accuracy.items()}
            patterns = [round(pattern.spearman, 3) for pattern in result.patterns.values()]
            print(
                name, size, f"{result.accuracy['verdict'].false_alarms:.1%}", misses, result.delay, patterns
            )

    def ratio(ours, fdd):
        ours, fdd = (
            np.array([own.accuracy[rule].misses for own in results.values()]) for rule in (ours, fdd)
        )
        assert (ours < fdd + 0.05).all()
        return ours.sum() / fdd.sum()

    ratios = ratio("verdict", "fdd_at_verdict_rate"), ratio("verdict_at_alpha", "fdd_at_alpha")
    delays = [results[name, 250].delay for name in USE_CASES]
    delay = np.exp(np.mean([np.log(own.alert / own.fdd) for own in delays]))
    print("misses against FDD's", ratios, "delay against FDD's", delay)
    assert max(ratios) <= 0.6 and delay <= 0.5
    assert max(result.accuracy["verdict"].false_alarms for result in results.values()) <= 0.02
    assert sum(result.delay.false_alerts for result in results.values()) <= 2 * len(results)
    for name in USE_CASES[:3]:
        assert all(own.spearman >= own.ceiling - 0.02 for own in results[name, 1000].patterns.values())


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("name", USE_CASES)
@pytest.mark.parametrize("traffic", ["skewed", "bursty"])
def test_false_alarms_hold_on_uneven_traffic(data, traffic, name, size):
    splits, baseline = fitted(data / "embeddings" / name)
    random = np.random.default_rng(0)

    def positions(events, count):
        if traffic == "skewed":
            wanted = random.choice(3, count, p=[0.9, 0.09, 0.01])
        else:
            wanted = bursty_labels(random, len(baseline.labels), count)
        return with_labels(baseline.encode(events.labels), wanted, random)

    gauge = gauge_of(baseline, splits.test[positions(splits.test, len(splits.test))], size)
    verdicts = judged(gauge, gauge.project(splits.stream), positions(splits.stream, 1000 * size))
    print(traffic, name, size, f"{rate(verdicts):.1%}", raised(verdicts), gauge.calibration.doubt)
    assert rate(verdicts) <= 0.02 and raised(verdicts) <= 1


@pytest.mark.parametrize("name", USE_CASES)
def test_the_cause_and_the_shifted_label_are_named(data, name):
    folder, random = data / "embeddings" / name, np.random.default_rng(0)
    (splits, baseline), gauge = fitted(folder), natural(folder, 1000)
    stream, codes = splits.stream, baseline.encode(splits.stream.labels)

    def flagged(shift, positions=None):
        events = replace(stream, embeddings=(stream.embeddings + shift).astype(np.float32))
        positions = random.integers(len(stream), size=100_000) if positions is None else positions
        verdicts = [verdict for verdict in judged(gauge, gauge.project(events), positions) if verdict.drift]
        assert len(verdicts) > 50
        return verdicts

    shift = 0.5 * stream.embeddings[codes == 1].std(axis=0) * random.choice([-1, 1], stream.dimension)
    first = np.mean(
        [own.labels[0].label == baseline.labels[1] for own in flagged(np.outer(codes == 1, shift))]
    )

    shift -= shift @ baseline.batch.components.T @ baseline.batch.components
    outside = np.mean([own.cause == "outside_subspace" for own in flagged(shift)])

    weights = np.where(codes == 0, 4.0, 1.0)
    skewed = random.choice(len(stream), 100_000, p=weights / weights.sum())
    shares = np.mean([own.cause == "label_shares" for own in flagged(0, skewed)])
    print(name, "label first", first, "outside", outside, "shares", shares)
    assert min(first, outside, shares) >= 0.95


@pytest.mark.parametrize("name", USE_CASES)
def test_a_shift_of_a_fiftieth_of_a_deviation_never_pages(data, name):
    folder = data / "embeddings" / name
    stream, gauge = fitted(folder)[0].stream, natural(folder, 1000)
    rows = gauge.project(replace(stream, embeddings=stream.embeddings + 0.02 * stream.embeddings.std(axis=0)))
    verdicts = judged(gauge, rows, np.random.default_rng(0).integers(len(rows), size=300_000))
    print(name, "trifle flagged", rate(verdicts), "alerts", raised(verdicts))
    assert not raised(verdicts)
