"""Flawed rows in the files that `fit` and `calibrate` read."""

import json

import numpy as np
import pytest

from tests.support.commands import run
from tests.support.files import WRITERS
from tests.support.streams import draw

FLAWS = {6: np.nan, 700: np.inf, 1499: np.nan}


@pytest.mark.parametrize("name", ["wide.csv", "cells.csv", "lists.parquet", "plain.npz", "records.jsonl"])
def test_flawed_rows_are_named_and_change_neither_baseline_nor_threshold(name, tmp_path):
    def outcome(spoil):
        path, remarks = tmp_path / name, []
        options = ["--model", "m", "--store", tmp_path / spoil.__name__]
        for seed, command in enumerate([["fit"], ["calibrate", "--window", 200, "--resamples", 500]]):
            WRITERS[name](path, *spoil(*draw(1500, seed)))
            remarks.append(run(*command, path, *options).stderr)
        embeddings, labels = draw(400, 2)
        WRITERS[name](path, embeddings, labels.tolist())
        records = map(json.loads, run("score", path, *options, "--json").stdout.splitlines())
        parts = [part for record in records for part in (record, *record["labels"])]
        return remarks, np.array([(part["fdd"], part["threshold"]) for part in parts], float)

    def flawed(embeddings, labels):
        embeddings[list(FLAWS), 3] = list(FLAWS.values())  # pandas writes NaN as an empty cell.
        return embeddings, labels.tolist()

    def without(embeddings, labels):
        return np.delete(embeddings, list(FLAWS), 0), np.delete(labels, list(FLAWS)).tolist()

    remarks, found = outcome(flawed)
    assert all("row 7, 701, 1500: the embedding holds NaN" in remark for remark in remarks)
    assert found.shape == (8, 2)
    np.testing.assert_allclose(found, outcome(without)[1], rtol=1e-6, equal_nan=False)
