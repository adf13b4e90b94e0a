"""The checks that every detector in the registry must pass."""

import numpy as np
import pytest

from driftgauge.detectors import DETECTORS, fit_detector

# A dominant axis and independent features: what SyncStream's two tests assume.
SCALES = np.array([3.0, 1.0, 1.0])
NOMINAL = {"mmd": 0.05, "lsdd": 0.05, "ks": 0.05, "cvm": 0.05, "syncstream-stat": 0.01}
"""The other rules only bound the error: a fixed angle, or SCD's most cautious split of p."""
SIGNED_ANGLE = "syncstream-pca-signed"
"""For reproduction only: on symmetric data its sign is a coin toss."""

every_detector = pytest.mark.parametrize("name", DETECTORS)
every_sound_detector = pytest.mark.parametrize("name", [name for name in DETECTORS if name != SIGNED_ANGLE])
every_threshold = pytest.mark.parametrize("threshold", ["published", "calibrated"])
every_reference = pytest.mark.parametrize("against", ["fixed", "previous"])


def clean(rng, rows):
    return rng.normal(size=(rows, 3)) * SCALES


def shifted(name, rng, rows):
    """A shift of the mean, but for the detectors that by design see only something else."""
    if name.startswith("syncstream-pca"):
        return clean(rng, rows)[:, ::-1]
    return clean(rng, rows) * 0.3 if name == "scd-inverted" else clean(rng, rows) + 1.5


@every_detector
@every_threshold
def test_same_seed_gives_the_same_outcome_whatever_came_before(name, threshold):
    rng = np.random.default_rng(0)
    reference, other, window = clean(rng, 300), clean(rng, 60), clean(rng, 50)
    first, second = (fit_detector(name, reference, threshold=threshold, resamples=100, seed=7) for _ in "ab")
    first.test(other)
    assert first.test(window) == second.test(window)


@every_sound_detector
def test_published_rule_keeps_its_nominal_error(name):
    rng = np.random.default_rng(1)
    nominal = NOMINAL.get(name, 0.08)
    # Enough windows for 30 alarms, so that the bounds lie three standard deviations away.
    seeds = range(round(30 / nominal / 4))
    tests = (fit_detector(name, clean(rng, 200), threshold="published", seed=seed) for seed in seeds)
    alarms = sum(test.test(clean(rng, 60)).drift for test in tests for _ in range(4))
    assert (14 if name in NOMINAL else 0) <= alarms <= 46


@every_detector
@every_reference
def test_calibrated_threshold_keeps_alpha(name, against):
    rng = np.random.default_rng(2)
    alarms = []
    for seed in range(4):
        rule = {"against": against, "alpha": 0.1, "resamples": 150, "seed": seed}
        test = fit_detector(name, clean(rng, 200), clean(rng, 1500), **rule)
        alarms += [test.test(clean(rng, 40)).drift for _ in range(75)]
    assert 0.03 <= np.mean(alarms) <= 0.16


@every_sound_detector
@every_threshold
@every_reference
def test_finds_a_plain_change(name, threshold, against):
    rng = np.random.default_rng(3)
    test = fit_detector(name, clean(rng, 800), threshold=threshold, against=against, resamples=100)
    assert test.test(shifted(name, rng, 200)).drift


@every_detector
@every_threshold
def test_constant_columns_are_no_drift(name, threshold):
    rng = np.random.default_rng(4)
    constant = np.full((400, 2), 0.1)
    assert not fit_detector(name, constant, threshold=threshold, resamples=100).test(constant[:50]).drift

    if name != SIGNED_ANGLE:
        test = fit_detector(name, np.hstack([clean(rng, 400), constant]), threshold=threshold, resamples=100)
        outcomes = [test.test(np.hstack([clean(rng, 50), constant[:50]])) for _ in range(20)]
        assert sum(outcome.drift for outcome in outcomes) <= 4


@every_detector
@every_threshold
@every_reference
def test_tiny_and_extreme_windows_give_finite_numbers(name, threshold, against):
    rng = np.random.default_rng(5)
    test = fit_detector(name, clean(rng, 8), threshold=threshold, against=against, alpha=0.1, resamples=10)
    for window in (clean(rng, 2), clean(rng, 3), np.ones((5, 3)), clean(rng, 45) * 1e13, clean(rng, 4)):
        with np.errstate(all="raise", under="ignore"):
            outcome = test.test(window)
        assert np.isfinite([outcome.statistic, outcome.threshold]).all()
        assert outcome.p_value is None or 0 <= outcome.p_value <= 1


@every_detector
def test_statistics_of_a_pool_are_those_of_its_windows(name):
    rng = np.random.default_rng(6)
    detector = DETECTORS[name](clean(rng, 600).round(1), 0)
    pool = clean(rng, 700).round(1)
    draws = [rng.integers(700, size=size) for size in (30, 35)]
    expected = [detector.test(pool[draw]).statistic for draw in draws]
    assert detector.statistics(pool, draws) == pytest.approx(expected, rel=1e-4, abs=1e-6)
