"""Labels that come and go are a change of the producer, and no drift."""

import numpy as np
import pytest

import driftgauge
from tests.support.streams import draw

pytestmark = pytest.mark.filterwarnings("error")


def labelled(rows, seed, share, labels, shift=0.0):
    embeddings, codes = draw(rows, seed, labels=labels, shift=shift)
    return embeddings, np.where(np.random.default_rng((seed, 1)).random(rows) < share, codes, None)


@pytest.mark.parametrize("labels", [1, 3])
@pytest.mark.parametrize(
    ("fitted", "history", "stream"), [(1, 1, 0), (1, 1, 0.05), (1, 1, 0.9), (0, 0, 1), (1, 0, 1), (1, 0, 0)]
)
def test_missing_labels_raise_no_alarm_and_hide_no_drift(fitted, history, stream, labels):
    baseline = driftgauge.fit(*labelled(4000, 1, fitted, labels))
    gauge = driftgauge.calibrate(baseline, *labelled(8000, 2, history, labels), window=200, resamples=2000)
    parts = [(20_000, 3, stream, labels), (2000, 4, stream, labels, 0.5), (4000, 5, stream, labels)]
    traffic = zip(*(labelled(*part) for part in parts), strict=True)
    records = driftgauge.score(gauge, *map(np.concatenate, traffic))
    assert sum(record.drift for record in records[:100]) <= 4
    assert not any(record.alert for record in records[:100])
    assert all(record.drift for record in records[100:110])
    assert records[109].alert and not records[-1].alert


def test_a_baseline_alone_cannot_score():
    with pytest.raises(driftgauge.DriftgaugeError, match="calibrate"):
        driftgauge.score(driftgauge.fit(*draw(100, 1)), *draw(100, 2))
