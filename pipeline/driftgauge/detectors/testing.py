"""A detector as users run it: with its encoder, its choice of reference and its threshold."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, get_args

from driftgauge import defaults
from driftgauge.detectors import thresholds
from driftgauge.detectors.encoder import one_of
from driftgauge.detectors.protocol import MIN_REFERENCE, MIN_WINDOW, Detector, Matrix, Outcome
from driftgauge.detectors.reference import Reference
from driftgauge.detectors.registry import detector_named
from driftgauge.errors import DriftgaugeError

Threshold = Literal["calibrated", "published"]
Against = Literal["fixed", "previous"]

MAX_RESAMPLES = 100_000


@dataclass(frozen=True, kw_only=True)
class Rule:
    """When a window counts as drift. `alpha` and `resamples` apply to the calibrated threshold."""

    threshold: Threshold = "calibrated"
    against: Against = "fixed"
    alpha: float = defaults.ALPHA
    resamples: int = 1_000
    seed: int = defaults.SEED

    def __post_init__(self) -> None:
        one_of("threshold", self.threshold, get_args(Threshold))
        one_of("against", self.against, get_args(Against))
        if not 1 / MAX_RESAMPLES <= self.alpha <= 0.5:
            raise DriftgaugeError(f"alpha must lie from {1 / MAX_RESAMPLES} to 0.5, not at {self.alpha}.")
        if not (self.resamples * self.alpha >= 1 and self.resamples <= MAX_RESAMPLES):
            raise DriftgaugeError(
                f"An alpha of {self.alpha} needs {1 / self.alpha:,.0f} to {MAX_RESAMPLES:,} resamples."
            )
        if self.seed < 0:
            raise DriftgaugeError("The seed must not be negative.")


class DriftTest:
    """Tests windows of any size. A calibrated threshold is computed at the first window of each size.

    `notes` gathers what the user should know about those thresholds.
    """

    def __init__(self, detector: str, reference: Reference, rule: Rule) -> None:
        self.name, self.reference, self.rule = detector, reference, rule
        self.notes: list[str] = []
        self._fit_with_seed = detector_named(detector)
        self._nulls: dict[tuple[int, int], thresholds.Null] = {}
        self._previous: dict[int, Matrix] = {}

    def test(self, window: Any, partition: int = 0) -> Outcome:
        """Against the previous window, each partition has its own, and starts from the history's end."""
        return self.test_encoded(self.reference.encoder.encode(window), partition)

    def test_encoded(self, rows: Matrix, partition: int = 0) -> Outcome:
        if len(rows) < MIN_WINDOW:
            raise DriftgaugeError(f"A window needs at least {MIN_WINDOW} rows, not {len(rows)}.")
        if self.rule.against == "fixed":
            detector, earlier = self._fixed, 0
        else:
            last = self._previous.get(partition, self.reference.history[-max(len(rows), MIN_REFERENCE) :])
            detector, earlier = self._fit(last), len(last)
            self._previous[partition] = rows if len(rows) >= MIN_REFERENCE else last
        if self.rule.threshold == "published":
            return detector.test(rows)
        if (earlier, len(rows)) not in self._nulls:
            self._nulls[earlier, len(rows)] = self._calibrate(earlier, len(rows))
        return self._nulls[earlier, len(rows)].judge(detector.statistic(rows), self.rule.alpha)

    def _fit(self, rows: Matrix) -> Detector:
        return self._fit_with_seed(rows, self.rule.seed)

    @cached_property
    def _fixed(self) -> Detector:
        published = self.rule.threshold == "published"
        return self._fit(self.reference.all_rows() if published else self.reference.rows)

    def _calibrate(self, earlier: int, size: int) -> thresholds.Null:
        history, rule = self.reference.history, self.rule
        if earlier:
            null = thresholds.against_previous(self._fit, history, earlier, size, rule.resamples, rule.seed)
        else:
            null = thresholds.against_fixed(self._fixed, history, size, rule.resamples, rule.seed)
        if len(history) < 4 * size:
            self.notes.append(
                f"The history has {len(history):,} rows, which is little for windows of {size:,}, so the "
                "threshold is coarse and small drift may pass. Give at least four windows' worth."
            )
        if null.bursty(rule.alpha):
            self.notes.append(
                f"Consecutive windows of {size:,} vary more in the history than random ones, so the "
                "threshold was raised. If the history is sorted and not in order of arrival, shuffle it."
            )
        return null


def fit_detector(detector: str, reference: Any, history: Any = None, **rule: Any) -> DriftTest:
    """Fit a detector on a `Reference`, or on an array or table. The keywords are the fields of `Rule`.

    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> mmd = fit_detector("mmd", rng.normal(size=(2000, 8)))
    >>> [mmd.test(rng.normal(shift, size=(200, 8))).drift for shift in (0.0, 0.3)]
    [False, True]
    """
    chosen = Rule(**rule)
    if not isinstance(reference, Reference):
        reference = Reference.fit(reference, history, seed=chosen.seed)
    elif history is not None:
        raise DriftgaugeError("A Reference holds its own history. Give the history to Reference.fit.")
    return DriftTest(detector, reference, chosen)
