"""What a user may choose about a calibration."""

from dataclasses import dataclass
from typing import Literal, get_args

from driftgauge import defaults
from driftgauge.errors import DriftgaugeError

Method = Literal["default", "paper"]
Distance = Literal["mahalanobis", "kullback_leibler", "bhattacharyya", "jensen_shannon"]

MIN_RESAMPLES = 100


@dataclass(frozen=True, kw_only=True)
class CalibrationSettings:
    """docs/method.md explains each field."""

    alpha: float = defaults.ALPHA
    resamples: int = defaults.RESAMPLES
    seed: int = defaults.SEED
    method: Method = "default"
    ignore_label_shares: bool = False
    alert_budget_ms: int = 30 * 86_400_000
    """Event time per false alert of the model."""
    alert_budget_windows: int = 1_000
    """Windows per false alert, where events have no times."""
    min_effect: float = 0.05
    distances: tuple[Distance, ...] = ()

    def __post_init__(self) -> None:
        rules = {
            "alpha must lie above 0 and at most at 0.5": 0 < self.alpha <= 0.5,
            f"resamples must be at least {MIN_RESAMPLES}": self.resamples >= MIN_RESAMPLES,
            "the seed must not be negative, and must fit 64 bits": 0 <= self.seed < 2**64,
            f"the method must be one of {', '.join(get_args(Method))}": self.method in get_args(Method),
            "the alert budget must be positive": min(self.alert_budget_ms, self.alert_budget_windows) > 0,
            "the minimum effect must be 0 or more": 0 <= self.min_effect < float("inf"),
            f"distances must be among {', '.join(get_args(Distance))}": (
                set(self.distances) <= set(get_args(Distance))
            ),
        }
        if broken := [rule for rule, holds in rules.items() if not holds]:
            raise DriftgaugeError(f"Cannot calibrate: {'; '.join(broken)}.")
