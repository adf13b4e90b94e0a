import subprocess

import pytest

from tools.broker import ROOT

pytestmark = pytest.mark.timeout(900)  # The first run installs the image's dependencies.


def python(venv, code):
    return subprocess.run([venv / "bin" / "python", "-I", "-c", code], capture_output=True, text=True)


def test_the_image_can_open_files_object_storage_and_a_registry(venv):
    result = python(venv, "import clevercsv, h5py, pyarrow, s3fs, driftgauge.streaming.registry")
    assert result.returncode == 0, result.stderr


def test_the_image_has_its_own_copy_of_the_project_and_no_development_tools(venv):
    result = python(venv, "import driftgauge; print(driftgauge.__file__); import pytest")
    assert result.stdout.startswith(str(venv))
    assert "No module named 'pytest'" in result.stderr


def test_constraints_pin_everything_that_the_image_installs(venv):
    def pins(text):
        return {line.split(";")[0].strip().lower().replace("_", "-") for line in text.splitlines()}

    freeze = [venv / "bin" / "pip", "list", "--format=freeze"]
    installed = pins(subprocess.run(freeze, capture_output=True, text=True, check=True).stdout)
    unpinned = {pin.split("==")[0] for pin in installed - pins((ROOT / "constraints.txt").read_text())}
    assert unpinned <= {"driftgauge", "pip", "setuptools"}
