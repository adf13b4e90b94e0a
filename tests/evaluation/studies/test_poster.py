from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from driftgauge.detectors import Reference, Rule, fit_detector
from driftgauge.evaluation.studies import generators, poster, streams
from driftgauge.formats.files import read_table

load = cache(streams.load)


def test_syncstream_statistics_match_those_that_the_study_logged(data):
    logged = read_table(data / "tabular" / "published_statistics.csv.gz")
    runs = list(zip(logged["dataset"], logged["config"], logged["detector"], strict=True))
    compared = 0
    for run in dict.fromkeys(runs):
        data_set, config, detector = run
        stream = load(data / "tabular", data_set.removesuffix("_abrupt").replace("_", "-"))
        preparation = replace(
            stream.preparation,
            scaling="minmax" if config == "minmax" else "none",
            categories="ordinal" if config == "ordinal_raw" else "target",
            ignore=("vicprice", "vicdemand") if data_set == "elect2" else (),
        )
        name = {"PCA": "syncstream-pca-signed", "Stat": "syncstream-stat"}[detector]
        reference = Reference.fit(stream.reference, stream.reference, preparation)
        test = fit_detector(name, reference, threshold="published")
        ours = [test.test(batch).statistic for batch in stream.batches]
        theirs = logged["statistic"][[other == run for other in runs]]
        # Features are float32, and the angle of 30 rows magnifies their rounding.
        tolerance = 1e-3 if (data_set, detector) == ("weather_30", "PCA") else 1e-4
        assert np.abs(ours - theirs[: len(ours)]).max() < tolerance, run
        compared += len(ours)
    assert compared == 1980  # The other 8 are of Weather's short last batch, which is not scored.


@pytest.mark.slow
def test_posters_table_is_reproduced_but_for_plain_scd_on_agrawal(data):
    differing = [
        (cell.data_set, cell.detector)
        for cell, pair in poster.reproduce(data / "tabular", seed=0)
        if pair != pytest.approx(cell.published, abs=0.02)
    ]
    assert differing == [("agraw1", "scd"), ("agraw2", "scd")]


def test_studys_agrawal_streams_repeat_reference_rows_after_the_drift(data):
    """This is why the inverted SCD finds their drift."""
    for name in ("agraw1", "agraw2"):
        stream = load(data / "tabular", name)
        repeated = [np.isin(batch["loan"], stream.reference["loan"]).mean() for batch in stream.batches]
        assert max(repeated[:2]) == 0
        assert min(repeated[3:5]) > 0.5


@pytest.mark.parametrize("name", streams.SYNTHETIC)
def test_generated_stream_has_the_distributions_of_the_studys(data, name):
    theirs, ours = load(data / "tabular", name), streams.generate(name, width=1, seed=0)
    assert list(ours.reference) == list(theirs.reference)
    for batch in (0, 6):
        for column in set(ours.reference) - set(ours.preparation.categorical):
            a, b = theirs.batches[batch][column], ours.batches[batch][column]
            assert (b.mean(), b.std()) == pytest.approx((a.mean(), a.std()), abs=0.06 * a.std())


@pytest.mark.parametrize(("width", "centre"), [(1, 55_000), (5_000, 55_000), (20_000, 65_000)])
def test_new_concept_comes_in_along_a_sigmoid(width, centre):
    table = generators.agraw1(width)
    # Under the old concept the class is the age band. Under the new one they disagree at a steady rate.
    disagree = ((table["age"] >= 40) & (table["age"] < 60)) != table["class"]
    for row in (30_000, centre, centre + 2_000):
        rows = np.arange(row - 1_500, row + 1_500)
        expected = (1 + np.tanh(2 * (rows - centre) / width)).mean() / 2
        assert disagree[rows].mean() / disagree[-5_000:].mean() == pytest.approx(expected, abs=0.06)


@pytest.mark.parametrize(
    ("drifting", "alarms", "expected"),
    [
        (None, "0010000", (0, 0)),
        (None, "1001011", (0.5, 0.25)),
        (None, "1100000", (1, 1)),
        ((True, False, True, True, False), "11100", (0.5, 2 / 3)),
    ],
)
def test_metrics(drifting, alarms, expected):
    stream = streams.Stream({}, [], None, drifting)
    assert stream.metrics([alarm == "1" for alarm in alarms]) == pytest.approx(expected)


@pytest.mark.parametrize("detector", ["ks", "driftgauge"])
def test_sea_drift_is_found_in_its_first_batch(detector):
    alarms = poster.alarms(detector, streams.generate("sea", width=1, seed=0), Rule(resamples=200))
    assert alarms == [False] * 2 + [True] * 5
