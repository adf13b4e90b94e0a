"""Tensors are in tests/examples/test_tensors.py, which needs PyTorch."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from driftgauge.errors import DriftgaugeError
from driftgauge.formats.files import events_from_arrays
from tests.support.files import sample

X, Y = sample()


@pytest.mark.parametrize(
    "embeddings",
    [
        X.astype(np.float64),
        np.asfortranarray(X),
        X.tolist(),
        list(X),
        pd.DataFrame(X, index=range(100, 150)),
        pd.DataFrame(X).astype("Float32"),
        pd.Series(list(X)),
        pd.DataFrame({"embedding": X.tolist()}),
    ],
    ids=lambda value: type(value).__name__,
)
def test_embeddings_in_any_container(embeddings):
    assert_array_equal(events_from_arrays(embeddings).embeddings, X)


@pytest.mark.parametrize(
    "labels",
    [
        [1, None],
        ["1", float("nan")],
        [np.int64(1), ""],
        np.array([1, np.nan], np.float32),
        pd.Series([1, None], dtype="Int64"),
        pd.Series(["1", None], dtype="string"),
        pd.Categorical([1, None]),
    ],
    ids=repr,
)
def test_labels_in_any_container(labels):
    assert events_from_arrays(X[:2], labels).labels.tolist() == ["1", None]


@pytest.mark.parametrize("kind", [np.int8, np.uint8, ">i4", np.int64, np.uint64, bool])
def test_an_array_of_classes_is_spelled_as_its_list(kind):
    labels = np.random.default_rng(0).integers(-3, 4, size=200).astype(kind)
    assert events_from_arrays(np.ones((200, 2)), labels).labels.tolist() == list(map(str, labels.tolist()))


@pytest.mark.parametrize(
    "times",
    [
        pd.date_range("2025-01-31 01:00", periods=2, freq="s", tz="Europe/Rome"),
        pd.Series(pd.date_range("2025-01-31", periods=2, freq="s")),
        [np.datetime64("2025-01-31T00:00:00"), np.datetime64("2025-01-31T00:00:01")],
        np.array([1738281600, 1738281601], np.int32),
        range(1738281600, 1738281602),
    ],
    ids=lambda value: type(value).__name__,
)
def test_times_in_any_container(times):
    assert events_from_arrays(X[:2], times=times).times.tolist() == [1738281600000, 1738281601000]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((None,), "is a NoneType"),
        (([],), "is empty"),
        (([0.1, 0.2],), "not a vector"),
        (([[1, 2], [3]],), "Row 2 has 1 dimensions"),
        ((X, Y[1:]), "differ in their number of rows"),
        ((X, "cat"), "is a str"),
        ((X, X.tolist()), "argmax"),
        ((pd.DataFrame(X).assign(label=0),), "'label' looks like"),
        ((pd.DataFrame(X).reset_index(),), "'index' looks like"),
    ],
)
def test_bad_arrays_get_their_cause(arguments, cause):
    with pytest.raises(DriftgaugeError, match=cause):
        events_from_arrays(*arguments)
