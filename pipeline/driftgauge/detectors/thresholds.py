"""Calibrated thresholds: what a detector's statistic reaches on windows of drift-free history."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from driftgauge.arrays import Float64, Ints
from driftgauge.detectors.protocol import Detector, Matrix, Outcome, against_null, exceeded_by_chance

_DRAWS_AT_ONCE = 500
_DRAWS_PER_FIT = 10
_MAX_STRETCHES = 200


@dataclass(frozen=True)
class Null:
    """The statistic on random draws from the history, and on its consecutive stretches.

    Only the stretches show bursts and daily cycles, and only the draws are many, so a window must stand
    out from both.
    """

    drawn: Float64
    stretches: Float64

    def judge(self, statistic: float, alpha: float) -> Outcome:
        outcome = against_null(statistic, self.drawn, alpha)
        if not self.bursty(alpha):
            return outcome
        # Too few for a p-value. With fewer than 1 / alpha of them, this is their maximum.
        bound = float(np.quantile(self.stretches, 1 - alpha, method="higher"))
        return Outcome(statistic, max(outcome.threshold, bound))

    def bursty(self, alpha: float) -> bool:
        """Whether the stretches pass the draws' threshold more often than chance would have it."""
        expected = alpha * len(self.stretches)
        beyond = np.count_nonzero(self.stretches > exceeded_by_chance(self.drawn, alpha))
        return bool(beyond > max(1, expected + 3 * np.sqrt(expected)))


def against_fixed(detector: Detector, history: Matrix, size: int, resamples: int, seed: int) -> Null:
    rng = np.random.default_rng([seed, size])
    drawn = []
    for done in range(0, resamples, _DRAWS_AT_ONCE):
        count = min(_DRAWS_AT_ONCE, resamples - done)
        draws = [_draw(len(history), size, detector.signed, rng) for _ in range(count)]
        drawn.append(detector.statistics(history, draws))
    stretches = _stretches(len(history), size)
    return Null(np.concatenate(drawn), detector.statistics(history, stretches) if stretches else np.empty(0))


def against_previous(
    fit: Callable[[Matrix], Detector], history: Matrix, earlier: int, size: int, resamples: int, seed: int
) -> Null:
    """For a detector that is fitted on each window of `earlier` rows, and tests the next."""
    rng = np.random.default_rng([seed, size])
    drawn = []
    for done in range(0, resamples, _DRAWS_PER_FIT):
        detector = fit(history[rng.integers(len(history), size=earlier)])
        for _ in range(min(_DRAWS_PER_FIT, resamples - done)):
            drawn.append(detector.statistic(history[rng.integers(len(history), size=size)]))
    pairs = (np.split(history[stretch], [earlier]) for stretch in _stretches(len(history), earlier + size))
    return Null(np.array(drawn), np.array([fit(first).statistic(second) for first, second in pairs]))


def _draw(rows: int, size: int, signed: bool, rng: np.random.Generator) -> Ints:
    """The history is itself a sample, a little off the truth.

    That offset raises a distance, which errs on the quiet side. It may as well lower a signed statistic,
    so for those each window comes from its own resample of the history, and their spread takes it in.
    """
    draw = rng.integers(rows, size=size)
    return rng.integers(rows, size=rows)[draw] if signed else draw


def _stretches(rows: int, size: int) -> list[Ints]:
    """Consecutive rows, overlapping by half at most."""
    count = min(_MAX_STRETCHES, max(0, 2 * (rows - size) // size + 1))
    return [start + np.arange(size) for start in np.linspace(0, rows - size, count).astype(np.int64)]
