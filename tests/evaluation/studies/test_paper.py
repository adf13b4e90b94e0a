import json

import numpy as np
import pytest

from tests.support.commands import run

QUICK = ("--window", 100, "--windows", 20, "--runs", 2)


def write_case(folder, shift=8.0, shares=(0.5, 0.5)):
    """Two clusters, and a drift that lies `shift` away from them."""
    rng = np.random.default_rng(0)
    folder.mkdir()
    for name in ("train", "test", "stream", "drift"):
        labels = rng.choice(2, 1500, p=shares)
        rows = rng.normal(size=(1500, 6)) + np.outer(labels, [3, 0, 0, 0, 0, 0])
        rows[:, 1] += shift * (name == "drift")
        np.savez(folder / f"{name}.npz", embeddings=rows, labels=labels)
    return folder


def rows(*arguments):
    return [json.loads(line) for line in run("evaluate", *arguments, "--json").stdout.splitlines()]


def detectors(*names):
    return [word for name in names for word in ("--detector", name)]


def test_plain_drift_is_found_and_a_drift_like_the_stream_is_not(tmp_path):
    cases = write_case(tmp_path / "plain"), write_case(tmp_path / "none", shift=0)
    names = ("driftgauge", "driftlens", "mmd")
    plot = tmp_path / "accuracy.svg"
    found = rows("paper", *cases, *detectors(*names), *QUICK, "--resamples", 200, "--plot", plot)
    assert [(row["use_case"], row["detector"]) for row in found] == [
        (case.name, name) for case in cases for name in names
    ]
    for plain, none in zip(found[:3], found[3:], strict=True):
        assert min(plain["0%"], none["0%"]) >= 0.85
        assert (plain["20%"], none["20%"]) == (1, pytest.approx(0, abs=0.15))
        drifted = np.mean([plain[share] for share in ("5%", "10%", "15%", "20%")])
        assert plain["h_dd"] == pytest.approx(2 / (1 / plain["0%"] + 1 / drifted))
    assert "plain, 100" in plot.read_text()


def test_detectors_result_does_not_depend_on_its_company(tmp_path):
    command = ("paper", write_case(tmp_path / "case", shift=2), *QUICK, "--threshold", "published")
    assert rows(*command, *detectors("lsdd", "ks"))[1:] == rows(*command, *detectors("ks"))


@pytest.mark.parametrize("traffic", ["natural", "balanced"])
def test_reference_is_mixed_as_the_traffic_is(tmp_path, traffic):
    case = write_case(tmp_path / "uneven", shares=(0.85, 0.15))
    (row,) = rows("paper", case, *detectors("ks"), *QUICK, "--threshold", "published", "--traffic", traffic)
    assert row["0%"] >= 0.85


@pytest.mark.parametrize("detector", ["driftgauge", "lsdd"])
def test_sensitivity_varies_one_setting_at_a_time(tmp_path, detector):
    case = write_case(tmp_path / "case")
    steps = ("--resamples", 100, "--alpha", 0.01, "--alpha", 0.5, "--components", 6)
    found = {row["setting"]: row for row in rows("sensitivity", case, *detectors(detector), *QUICK, *steps)}
    assert list(found) == ["resamples 100", "alpha 0.01", "alpha 0.5", "components 6"]
    assert found["alpha 0.5"]["0%"] < 0.8 < found["alpha 0.01"]["0%"]


def test_drift_outside_the_kept_components_is_missed(tmp_path):
    steps = ("--resamples", 100, "--alpha", 0.01, "--components", 1, "--components", 6)
    *_, one, six = rows("sensitivity", write_case(tmp_path / "case"), *detectors("lsdd"), *QUICK, *steps)
    assert one["20%"] < 0.3 < 0.9 < six["20%"]


def test_timing_has_a_row_for_each_size_and_a_plot(tmp_path):
    sizes = ("--reference", 1000, "--window", 100, "--dimension", 2, "--repeats", 1)
    found = rows("timing", *detectors("lsdd"), *sizes, "--plot", tmp_path / "timing.svg")
    assert {row["varied"]: row["value"] for row in found} == {
        "reference": 1000,
        "window": 100,
        "dimension": 2,
    }
    assert "Reference rows" in (tmp_path / "timing.svg").read_text()


def test_poster_has_a_row_for_each_generated_stream():
    found = rows("poster", *detectors("ks"), "--threshold", "published")
    assert [(row["data_set"], row["metric"], row["value"]) for row in found] == [
        (name, "latency", 0) for name in ("sea", "agraw1", "agraw2")
    ]


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["paper", ".", "--detector", "kss"], 2, "Choose from"),
        (["paper", "."], 1, "such as train.npz"),
        (["sensitivity", ".", "--alpha", 0.9], 1, "alpha must lie"),
        (["poster", "--data-set", "elect2"], 1, "cannot be generated"),
        (["poster", "--against", "previous"], 1, "needs a fixed reference"),
    ],
)
def test_bad_use_names_the_remedy(tmp_path, monkeypatch, arguments, code, message):
    monkeypatch.chdir(tmp_path)
    assert message in run("evaluate", *arguments, code=code).stderr
