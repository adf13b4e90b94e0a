import numpy as np
import pytest

from benchmarks.typical_events import NEW_CLASS, UseCase, precision
from driftgauge.method.explanation import contrast
from driftgauge.method.rows import CompactRows, Rows


def rows(batch, outside=0.0):
    energy = np.vecdot(batch, batch) + outside
    return Rows(np.zeros(len(batch), int), batch, batch[:, :0], np.column_stack([energy, energy]))


def compare(window, history):
    """The history is rounded, as a store keeps it."""
    return contrast(window, CompactRows.of(history).expand(), len(window), len(history))


@pytest.mark.parametrize("name", NEW_CLASS)
def test_the_events_shown_first_are_truly_drifted(data, name):
    case = UseCase(data / "embeddings" / name, resamples=1000)
    assert precision(list(case.shown(share=0.2, windows=10))) >= 0.8


@pytest.mark.parametrize(("events", "components"), [(20, 150), (300, 1), (300, 40), (2000, 40)])
def test_clean_windows_rarely_have_a_cluster(events, components):
    rng = np.random.default_rng(events)
    pairs = ([rows(rng.standard_t(5, (n, components))) for n in (events, 1000)] for _ in range(20))
    assert sum(bool(compare(*pair).clusters) for pair in pairs) <= 1


def test_two_novelties_fall_into_clusters_of_their_own():
    rng = np.random.default_rng(0)
    window = rng.normal(size=(1000, 30))
    window[:150, :4] += 4
    window[150:230, 10:14] += 4
    clusters = compare(rows(window), rows(rng.normal(size=(2000, 30)))).clusters
    kinds = {tuple(np.unique(np.digitize(cluster.window[:10], [150, 230]))) for cluster in clusters}
    assert kinds == {(0,), (1,)}


def test_drift_outside_the_subspace_is_found():
    rng = np.random.default_rng(0)
    window = rows(rng.normal(size=(1000, 30)), rng.chisquare(30, 1000) * np.repeat([4, 1], [200, 800]))
    clusters = compare(window, rows(rng.normal(size=(2000, 30)), rng.chisquare(30, 2000))).clusters
    assert (clusters[0].window[:10] < 200).all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("history_spread", [0, 1])
def test_a_model_stuck_on_one_embedding_gives_finite_points(history_spread):
    history = 1 + history_spread * np.random.default_rng(0).normal(size=(500, 8))
    found = compare(rows(np.ones((200, 8))), rows(history))
    assert np.isfinite(found.window_points).all()
    assert sum(len(cluster.window) for cluster in found.clusters) == 200 * history_spread
