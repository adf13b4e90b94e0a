"""Whatever the input, a window gets finite numbers, or nulls with a reason."""

import numpy as np
import pytest

import driftgauge
from driftgauge.errors import DriftgaugeError
from tests.support.traffic import Traffic, joined, rate

pytestmark = pytest.mark.filterwarnings("error")


def score(gauge, *events):
    records = driftgauge.score(gauge, *events)
    assert sum(record.count for record in records) == len(events[0])
    for verdict in (*records, *(label for record in records for label in record.labels)):
        numbers = [verdict.fdd, verdict.threshold, verdict.p_value, verdict.effect]
        if verdict.status == "scored":
            assert np.isfinite(numbers).all() and min(numbers) >= 0 and 0 < verdict.p_value <= 1
        else:
            assert numbers == [None] * 4 and not verdict.drift
    return records


def through(change, dimension=24, labelled=True):
    """Fit, calibrate and score on traffic that went through `change`."""
    traffic = Traffic(dimension)

    def draw(count):
        embeddings, labels = traffic(count)
        return change(embeddings), labels if labelled else None

    gauge = driftgauge.calibrate(driftgauge.fit(*draw(2000)), *draw(3000), window=100, resamples=1000)
    return gauge, score(gauge, *draw(5000)), draw


def test_labels_that_are_absent_rare_or_unknown_say_so():
    traffic = Traffic(labels=4)
    gauge = traffic.gauge(100, components=32)
    embeddings, labels = traffic.labelled(np.repeat([1, 2, 3, 3], [1, 12, 84, 3]))
    labels[-3:] = 9
    (record,) = score(gauge, embeddings, labels)
    assert {label.label: (label.count, label.status) for label in record.labels} == {
        "0": (0, "too_few_events"),
        "1": (1, "too_few_events"),
        "2": (12, "too_few_events"),
        "3": (84, "scored"),
        "9": (3, "unknown_label"),
    }


def test_a_baseline_label_with_three_rows_is_thin():
    traffic = Traffic(labels=3, shares=[0.5, 0.5, 0])
    baseline = driftgauge.fit(*joined(traffic(1000), traffic.labelled(np.full(3, 2))))
    gauge = driftgauge.calibrate(baseline, *traffic(1000, [0.45, 0.45, 0.1]), window=500, resamples=500)
    (record,) = score(gauge, *traffic(500, [0.45, 0.45, 0.1]))
    assert (record.labels[-1].label, record.labels[-1].status) == ("2", "thin_baseline")
    assert not record.drift
    assert any("no verdict of their own: 1 of 3" in note for note in gauge.calibration.notes)


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda rows: rows, id="d below the components"),
        pytest.param(lambda rows: rows[:, :1], id="one column"),
        pytest.param(lambda rows: np.hstack([rows, np.full((len(rows), 8), 7.0)]), id="constant columns"),
        pytest.param(lambda rows: (0.4785 + rows.clip(-4, 4) / 900).astype(np.float16), id="narrow float16"),
        pytest.param(lambda rows: rows * 1e12, id="huge"),
        pytest.param(lambda rows: rows * 1e-9, id="tiny"),
        pytest.param(lambda rows: (rows > 1).astype(np.float32), id="binary"),
    ],
)
def test_awkward_embeddings_stay_quiet_until_they_drift(change, labelled):
    gauge, records, draw = through(change, labelled=labelled)
    assert rate(records) <= 0.06
    embeddings, labels = draw(300)
    embeddings = embeddings.astype(np.float32)
    assert rate(score(gauge, embeddings + embeddings.std(axis=0), labels)) == 1


@pytest.mark.parametrize("value", [0.0, 0.3])
def test_identical_rows_are_normal_until_they_change(value):
    gauge, records, draw = through(lambda rows: np.full_like(rows, value))
    assert rate(records) <= 0.06 and all(record.fdd < 1e-12 for record in records)
    embeddings, labels = draw(100)
    assert score(gauge, embeddings + 1, labels)[0].drift


def test_a_window_of_identical_rows_is_drift():
    traffic = Traffic()
    embeddings, labels = traffic(1)
    assert score(traffic.gauge(), embeddings.repeat(200, axis=0), labels.repeat(200))[0].drift


@pytest.mark.parametrize("count", [1, 19])
def test_a_last_window_with_too_few_events_says_so(count):
    traffic = Traffic()
    assert score(traffic.gauge(), *traffic(200 + count))[-1].status == "too_few_events"


def test_text_labels_give_what_numbers_give():
    traffic = Traffic()
    splits = [traffic(count) for count in (1000, 1000, 200)]

    def p_value(names):
        train, history, window = ((rows, np.array(names)[labels]) for rows, labels in splits)
        gauge = driftgauge.calibrate(driftgauge.fit(*train), *history, window=200, resamples=200)
        return score(gauge, *window)[0].p_value

    assert p_value(["ant", "bee", "cat"]) == p_value([0, 1, 2])


@pytest.mark.parametrize(
    ("history", "window", "message"),
    [
        (150, 100, "at least 200 events of history, and there are 150. Give 50 more"),
        (500, 5, "Use 20 or more"),
    ],
)
def test_too_little_to_calibrate_on_says_how_much_is_needed(history, window, message):
    with pytest.raises(DriftgaugeError, match=message):
        Traffic().gauge(window, history)
