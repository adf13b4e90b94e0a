"""Helm, Compose and promtool, as `deploy/install-tools` leaves them."""

import json
import os
import shutil
import subprocess
from functools import cache

import yaml

from tests.support.needs import need
from tools.broker import ROOT

CHART = ROOT / "helm" / "driftgauge"
RULES = CHART / "files" / "prometheus-rules.yaml"
EVERYTHING = yaml.safe_load((ROOT / "tests" / "deploy" / "values" / "everything.yaml").read_text())
MINIMAL = {"kafka": {"bootstrap": "kafka:9092"}, "store": {"existingClaim": "baselines"}}


def program(name):
    found = shutil.which(name, path=f"{ROOT / '.cache' / 'tools' / 'bin'}{os.pathsep}{os.environ['PATH']}")
    need(found, f"{name} is missing: run deploy/install-tools")
    return found


def call(name, *arguments, stdin=None, fails=False):
    """The program's output, or its complaint where it must fail."""
    result = subprocess.run([program(name), *arguments], input=stdin, capture_output=True, text=True)
    assert bool(result.returncode) == fails, result.stdout + result.stderr
    return result.stderr if fails else result.stdout


def template(values, release="drift", fails=False):
    arguments = ["template", release, CHART, "--namespace=ml", "--values=-"]
    return call("helm", *arguments, stdin=json.dumps(values), fails=fails)


def render(values, release="drift"):
    return [manifest for manifest in yaml.safe_load_all(template(values, release)) if manifest]


def find(manifests, kind, name=""):
    """The one manifest of that kind with `name` in its name."""
    (found,) = (m for m in manifests if m["kind"] == kind and name in m["metadata"]["name"])
    return found


def pod(workload):
    return workload["spec"].get("jobTemplate", workload)["spec"]["template"]


def containers(workload):
    """In the order in which they run."""
    spec = pod(workload)["spec"]
    return spec.get("initContainers", []) + spec["containers"]


@cache
def compose():
    """The services, as Compose itself reads them."""
    output = call("docker-compose", "--file", ROOT / "docker-compose.yml", "config", "--format=json")
    return json.loads(output)["services"]


def rules(groups=None):
    return [
        rule for group in groups or yaml.safe_load(RULES.read_text())["groups"] for rule in group["rules"]
    ]
