"""Where stdout is not a UTF-8 terminal."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.support.commands import run


@pytest.fixture
def models(tmp_path):
    """The command that lists a model called 猫."""
    np.save(tmp_path / "a.npy", np.random.default_rng(0).normal(size=(200, 4)))
    run("fit", tmp_path / "a.npy", "--model", "猫", "--store", tmp_path / "store")
    return [sys.executable, "-m", "driftgauge", "models", "--store", tmp_path / "store"]


def test_a_character_that_the_encoding_lacks_is_replaced(models):
    output = subprocess.check_output(models, env={**os.environ, "PYTHONIOENCODING": "cp1252"})
    assert output.splitlines()[1].split()[:3] == [b"?", b"1", b"fitted"]


def test_a_full_disk_gets_one_message(models):
    with Path("/dev/full").open("w") as full:
        result = subprocess.run(models, stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode and "disk is full" in result.stderr and "Traceback" not in result.stderr
