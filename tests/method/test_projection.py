import numpy as np
import pytest

import driftgauge
from driftgauge.formats.files import events_from_arrays
from driftgauge.method.projection import Projector
from tests.support.streams import draw, small_gauge


@pytest.mark.parametrize("offset", [0, 1e4])
@pytest.mark.parametrize("seed", range(3))
def test_rows_are_those_of_float64_however_the_events_are_split(seed, offset):
    rng = np.random.default_rng(seed)
    labels = rng.integers(4, size=1200)
    embeddings = (rng.standard_normal((1200, 8)) + labels[:, None] + offset).astype(np.float32)
    baseline = driftgauge.fit(embeddings[labels < 3], labels[labels < 3], components=6, label_components=5)
    events, cut = events_from_arrays(embeddings, labels), rng.integers(1200)
    rows = Projector(baseline)(events[:cut], events[cut:])

    whole = embeddings - baseline.batch.mean
    np.testing.assert_allclose(rows.batch, whole @ baseline.batch.components.T, atol=1e-5)
    np.testing.assert_allclose(rows.energy[:, 0], np.vecdot(whole, whole), rtol=1e-5)
    for label, space in enumerate([*baseline.spaces, None]):
        own = embeddings[labels == label] - (space or baseline.batch).mean
        local = own @ space.components.T if space else 0
        np.testing.assert_allclose(rows.local[labels == label], local, atol=1e-5)
        np.testing.assert_allclose(rows.energy[labels == label, 1], np.vecdot(own, own), rtol=1e-5)


def test_a_summary_of_very_many_rows_counts_each_once():
    gauge, (embeddings, labels) = small_gauge(), draw(70_000, 5)
    rows = gauge.project(events_from_arrays(embeddings, labels))
    summary = gauge.summarise(rows[100:], gauge.summarise(rows[:100]))
    assert summary.counts[:3].tolist() == np.bincount(labels).tolist()
    np.testing.assert_allclose(summary.batch.moments[0].covariance, np.cov(rows.batch.T), atol=1e-9)
