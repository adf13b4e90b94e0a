"""Every example, with its real model. `make examples` runs this folder, in an environment with PyTorch."""

import os
import random
import subprocess
import sys
from collections import Counter

import httpx
import pytest

from driftgauge.extraction import save
from examples.reviews import FILMS, PARCELS, load_classifier, reviews
from tests.support.commands import eventually, run
from tools.broker import ROOT, free_port
from tools.rig import Rig

pytestmark = pytest.mark.timeout(1800)


@pytest.mark.parametrize("name", ["text", "image", "speech"])
def test_a_model_drifts_on_changed_inputs(name):
    command = [sys.executable, "-m", f"examples.{name}"]
    output = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True).stdout
    print(f"\n{name}\n{output}")
    verdicts = [(line.split()[0], "drift True" in line) for line in output.splitlines()]
    assert verdicts[2:] == [("changed", True)] * 2
    assert ("usual", False) in verdicts[:2]


def test_a_servers_predictions_become_drift_records(bootstrap, tmp_path):
    rng, classify, port = random.Random(0), load_classifier(), free_port()
    with Rig(bootstrap, tmp_path) as rig:
        for name in ("training", "history"):
            save(tmp_path / f"{name}.npz", (classify(reviews(FILMS, 100, rng)) for _ in range(10)))
        run("fit", tmp_path / "training.npz", "--model", "sentiment", env=rig.environment)
        run(
            "calibrate",
            tmp_path / "history.npz",
            "--model",
            "sentiment",
            "--window",
            100,
            env=rig.environment,
        )
        rig.start_worker()

        command = [sys.executable, "-m", "uvicorn", "examples.server:app", "--port", str(port)]
        with subprocess.Popen(command, cwd=ROOT, env=os.environ | rig.environment) as server:
            try:
                client = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False)
                eventually(lambda: answers(client), 180)
                replies = [
                    client.post("/predict", json=reviews(subjects, 100, rng)).raise_for_status().json()
                    for subjects in (FILMS, FILMS, PARCELS, PARCELS)
                ]
            finally:
                server.terminate()
        rig.catch_up()
        records = rig.records()

    print(
        "\nserver",
        *(f"fdd {r.fdd:.2f}  threshold {r.threshold:.2f}  drift {r.drift}" for r in records),
        sep="\n",
    )
    assert [{label.label: label.count for label in record.labels} for record in records] == [
        Counter(prediction["label"] for prediction in reply) for reply in replies
    ]
    assert not any(record.alert for record in records[:2])
    assert all(record.drift for record in records[2:])


def answers(client):
    try:
        return client.get("/openapi.json").is_success
    except httpx.ConnectError:
        return False
