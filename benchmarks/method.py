"""The Python verbs on arrays, beside the DriftLens authors' code."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import driftgauge
from benchmarks.harness import OURS, Result, compare, timed
from benchmarks.peering import run_peer
from benchmarks.stage import save
from benchmarks.workload import Workload
from driftgauge.defaults import RESAMPLES, WINDOW

TRAINING, HISTORY = 60_000, 30_000
DRAWN = 100
"""The authors' calibration is timed on this many resamples and scaled up."""


def measure(_bootstrap: str) -> Iterator[Result]:
    training, history = Workload().draw(TRAINING, 1), Workload().draw(HISTORY, 2)
    baseline = driftgauge.fit(*training)
    gauge = driftgauge.calibrate(baseline, *history, resamples=1000)
    steps = {
        "window": (
            "FDD and verdict",
            "window",
            partial(driftgauge.score, gauge, *history),
            HISTORY // WINDOW,
        ),
        "calibrate": (
            f"calibrate, {RESAMPLES:,} resamples",
            "run",
            partial(driftgauge.calibrate, baseline, *history),
            1,
        ),
        "fit": (f"fit, {TRAINING:,} rows", "run", partial(driftgauge.fit, *training), 1),
    }
    with TemporaryDirectory() as folder:
        save(Path(folder, "train"), *training)
        save(Path(folder, "history"), *history)
        theirs = partial(run_peer, "authors", folder=folder, window=WINDOW, resamples=RESAMPLES, drawn=DRAWN)
        for step, (path, unit, work, units) in steps.items():
            contenders = {OURS: partial(timed, work, units), "authors' code": partial(theirs, step=step)}
            yield compare(path, unit, contenders)
