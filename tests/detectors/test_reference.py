import numpy as np
import pytest

from driftgauge.detectors import Preparation, Reference, fit_detector
from driftgauge.detectors.sampling import keep
from driftgauge.errors import DriftgaugeError
from driftgauge.formats.store import Store

TABLE = {
    "price": [1.0, 3.0, np.nan, 5.0],
    "colour": ["red", "blue", "red", None],
    "unit": [7, 7, 7, 7],
    "sold": [1, 0, 0, 1],
}
WINDOW = {"unit": [7, 9], "colour": ["red", "green"], "price": [9.0, None]}


def encoder(**preparation):
    return Reference.fit(TABLE, TABLE, Preparation(target="sold", **preparation)).encoder


@pytest.mark.parametrize(
    ("categories", "expected"),
    [
        ("one-hot", [[9, 7, 0, 0, 1], [3, 9, 0, 0, 0]]),
        ("ordinal", [[9, 7, 2], [3, 9, 3]]),
        ("target", [[9, 7, 0.5], [3, 9, 0.5]]),
    ],
)
def test_window_is_encoded_as_the_reference_taught(categories, expected):
    assert encoder(categories=categories, scaling="none").encode(WINDOW).tolist() == expected


def test_scaling_comes_from_the_reference_and_a_constant_column_can_still_move():
    assert encoder(scaling="minmax", ignore=("colour",)).encode(WINDOW).tolist() == [[2, 0], [0.5, 2]]
    assert encoder(ignore=("colour",)).encode(WINDOW) == pytest.approx(np.array([[6 / 2**0.5, 0], [0, 2]]))


def test_category_is_the_same_as_text_and_as_a_number():
    zips = encoder(categorical=("unit",), ignore=("price", "colour"), scaling="none")
    assert zips.encode({"unit": ["07", " 7", 7.0, "7a"]}).tolist() == [[1], [1], [1], [0]]


@pytest.mark.parametrize("cells", [["TRUE", "False"], [True, False], [1, 0]])
def test_truth_value_is_the_same_in_every_spelling(cells):
    encoder = Reference.fit({"active": ["true", "false"] * 10}, None, Preparation(scaling="none")).encoder
    assert encoder.encode({"active": cells}).tolist() == [[1], [0]]


def test_pca_keeps_no_axis_past_the_rank():
    rows = np.random.default_rng(0).normal(size=(200, 2)) @ [[1, 2, 0, 1], [0, 1, 0, 3]]
    assert Reference.fit(rows, preparation=Preparation(components=4)).rows.shape == (100, 2)


def test_stored_reference_gives_the_same_outcome(tmp_path):
    fitted = Reference.fit(TABLE, TABLE, Preparation(target="sold", components=2))
    fitted.save(Store(tmp_path), "shop")
    loaded = Reference.load(Store(tmp_path), "shop")
    assert fit_detector("mmd", loaded).test(WINDOW) == fit_detector("mmd", fitted).test(WINDOW)


def test_values_tie_across_precisions():
    rows = np.random.default_rng(0).choice([0.1, 0.2, 0.3], size=(2000, 1))
    test = fit_detector("ks", rows, threshold="published")
    assert test.test(rows.astype(np.float32)).statistic == 0


def test_reference_sorted_by_class_calibrates_like_a_shuffled_one():
    rng = np.random.default_rng(0)
    test = fit_detector("ks", np.sort(rng.normal(size=(4000, 1)), axis=0))
    assert test.test(rng.normal(0.6, size=(200, 1))).drift
    assert not test.notes


def test_cycles_in_the_history_are_not_drift():
    rng = np.random.default_rng(0)
    rows = (rng.normal(size=12_000) + np.sin(np.arange(12_000) / 150))[:, None]
    test = fit_detector("ks", rows[:3000], rows[3000:9000])
    assert sum(test.test(window).drift for window in np.split(rows[9000:], 15)) <= 1
    assert test.test(rows[:200] + 3).drift
    assert "vary more" in test.notes[0]


def test_previous_window_is_each_partitions_own():
    rng = np.random.default_rng(0)
    test = fit_detector("ks", rng.normal(size=(1000, 2)), against="previous", resamples=100)
    steps = [(3, 0), (0, 1), (3, 0), (0, 1), (0, 0)]
    found = [test.test(rng.normal(mean, size=(100, 2)), partition).drift for mean, partition in steps]
    assert found == [True, False, False, False, True]


def test_keeps_a_uniform_sample_or_the_last_rows():
    chunks = [{"row": rows} for rows in np.split(np.arange(10_000), 40)]
    last, seen = keep(chunks, 300, None)
    assert (last["row"].tolist(), seen) == (list(range(9700, 10_000)), 10_000)
    sample = keep(chunks, 300, np.random.default_rng(0))[0]["row"]
    assert len(set(sample)) == 300
    assert sample.mean() == pytest.approx(5000, abs=500)


ROWS = np.zeros((20, 2))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fit_detector("mdd", ROWS), "Choose from mmd"),
        (lambda: fit_detector("ks", ROWS[:5]), "has 5 rows"),
        (lambda: fit_detector("ks", ROWS[:, 0]), r"as \(n, d\)"),
        (lambda: fit_detector("ks", ROWS, alpha=0.0001), "needs 10,000"),
        (lambda: fit_detector("ks", ROWS, threshold="paper"), "calibrated, published"),
        (lambda: fit_detector("ks", ROWS).test(ROWS[:1]), "at least 2 rows"),
        (lambda: fit_detector("ks", ROWS).test(ROWS[:, :1]), "1 features, and the reference 2"),
        (lambda: fit_detector("ks", ROWS).test(ROWS + np.nan), "NaN"),
        (lambda: encoder(ignore=("cost",)), "no column 'cost'"),
        (lambda: encoder().encode(ROWS), "give a table"),
        (lambda: encoder().encode(WINDOW | {"price": ["1", "?"]}), r"'price' holds numbers, but also '\?'"),
        (lambda: Reference.fit({"x": [*"1234567", "n/a"]}), "also 'n/a'"),
        (lambda: Reference.fit({"id": [f"u{i}" for i in range(3000)]}), "--ignore"),
        (lambda: Reference.fit(TABLE, TABLE, Preparation(categories="target")), "--target"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(DriftgaugeError, match=message):
        call()
