import numpy as np
import pytest
from scipy.linalg import sqrtm
from sklearn.decomposition import PCA

import driftgauge
from tests.support.traffic import USE_CASES, Traffic


def gaussians(train, window, components):
    pca = PCA(components, svd_solver="full").fit(train.astype(np.float64))
    projected = (pca.transform(rows.astype(np.float64)) for rows in (train, window))
    return [(rows.mean(axis=0), np.cov(rows.T)) for rows in projected]


def oracle(train, window, components):
    (mean, covariance), (other_mean, other) = gaussians(train, window, components)
    return np.sum((mean - other_mean) ** 2) + np.trace(
        covariance + other - 2 * sqrtm(covariance @ other).real
    )


def assert_matches_oracle(train, history, window, components, label_components):
    baseline = driftgauge.fit(*train, components=components, label_components=label_components)
    gauge = driftgauge.calibrate(baseline, *history, window=len(window[1]), resamples=100)
    (record,) = driftgauge.score(gauge, *window)
    assert record.fdd == pytest.approx(oracle(train[0], window[0], components), rel=1e-4)
    assert len(record.labels) == len(set(train[1]))
    for label in record.labels:
        own = (rows[labels.astype(str) == label.label] for rows, labels in (train, window))
        assert label.fdd == pytest.approx(oracle(*own, label_components), rel=1e-4)


@pytest.mark.filterwarnings("ignore:Matrix is")
@pytest.mark.parametrize("count", [1000, 90], ids=["full rank", "fewer events than components"])
def test_fdd_matches_scikit_learn_and_sqrtm(count):
    traffic = Traffic(dimension=128)
    assert_matches_oracle(traffic(3000), traffic(500), traffic.new_class(count, 0.1), 100, 50)


@pytest.mark.parametrize(("offset", "apart"), [(1e4, 0), (0, 300)], ids=["common offset", "far labels"])
def test_large_offsets_cost_no_digits(offset, apart):
    traffic = Traffic(dimension=32)
    shifts = offset + apart * np.random.default_rng(0).standard_normal((3, 32))
    drawn = (traffic(count) for count in (3000, 500, 1000))
    moved = [((rows + shifts[labels]).astype(np.float32), labels) for rows, labels in drawn]
    assert_matches_oracle(*moved, 20, 10)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Matrix is")
@pytest.mark.parametrize("use_case", USE_CASES)
def test_fdd_matches_the_oracle_on_real_embeddings(data, use_case):
    files = (np.load(data / "embeddings" / use_case / f"{name}.npz") for name in ("train", "test", "stream"))
    train, history, stream = ((file["embeddings"][:20_000], file["labels"]) for file in files)
    assert_matches_oracle(train, history, (stream[0][:1000], stream[1][:1000]), 150, 75)


def test_other_distances_match_their_textbook_forms():
    def kullback_leibler(mean, covariance, other_mean, other):
        gap, inverse = mean - other_mean, np.linalg.inv(other)
        volumes = np.linalg.slogdet(other)[1] - np.linalg.slogdet(covariance)[1]
        return (np.trace(inverse @ covariance) + gap @ inverse @ gap - len(gap) + volumes) / 2

    traffic = Traffic()
    train, window = traffic(3000), traffic.new_class(400, 0.3)
    baseline, seen = gaussians(train[0], window[0], 16)
    gap, average = baseline[0] - seen[0], (baseline[1] + seen[1]) / 2
    middle = (baseline[0] + seen[0]) / 2, average + np.outer(gap, gap) / 4
    volumes = np.linalg.det(average) / np.sqrt(np.linalg.det(baseline[1]) * np.linalg.det(seen[1]))
    expected = {
        "mahalanobis": np.sqrt(gap @ np.linalg.solve(baseline[1], gap)),
        "kullback_leibler": kullback_leibler(*seen, *baseline),
        "bhattacharyya": gap @ np.linalg.solve(average, gap) / 8 + np.log(volumes) / 2,
        "jensen_shannon": (kullback_leibler(*seen, *middle) + kullback_leibler(*baseline, *middle)) / 2,
    }
    fitted = driftgauge.fit(*train, components=16)
    gauge = driftgauge.calibrate(fitted, *traffic(1000), window=400, resamples=100, distances=tuple(expected))
    assert driftgauge.score(gauge, *window)[0].distances == pytest.approx(expected, rel=1e-4)


def test_other_distances_stay_finite_on_a_singular_window():
    traffic = Traffic()
    gauge = traffic.gauge(20, components=30, distances=("kullback_leibler", "bhattacharyya"))
    distances = driftgauge.score(gauge, *traffic(20))[0].distances
    assert len(distances) == 2 and np.isfinite(list(distances.values())).all()
