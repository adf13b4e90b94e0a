"""What the Dockerfile installs and sets, without Docker."""

import hashlib
import re
import shlex
import shutil
import subprocess
import sys

from tools.broker import ROOT

PREFIX = "/opt/driftgauge"
DOCKERFILE = (ROOT / "Dockerfile").read_text().replace("\\\n", " ")


def instructions(keyword):
    return [shlex.split(line) for line in re.findall(rf"^{keyword} (.*)$", DOCKERFILE, re.MULTILINE)]


def install(source):
    """Copy into `source` what the Dockerfile copies, run its install line there, and return the venv."""
    allowed = (ROOT / ".dockerignore").read_text().split()
    for *names, target in (words for words in instructions("COPY") if not words[0].startswith("--from")):
        for name in names:
            assert f"!{name}" in allowed, f".dockerignore hides {name}"
            if (ROOT / name).is_dir():
                shutil.copytree(ROOT / name, source / target, symlinks=True)
            else:
                shutil.copy(ROOT / name, source / target)

    inputs = DOCKERFILE + "".join((ROOT / name).read_text() for name in ("constraints.txt", "pyproject.toml"))
    venv = ROOT / ".cache" / f"image-{hashlib.sha256(inputs.encode()).hexdigest()[:12]}"
    if not (venv / "bin" / "pip").exists():
        for outdated in venv.parent.glob("image-*"):
            shutil.rmtree(outdated)
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    # pip keeps the dependencies that are there, and always installs a folder's own code anew.
    (line,) = (words for words in instructions("RUN") if words[:2] == [f"{PREFIX}/bin/pip", "install"])
    subprocess.run([word.replace(PREFIX, str(venv)) for word in line], cwd=source, check=True)
    return venv


def environment(venv):
    pairs = (word.split("=", 1) for words in instructions("ENV") for word in words)
    return {name: value.replace(PREFIX, str(venv)).replace("$PATH", "/usr/bin:/bin") for name, value in pairs}
