import numpy as np
import pytest
from scipy.stats import spearmanr

from driftgauge.evaluation.drawing import PATTERNS, Drawer
from driftgauge.evaluation.metrics import Accuracy, spearman, spearman_ceiling
from driftgauge.evaluation.splits import Splits
from driftgauge.formats.files import events_from_arrays


def test_accuracy_follows_the_papers_equations():
    accuracy = Accuracy.of([[True] + [False] * 9, [False, False], [True, False], [True, True], [True, True]])
    assert accuracy.by_share == (0.9, 0, 0.5, 1, 1)
    assert (accuracy.misses, accuracy.h_dd) == pytest.approx((0.375, 2 / (1 / 0.9 + 1 / 0.625)))


@pytest.mark.parametrize(("rate", "misses"), [(0, 0.5), (0.1, 0.25), (0.5, 0)])
def test_a_threshold_set_with_hindsight_gives_the_rate_asked_for(rate, misses):
    accuracy = Accuracy.at_rate([np.arange(100.0), np.array([60, 95, 100, 200])], rate)
    assert (accuracy.false_alarms, accuracy.misses) == (rate, misses)


def test_ties_in_the_patterns_cap_the_correlation():
    ceilings = [spearman_ceiling(curve) for curve in PATTERNS.values()]
    assert ceilings == pytest.approx([0.866, 0.935, 0.849], abs=5e-4)
    values, curve = np.random.default_rng(0).random(100), PATTERNS["incremental"]
    assert spearman(values, curve) == pytest.approx(spearmanr(values, curve).statistic)


@pytest.mark.parametrize(("traffic", "share_of_rare"), [("natural", 0.1), ("balanced", 0.5)])
def test_a_window_holds_its_share_of_drift(traffic, share_of_rare):
    stream = events_from_arrays(np.zeros((100, 2)), ["common"] * 90 + ["rare"] * 10)
    drift = events_from_arrays(np.ones((50, 2)), ["common"] * 50)
    drawer = Drawer(Splits(stream, stream, stream, drift), traffic)
    window = drawer.events[drawer.draw(10_000, 0.2)]
    assert (len(window), window.embeddings[:, 0].sum()) == (10_000, 2000)
    assert np.sum(window.labels == "rare") / 8000 == pytest.approx(share_of_rare, abs=0.01)
