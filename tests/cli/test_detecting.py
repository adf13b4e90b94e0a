import json
import re
import subprocess
import sys
import time
from unicodedata import normalize

import numpy as np
import pytest

from driftgauge.streaming.producer import Producer
from tests.support.commands import run
from tools.broker import ROOT


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def rows(count, shift=0.0, seed=0):
    return np.random.default_rng(seed).normal(shift, size=(count, 4)).astype(np.float32)


def records(*arguments):
    lines = run("score", *arguments, "--model", "m", "--json", "--resamples", 200).stdout.splitlines()
    return [json.loads(line) for line in lines]


@pytest.fixture
def vectors(folder):
    np.save("reference.npy", rows(2000))
    run("reference", "reference.npy", "--model", "m")
    return np.vstack([rows(200, seed=1), rows(200, shift=1, seed=2)])


def write_table(path, count, seed, plans=("free", "pro")):
    rng = np.random.default_rng(seed)
    lines = [f"{row},{rng.normal(40, 9):.1f},{rng.choice(plans)},7,{row % 2}" for row in range(count)]
    path.write_text("\n".join(["row,age,plan,version,churned", *lines]))
    return path


def test_file_is_scored_window_by_window_and_a_bad_row_is_reported(vectors):
    vectors[5, 0] = np.nan
    np.save("traffic.npy", np.vstack([vectors, rows(2)]))
    found = records("traffic.npy", "--detector", "mmd", "--window", 200)
    assert [(r["first_offset"], r["count"], r["drift"], r["partial"]) for r in found] == [
        (0, 200, False, False),
        (201, 200, True, False),
        (401, 1, False, True),
    ]
    assert found[2]["statistic"] is None
    result = run("score", "traffic.npy", "--model", "m", "--detector", "ks", "--window", 200)
    assert "3 windows: 1 with drift." in result.stdout
    assert "row 6" in result.stderr


def test_table_is_encoded_as_its_stored_reference_was(tmp_path):
    reference, history = write_table(tmp_path / "a.csv", 900, 0), write_table(tmp_path / "b.csv", 1200, 1)
    command = ["reference", reference, "--model", "m", "--table", "--target", "churned", "--history", history]
    assert "'row' only rises" in run(*command).stderr
    result = run(*command, "--ignore", "row", "--max-rows", 1000)
    assert "900 rows of 4 features, and 1,000 rows of history" in result.stdout
    assert "Categorical: plan." in result.stdout
    reference.unlink()

    clean = write_table(tmp_path / "clean.csv", 200, 2)
    new_plan = write_table(tmp_path / "new.csv", 200, 2, ("free", "pro", "team", "team"))
    for path, drift in ((clean, False), (new_plan, True)):
        assert [r["drift"] for r in records(path, "--detector", "cvm", "--window", 200)] == [drift]

    clean.write_text("age,version\n1,2\n3,4\n")
    assert "column 'plan'" in run("score", clean, "--model", "m", "--detector", "ks", code=1).stderr


def test_table_gives_the_same_result_however_it_was_saved(tmp_path):
    plain = write_table(tmp_path / "plain.csv", 200, 0, ("Köln", "Nice"))
    header, *lines = plain.read_text().splitlines()
    other = tmp_path / "other.csv"
    indexed = [f"{index},{normalize('NFD', line)}" for index, line in enumerate(lines)]
    other.write_text("\n".join([f",{header.upper()}", *indexed]))
    assert "Numeric: ROW, AGE, VERSION, CHURNED." in run("reference", other, "--model", "m", "--table").stdout
    first, second = (records(path, "--detector", "mmd")[0]["statistic"] for path in (plain, other))
    assert first == second


def test_target_encoding_needs_its_target_even_where_no_column_is_categorical(tmp_path):
    table = write_table(tmp_path / "a.csv", 100, 0)
    command = ["reference", table, "--model", "m", "--table", "--ignore", "plan", "--categories", "target"]
    assert "Name it with --target" in run(*command, code=1).stderr
    assert "Numeric: row, age, version." in run(*command, "--target", "churned").stdout


def test_column_that_rarely_repeats_is_pointed_out(tmp_path):
    table = write_table(tmp_path / "a.csv", 100, 0, [f"order-{number}" for number in range(1000)])
    assert "'plan' rarely repeats" in run("reference", table, "--model", "m", "--table").stderr
    write_table(table, 100, 0)
    assert "rarely repeats" not in run("reference", table, "--model", "m", "--table").stderr


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["--model", "other", "--detector", "ks"], 1, "Run `driftgauge reference` first"),
        (["--model", "m", "--detector", "kss"], 1, "Choose from"),
        (["--model", "m", "--detector", "ks", "--window", "1m"], 1, "is a count"),
        (["--model", "m", "--window", "100"], 2, "--window needs --detector"),
    ],
)
def test_bad_use_names_the_remedy(vectors, arguments, code, message):
    assert message in run("score", "reference.npy", *arguments, code=code).stderr


def test_replay_and_live_topic_give_what_the_file_gives(vectors, bootstrap, unique):
    def publish(embeddings):
        producer = Producer("m", bootstrap, unique, when_full="wait")
        for embedding in embeddings:
            producer.send(embedding)
        producer.close()

    np.save("traffic.npy", vectors)
    options = ["--detector", "lsdd", "--window", "200"]
    expected = [r["statistic"] for r in records("traffic.npy", *options)]

    url = f"kafka://{bootstrap}/{unique}"
    publish(vectors[:300])
    command = [sys.executable, "-m", "driftgauge", "score", url, "--model", "m", "--json", *options]
    with subprocess.Popen(
        [*command, "--resamples", "200", "--follow", "--since", "1h"], stdout=subprocess.PIPE
    ) as follower:
        try:
            live = [json.loads(follower.stdout.readline())]
            publish(vectors[300:])
            live.append(json.loads(follower.stdout.readline()))
        finally:
            follower.terminate()
    assert [r["statistic"] for r in live] == pytest.approx(expected)
    assert [r["drift"] for r in live] == [False, True]
    assert live[0]["start_time"] == pytest.approx(time.time() * 1000, abs=600_000)
    assert records(url, *options) == live


def test_examples_of_the_manual_run(tmp_path):
    for seed, name in enumerate(("train", "test", "traffic")):
        np.savez(f"{name}.npz", embeddings=rows(1000, seed=seed))
    write_table(tmp_path / "customers.csv", 1000, 0)
    write_table(tmp_path / "this-week.csv", 1000, 1)
    page = (ROOT / "docs" / "detectors.md").read_text()
    commands = re.findall(r"^driftgauge ((?:reference|score) .*)", page, re.MULTILINE)
    assert sum("2 windows: 0 with drift" in run(*command.split()).stdout for command in commands) == 2
    (example,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    exec(example, {})
