import json

import numpy as np
import pytest

from tests.support.commands import run

DISTANCES = ("mahalanobis", "kullback_leibler", "bhattacharyya", "jensen_shannon")


def test_distances_that_calibrate_adds_reach_the_record_and_the_gauges(rig, tmp_path):
    rng, shift = np.random.default_rng(0), 2.0
    for name, mean in {"train": 0, "history": 0, "traffic": [shift, 0, 0, 0]}.items():
        np.save(tmp_path / f"{name}.npy", rng.normal(mean, size=(4000, 4)))

    def command(verb, name, *options):
        return run(verb, tmp_path / f"{name}.npy", "--model", "m", *options, env=rig.environment)

    command("fit", "train")
    asked = [f"--distance={name}" for name in DISTANCES]
    command("calibrate", "history", "--window", 2000, "--resamples", 100, *asked)
    command("produce", "traffic")
    worker = rig.start_worker()
    rig.catch_up()

    reported = rig.records()[-1].distances
    # Between two unit Gaussians whose means lie `shift` apart.
    expected = (shift, shift**2 / 2, shift**2 / 8, np.log1p(shift**2 / 4) / 2)
    assert reported == pytest.approx(dict(zip(DISTANCES, expected, strict=True)), rel=0.1)
    assert {name: worker.metric("distance", model="m", distance=name) for name in DISTANCES} == reported
    backtest = json.loads(command("score", "traffic", "--json").stdout.splitlines()[-1])
    assert backtest["distances"] == pytest.approx(reported, rel=1e-4)
