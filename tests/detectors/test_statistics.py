"""Each statistic against scipy, scikit-learn or its textbook formula."""

import tracemalloc

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import pdist
from sklearn.metrics.pairwise import rbf_kernel

from driftgauge.detectors import DETECTORS
from driftgauge.detectors.density import KernelDensity
from driftgauge.detectors.kernels import permuted_windows


@pytest.fixture(params=range(3))
def samples(request):
    """Sizes that cross a tile's edge, far from the origin."""
    rng = np.random.default_rng(request.param)
    n, m, d = rng.integers(520, 700), rng.integers(20, 600), rng.integers(2, 9)
    return rng.normal(1000, 1, (n, d)), rng.normal(1000.05, 1.05, (m, d))


@pytest.mark.parametrize("decimals", [12, 0])
def test_ks_agrees_with_scipy(samples, decimals):
    a, b = (rows.round(decimals) for rows in samples)
    ks, expected = DETECTORS["ks"](a, 0), stats.ks_2samp(a, b, method="asymp")
    assert ks.by_feature(*ks.places(b)) == pytest.approx(expected.statistic)
    assert ks.test(b).p_value == pytest.approx(min(1, a.shape[1] * expected.pvalue.min()))


def test_cvm_agrees_with_scipy(samples):
    a, b = samples
    cvm, expected = DETECTORS["cvm"](a, 0), stats.cramervonmises_2samp(a, b, method="asymptotic")
    assert cvm.by_feature(*cvm.places(b)) == pytest.approx(expected.statistic)
    assert cvm.test(b).p_value == pytest.approx(min(1, a.shape[1] * expected.pvalue.min()), abs=1e-6)


def test_cvm_crosses_ties_in_a_straight_line(samples):
    a, b = (rows.round() for rows in samples)
    n, m = len(a), len(b)
    expected = []
    for x, y in zip(a.T, b.T, strict=True):
        values, counts = np.unique(np.append(x, y), return_counts=True)
        gaps = [np.mean(x <= value) - np.mean(y <= value) for value in values]
        path = np.interp(np.arange(1, n + m + 1), [0, *counts.cumsum()], [0, *gaps])
        expected.append(n * m / (n + m) ** 2 * np.square(path).sum())
    cvm = DETECTORS["cvm"](a, 0)
    assert cvm.by_feature(*cvm.places(b)) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["ks", "cvm", "syncstream-stat", "mmd", "lsdd"])
def test_threshold_and_p_value_tell_the_same(name):
    rng = np.random.default_rng(0)
    detector = DETECTORS[name](rng.normal(size=(300, 3)), 0)
    outcomes = [detector.test(rng.normal(shift, size=(80, 3))) for shift in np.linspace(0, 0.5, 40)]
    level = 0.01 if name == "syncstream-stat" else 0.05
    assert [outcome.drift for outcome in outcomes] == [outcome.p_value <= level for outcome in outcomes]
    assert {outcome.drift for outcome in outcomes} == {False, True}


def test_mmd_and_its_permutations_agree_with_the_whole_kernel_matrix(samples):
    a, b = samples
    mmd = DETECTORS["mmd"](a, 0)
    assert mmd.kernel.bandwidth == pytest.approx(np.median(pdist(a)))
    kernel = rbf_kernel(np.vstack([a, b]) - 1000, gamma=0.5 / np.median(pdist(a)) ** 2)
    np.fill_diagonal(kernel, 0)
    n, m = len(a), len(b)
    values = [
        x @ kernel @ x / (n * (n - 1)) + y @ kernel @ y / (m * (m - 1)) - 2 * x @ kernel @ y / (n * m)
        for y in permuted_windows(n, m, 0).T.astype(float)
        for x in [1 - y]
    ]
    outcome = mmd.test(b)
    assert outcome.statistic == pytest.approx(values[0], abs=1e-6)
    assert outcome.threshold == pytest.approx(sorted(values[1:])[-5], abs=1e-6)


def test_lsdd_and_its_permutations_agree_with_the_linear_system(samples):
    a, b = (rows - 1000 for rows in samples)
    lsdd = DETECTORS["lsdd"](a, 0)
    order = np.random.default_rng(0).permutation(len(a))
    centres, compared = a[lsdd.centre_rows], a[order[len(lsdd.centre_rows) :]]
    gamma = 0.5 / np.median(pdist(a)) ** 2
    overlaps = rbf_kernel(centres, gamma=gamma / 2)
    responses = rbf_kernel(np.vstack([compared, b]), centres, gamma=gamma)
    values = []
    for in_window in permuted_windows(len(compared), len(b), 0).T.astype(bool):
        h = responses[~in_window].mean(axis=0) - responses[in_window].mean(axis=0)
        theta = np.linalg.solve(overlaps + lsdd.penalty * np.eye(len(centres)), h)
        values.append(2 * h @ theta - theta @ overlaps @ theta)
    outcome = lsdd.test(b)
    assert outcome.statistic == pytest.approx(values[0], rel=1e-4)
    assert outcome.threshold == pytest.approx(sorted(values[1:])[-5], rel=1e-4)


def test_syncstream_stat_on_one_feature_is_brunner_and_munzels(samples):
    a, b = (rows[:, :1].round(1) for rows in samples)
    expected = abs(stats.brunnermunzel(a[:, 0], b[:, 0]).statistic)
    assert DETECTORS["syncstream-stat"](a, 0).statistic(b) == pytest.approx(expected)


def test_angle_ignores_the_sign_unless_asked():
    rows = np.random.default_rng(0).exponential(size=(200, 2)) * [5, 1]
    assert DETECTORS["syncstream-pca"](rows, 0).statistic(-rows) == pytest.approx(0, abs=1e-4)
    assert DETECTORS["syncstream-pca-signed"](rows, 0).statistic(-rows) == pytest.approx(180)


def test_density_agrees_with_scipy_even_with_redundant_columns(samples):
    a, b = samples
    b = np.vstack([b, b[:1] + 20])
    expected = stats.gaussian_kde(a.T).logpdf(b.T)
    for widen in (lambda rows: rows, lambda rows: np.c_[rows * 1e5, rows.sum(axis=1), np.ones(len(rows))]):
        logs = KernelDensity(widen(a)).log_density(widen(b))
        assert logs - logs[0] == pytest.approx(expected - expected[0], rel=1e-6, abs=1e-4)


def test_scd_needs_the_other_direction_to_see_a_narrower_window():
    rng = np.random.default_rng(0)
    reference, narrow = rng.normal(size=(1000, 2)), rng.normal(0, 0.5, (400, 2))
    found = {name: DETECTORS[name](reference, 0).test(narrow).drift for name in DETECTORS if "scd" in name}
    assert found == {"scd": False, "scd-bidirectional": True, "scd-inverted": True}


def test_mmd_on_20000_against_20000_rows_never_holds_the_kernel_matrix():
    reference, window = np.random.default_rng(0).normal(size=(2, 20_000, 4))
    tracemalloc.start()
    outcome = DETECTORS["mmd"](reference, 0).test(window + 0.05)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert outcome.drift
    assert peak < 100e6
