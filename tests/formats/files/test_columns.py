"""Which column is what."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from tests.support.files import lists, read, refusal, sample, wide

X, Y = sample()
MOMENT = pd.Timestamp("2025-01-31T09:30:00.250Z")
MILLISECONDS = 1_738_315_800_250


@pytest.fixture(params=["csv", "parquet"])
def saved(request, tmp_path):
    def save(frame):
        path = tmp_path / f"a.{request.param}"
        getattr(frame, f"to_{request.param}")(path, index=False)
        return path

    return save


@pytest.mark.parametrize("choice", ["a:e", "a,b,c,d,e", "?", "A:E"])
def test_options_name_the_columns(choice, saved):
    frame = pd.DataFrame(X, columns=list("abcde")).assign(guess=Y, key="007", at=MILLISECONDS)
    events = read(saved(frame), embedding=choice, label="guess", id="key", time="at")
    assert_array_equal(events.embeddings, X)
    assert (events.labels.tolist(), events.ids[0], events.times[0]) == (Y, "007", MILLISECONDS)


def test_an_unknown_column_lists_the_known_ones(saved):
    assert "Set --label-column to one of 'e0'" in refusal(saved(wide(X, Y)), label="guess")


def test_an_empty_name_does_without_the_column(saved):
    events = read(saved(wide(X, Y).assign(time="soon")), label="", time="")
    assert (set(events.labels), events.times) == ({None}, None)


def test_the_prediction_wins_over_the_truth(saved):
    assert read(saved(wide(X, ["true"] * 50).assign(PredictedLabel=Y))).labels.tolist() == Y


def test_scores_are_not_taken_for_labels(saved):
    assert "holds scores" in refusal(saved(wide(X, Y).assign(prediction=X[:, 0])))


def test_two_candidates_are_not_chosen_between(saved):
    path = saved(wide(X, Y).assign(p0=0.25, p1=0.75))
    assert "could be 'e0:e4', 'p0:p1'" in refusal(path)
    assert_array_equal(read(path, embedding="e*").embeddings, X)


def test_a_gap_in_the_numbering_is_not_passed_over(saved):
    assert "--embedding-column" in refusal(saved(wide(X, Y).drop(columns="e2")))


STRAYS = {"index": np.arange(50), "class": np.arange(50) % 3, "time": 1.7e9 + np.arange(50) / 3}


@pytest.mark.parametrize("stray", STRAYS)
@pytest.mark.parametrize("place", [0, 5])
def test_a_nameless_stray_column_is_never_a_dimension(stray, place, saved, tmp_path):
    matrix = np.insert(X.astype(float), place, STRAYS[stray], axis=1)
    path = saved(pd.DataFrame(matrix).rename(columns=str))
    np.save(tmp_path / "a.npy", matrix)
    assert f"The column '{place}' holds whole numbers" in refusal(path)
    assert f"The column '{place}' holds whole numbers" in refusal(path, embedding="*")
    assert f"Column {place} of 'array' holds whole numbers" in refusal(tmp_path / "a.npy")
    advice = "0:4" if place else "1:5"
    assert f"Leave it out with --embedding-column '{advice}'" in refusal(path)
    assert_array_equal(read(path, embedding=advice).embeddings, X)
    assert read(tmp_path / "a.npy", embedding="array").dimension == 6


@pytest.mark.parametrize(
    "matrix", [(X * 30).astype(np.int8), np.c_[np.zeros(50), X.clip(0)]], ids=["int8", "relu"]
)
def test_quantised_and_dead_dimensions_are_no_strays(matrix, saved):
    assert_array_equal(read(saved(wide(matrix, Y))).embeddings, matrix.astype(np.float32))


def test_several_models_are_never_mixed(saved):
    path = saved(wide(X, Y).assign(model=["old", "new"] * 25))
    assert "several models, 'new', 'old'" in refusal(path, "new")
    assert "one of 'new', 'old'" in refusal(path, "newer", model="model")
    events = read(path, "new", model="model")
    assert_array_equal(events.embeddings, X[1::2])
    assert events.offsets.tolist() == list(range(1, 50, 2))


@pytest.mark.parametrize(
    "time",
    [
        MOMENT,
        MOMENT.tz_convert("Asia/Kolkata"),
        MOMENT.tz_localize(None),
        "2025-01-31T10:30:00.250+01:00",
        "2025-01-31 09:30:00.25",
        MILLISECONDS / 1000,
        MILLISECONDS,
        MILLISECONDS * 1000,
        MILLISECONDS * 10**6,
        str(MILLISECONDS),
    ],
    ids=repr,
)
def test_times_leave_as_milliseconds(time, saved):
    assert set(read(saved(wide(X, Y).assign(Timestamp=time))).times) == {MILLISECONDS}


def test_a_date_is_its_midnight(saved):
    assert set(read(saved(wide(X, Y).assign(time=date(2025, 1, 31)))).times) == {1_738_281_600_000}


@pytest.mark.parametrize("time", ["01/02/2025", 45688.4, 20250131, 20250131093000, 0.25, -1, np.inf])
def test_an_unclear_time_is_refused(time, saved):
    assert "Row 1 has the time" in refusal(saved(wide(X, Y).assign(time=time)))


def test_a_sound_row_without_a_time_is_named(saved):
    frame = wide(X, Y).assign(time=MOMENT)
    frame.loc[3, "time"] = pd.NaT
    assert "Row 4 has no time" in refusal(saved(frame))
    frame.loc[3, "e0"] = np.nan
    assert len(read(saved(frame))) == 50


def test_a_named_vector_wins_over_other_vectors(tmp_path):
    lists(X, Y).assign(logits=list(X[:, :2])).to_parquet(tmp_path / "a.parquet")
    assert_array_equal(read(tmp_path / "a.parquet").embeddings, X)
