from itertools import zip_longest

import msgspec
import numpy as np
import pytest

from driftgauge import DriftRecord, Producer
from tests.support.commands import eventually, run
from tests.support.equality import assert_equal_runs


def scored(rig, source, model):
    lines = run("score", source, "--model", model, "--json", env=rig.environment).stdout.splitlines()
    return [record for line in lines if not (record := msgspec.json.decode(line, type=DriftRecord)).partial]


def natural_windows(folder, rng, shares):
    stream, drift = np.load(folder / "stream.npz"), np.load(folder / "drift.npz")
    clean, drifted = len(stream["labels"]), len(drift["labels"])
    rows = np.concatenate(
        [
            rng.permutation([*rng.integers(clean, size=1000 - n), *(clean + rng.integers(drifted, size=n))])
            for n in (round(1000 * share) for share in shares)
        ]
    )
    return {name: np.concatenate([stream[name], drift[name]])[rows] for name in ("embeddings", "labels")}


@pytest.mark.partitions(3)
def test_real_embeddings_go_from_files_through_topics_to_the_records_that_score_gives(rig, data, tmp_path):
    folder, rng, env = data / "embeddings" / "agnews-scitech", np.random.default_rng(0), rig.environment
    history = f"{rig.settings.topic}-history"
    run("produce", folder / "test.npz", "--model", "keyed", "--topic", history, env=env)
    for model, source in {"keyed": f"{rig.url}-history", "spread": folder / "test.npz"}.items():
        run("fit", folder / "train.npz", "--model", model, env=env)
        run("calibrate", source, "--model", model, "--resamples", 2000, env=env)
    shares = [0.0] * 100 + [0.2] * 20
    traffic = {
        "keyed": natural_windows(folder, rng, shares),
        "spread": natural_windows(folder, rng, [0.0] * 20),
    }
    np.savez(tmp_path / "keyed.npz", **traffic["keyed"])

    def publish(start, stop):
        options = {"bootstrap": rig.cluster.bootstrap, "topic": rig.settings.topic, "when_full": "wait"}
        with Producer("keyed", **options) as keyed, Producer("spread", spread=True, **options) as spread:
            for first in range(start, stop, 100):
                for producer, step in ((keyed, 1), (spread, 10)):
                    rows = slice(first // step, (first + 100) // step)
                    producer.send_batch(*(column[rows] for column in traffic[producer.model].values()))

    worker = rig.start_worker()
    publish(0, 60_500)
    rig.catch_up()
    assert len([record for record in rig.records() if record.model == "keyed"]) == 60
    worker.kill()
    publish(60_500, 120_000)
    worker = rig.start_worker()
    rig.catch_up()

    records = rig.records()
    assert_equal_runs(records, scored(rig, rig.url, "keyed") + scored(rig, rig.url, "spread"))
    assert len({record.partition for record in records if record.model == "spread"}) == 3
    keyed = [record for record in records if record.model == "keyed"]
    for found, expected in zip_longest(keyed, scored(rig, tmp_path / "keyed.npz", "keyed")):
        assert (found.fdd, found.drift) == (pytest.approx(expected.fdd, rel=1e-5), expected.drift)
    assert sum(record.drift for record in keyed[:100]) <= 3
    assert all(record.drift for record in keyed[100:])
    eventually(lambda: worker.metric("alert", model="keyed") == 1)
    assert worker.metric("fdd", model="keyed") == keyed[-1].fdd
    assert rig.dead_letters() == []
