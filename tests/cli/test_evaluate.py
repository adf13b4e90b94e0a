import json

import numpy as np
import pytest

from tests.support.commands import run
from tests.support.traffic import Traffic

QUICK = ("--window", 200, "--windows", 10, "--resamples", 500)


@pytest.fixture
def folder(tmp_path):
    traffic = Traffic(dimension=16)
    splits = {name: traffic(4000) for name in ("train", "test", "stream")}
    embeddings, labels = traffic.new_class(1000, 1)
    for name, (rows, names) in {**splits, "drift": (embeddings + 2 * traffic.spread, labels)}.items():
        np.savez(tmp_path / f"{name}.npz", embeddings=rows, labels=names)
    return tmp_path


def test_evaluate_gives_accuracy_delay_and_correlations(folder):
    result = json.loads(run("evaluate", folder, *QUICK, "--json").stdout)
    verdict, fdd = result["accuracy"]["verdict"], result["accuracy"]["fdd_at_verdict_rate"]
    assert verdict["false_alarms"] == fdd["false_alarms"] <= 0.03
    assert verdict["by_share"][-1] == 1 and verdict["h_dd"] >= fdd["h_dd"]
    assert 200 <= result["delay"]["alert"] <= 2000
    assert list(result["patterns"]) == ["sudden", "incremental", "periodic"]
    assert all(
        own["ceiling"] - 0.02 < own["spearman"] < own["ceiling"] + 1e-9 for own in result["patterns"].values()
    )


def test_evaluate_prints_tables_and_draws_a_plot(folder):
    pytest.importorskip("matplotlib")
    output = run("evaluate", *QUICK, "--plot", folder / "plot.svg", folder).output
    assert all(word in output for word in ("H_DD", "Delay", "incremental", "held-back"))
    assert "<svg" in (folder / "plot.svg").read_text()


@pytest.mark.parametrize(("plot", "cause"), [("plot.txt", "must end in"), ("gone/plot.png", "no folder")])
def test_a_plot_that_cannot_be_written_is_refused_at_once(plot, cause, folder):
    result = run("evaluate", *QUICK, "--plot", folder / plot, folder, code=2)
    assert cause in result.stderr and not result.stdout


def test_the_papers_rule_is_quiet_on_balanced_windows_only(folder):
    def false_alarms(traffic):
        output = run("evaluate", folder, *QUICK, "--method", "paper", "--traffic", traffic, "--json").stdout
        return json.loads(output)["accuracy"]["verdict"]["false_alarms"]

    assert false_alarms("balanced") <= 0.03 < false_alarms("natural")


def test_a_missing_or_unsound_split_is_named(folder):
    np.savez(folder / "drift.npz", embeddings=np.zeros((5, 3)))
    assert (
        "drift.npz, row 1: the embedding has 3 dimensions, not 16" in run("evaluate", folder, code=1).output
    )
    (folder / "stream.npz").unlink()
    assert "0 files named stream.*" in run("evaluate", folder, code=1).output


@pytest.mark.parametrize(
    "command",
    [
        "splits",
        "paper --detector driftgauge --runs 1",
        "sensitivity --detector driftgauge --runs 1 --alpha 0.1 --components 4",
    ],
)
def test_options_name_the_columns_and_the_model(folder, command):
    arguments = ["evaluate", *command.split(), folder, *QUICK, "--json"]
    expected = run(*arguments).stdout
    for path in folder.glob("*.npz"):
        with np.load(path) as arrays:
            rows, labels = arrays["embeddings"], arrays["labels"]
        models = np.repeat(["ours", "theirs"], len(rows))
        np.savez(path, hidden=np.r_[rows, -rows], logits=np.r_[rows, rows], top=np.tile(labels, 2), by=models)
    names = ["--embedding-column=hidden", "--label-column=top", "--model-column=by", "--model=ours"]
    assert run(*arguments, *names).stdout == expected


def test_help_lists_the_studies_too():
    assert all(name in run("evaluate", "--help").output for name in ("FOLDER", "splits", "poster", "timing"))


def test_calibrate_holds_back_a_history_that_was_fitted_on(folder):
    common = (folder / "train.npz", "--model", "m", "--store", folder / "store")
    run("fit", *common)
    output = run("calibrate", *common, "--resamples", 200, code=1).output
    assert "not active: the history is the very data" in output
    assert "is active" in run("calibrate", *common, "--resamples", 200, "--accept-drift").output


def test_reproducing_the_poster_refuses_settings_that_it_would_ignore(tmp_path):
    result = run("evaluate", "poster", tmp_path, "--reproduce", "--seed", 1, "--data-set", "sea", code=2)
    assert "Leave out --data-set" in result.output
