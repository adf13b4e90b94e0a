"""Running time per window as one size varies: section 5.3 of the DriftLens paper."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import median

import numpy as np

from driftgauge.detectors import Rule
from driftgauge.detectors.registry import detector_named
from driftgauge.evaluation.studies.gauges import GAUGES, drifts, fit_gauge
from driftgauge.formats.files import events_from_arrays
from driftgauge.method.settings import MIN_RESAMPLES

PAPER_SIZES = {"reference": 5_000, "window": 1_000, "dimension": 1_000}
_LABELS = 3


@dataclass(frozen=True)
class Timing:
    detector: str
    varied: str
    value: int
    seconds: float


def curves(detectors: Sequence[str], values: Mapping[str, Sequence[int]], repeats: int) -> Iterator[Timing]:
    """`values` has keys of PAPER_SIZES. The sizes that are not being varied stay at the paper's."""
    for varied, steps in values.items():
        for value in steps:
            for detector in detectors:
                test = fitted_test(detector, **PAPER_SIZES | {varied: value})
                yield Timing(detector, varied, value, median_seconds(test, repeats))


def fitted_test(detector: str, reference: int, window: int, dimension: int) -> Callable[[], object]:
    """One window's whole verdict on Gaussian rows, by the published rule, with its permutations if any."""
    rng = np.random.default_rng(0)
    known, history, new = (
        events_from_arrays(rng.standard_normal((rows, dimension), np.float32), np.arange(rows) % _LABELS)
        for rows in (reference, max(window, 1_000), window)
    )
    if detector not in GAUGES:
        return partial(detector_named(detector)(known.embeddings, 0).test, new.embeddings)
    return partial(drifts, fit_gauge(detector, known, history, window, Rule(resamples=MIN_RESAMPLES)), new)


def median_seconds(work: Callable[[], object], repeats: int) -> float:
    """CPU time, after a first call that pays for whatever is kept from one window to the next."""
    work()
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        seconds.append(time.process_time() - start)
    return median(seconds)
