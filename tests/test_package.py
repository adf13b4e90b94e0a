import doctest
import re
import subprocess
import sys

import pytest

from driftgauge import limits
from driftgauge.cli import COMMANDS
from tests.support.commands import run
from tools.broker import ROOT


def imported_by(code):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    return {name.partition(".")[0] for name in output.splitlines()[-1].split()}


def test_scoring_arrays_imports_neither_kafka_nor_faust():
    code = """import numpy, driftgauge as d
rows = numpy.random.default_rng(0).normal(size=(3, 1000, 4))
d.score(d.calibrate(d.fit(rows[0]), rows[1], window=50, resamples=200), rows[2])"""
    modules = imported_by(code)
    assert "numpy" in modules and not modules & {"confluent_kafka", "faust"}


def test_help_imports_nothing_heavy():
    modules = imported_by("from driftgauge.cli import main; main(['--help'], standalone_mode=False)")
    assert "click" in modules and not modules & {"numpy", "confluent_kafka", "faust", "rich"}


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command):
    assert f"{command} " in run(command, "--help").output


def test_the_python_page_runs():
    results = doctest.testfile(str(ROOT / "docs" / "python.md"), module_relative=False)
    assert results.attempted and not results.failed


def test_the_docs_state_the_limits():
    page = (ROOT / "docs" / "operations.md").read_text()
    stated = {float(cell.replace(",", "")) for cell in re.findall(r"\| ([0-9][0-9,e]*) \|", page)}
    values = {value for name, value in vars(limits).items() if name.startswith("MAX_") and "_MS" not in name}
    assert values <= stated
