"""The Python verbs on arrays, beside the DriftLens authors' code."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import driftgauge
from benchmarks import floor
from benchmarks.harness import OURS, Result, compare, timed
from benchmarks.peering import run_peer
from benchmarks.stage import save
from benchmarks.workload import Workload
from driftgauge.defaults import RESAMPLES, WINDOW

THEIRS = "authors' code"
TRAINING, HISTORY = 60_000, 30_000
DRAWN = 100
"""The authors' calibration is timed on this many resamples and scaled up."""


def measure(_bootstrap: str) -> Iterator[Result]:
    training, history = Workload().draw(TRAINING, 1), Workload().draw(HISTORY, 2)
    baseline = driftgauge.fit(*training)
    gauge = driftgauge.calibrate(baseline, *history, resamples=1000)
    plain = driftgauge.calibrate(baseline, *history, resamples=1000, method="paper")
    windows = HISTORY // WINDOW
    with TemporaryDirectory() as folder:
        save(Path(folder, "train"), *training)
        save(Path(folder, "history"), *history)
        theirs = partial(run_peer, "authors", folder=folder, window=WINDOW, resamples=RESAMPLES, drawn=DRAWN)
        contenders = {
            OURS: partial(timed, partial(driftgauge.score, plain, *history), windows),
            "driftgauge, with the verdict": partial(
                timed, partial(driftgauge.score, gauge, *history), windows
            ),
            "floor": partial(floor.window, Workload(), windows),
            "floor, on real windows": partial(floor.script, baseline, *history),
            THEIRS: partial(theirs, step="window"),
        }
        yield compare("FDD of the batch and its labels", "window", contenders, repeats=5)
        contenders = {
            OURS: partial(timed, partial(driftgauge.calibrate, baseline, *history)),
            THEIRS: partial(theirs, step="calibrate"),
        }
        yield compare(f"calibrate, {RESAMPLES:,} resamples", "run", contenders)
        contenders = {
            OURS: partial(timed, partial(driftgauge.fit, *training)),
            "floor": partial(floor.fit, *training),
            THEIRS: partial(theirs, step="fit"),
        }
        yield compare(f"fit, {TRAINING:,} rows", "run", contenders, repeats=5)
