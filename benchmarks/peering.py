"""Runs the scripts in benchmarks/peers/, in an environment apart from the product's."""

import json
import shutil
import subprocess
import venv
from functools import cache
from pathlib import Path

from benchmarks.harness import Timing

PEERS = Path(__file__).parent / "peers"
CACHE = PEERS.parents[1] / ".cache"
AUTHORS = "driftlens-0.1.4"


def environment(name: str) -> Path:
    """The Python of an environment that holds peers/NAME.txt."""
    python = CACHE / f"peers-{name}" / "bin" / "python"
    if not python.exists():
        venv.create(python.parents[1], with_pip=True)
    subprocess.run([python, "-m", "pip", "install", "-q", "-r", PEERS / f"{name}.txt"], check=True)
    return python


def run_peer(script: str, **job: object) -> Timing:
    """The script reads its job as JSON and prints CPU and wall seconds last."""
    command = [_pipelines_python(), PEERS / f"{script}.py", json.dumps(job, default=str)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=900, cwd=job["folder"])
    if done.returncode:
        raise RuntimeError(f"The peer {script} failed:\n{done.stderr[-3000:]}")
    return Timing(*json.loads(done.stdout.splitlines()[-1]))


@cache
def _pipelines_python() -> Path:
    python = environment("pipelines")
    home = python.parents[1]
    package = next(home.glob("lib/*/site-packages")) / "driftlens"
    if not package.exists():  # The authors' wheel is empty, and their code is in the sdist.
        wanted = ["--no-deps", "--no-binary", "driftlens", AUTHORS.replace("-", "==")]
        subprocess.run([python, "-m", "pip", "download", "-q", "--dest", home, *wanted], check=True)
        shutil.unpack_archive(home / f"{AUTHORS}.tar.gz", home, filter="data")
        shutil.copytree(home / AUTHORS / "driftlens", package)
    return python
