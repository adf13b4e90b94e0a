"""Windows with a known share of drift, and the patterns in which that share changes (Greco et al. 2024)."""

from typing import Literal

import numpy as np

from driftgauge.arrays import Float64, Ints
from driftgauge.evaluation.splits import Splits
from driftgauge.events import Events
from driftgauge.method.paper import draw_balanced
from driftgauge.method.rows import by_code

Traffic = Literal["natural", "balanced"]

SHARES = (0.0, 0.05, 0.1, 0.15, 0.2)

_STEP = np.arange(100)
PATTERNS: dict[str, Float64] = {
    "sudden": np.where(_STEP >= 50, 0.4, 0.0),
    "incremental": np.where(_STEP >= 50, 0.2 + 0.01 * (_STEP - 50), 0.0),
    "periodic": np.where(_STEP // 20 % 2, 0.4, 0.0),
}
"""The share of drift in each of 100 windows."""


class Drawer:
    """Draws with replacement from `events`, which are the stream's and then the drift's.

    A natural window takes its clean rows as they come. A balanced one has equally many of each label.
    """

    def __init__(self, splits: Splits, traffic: Traffic = "natural", seed: int = 0) -> None:
        self.events = Events.join([splits.stream, splits.drift])
        self._clean = len(splits.stream)
        self._random = np.random.default_rng(seed)
        self._members = [np.arange(self._clean)]
        if traffic == "balanced":
            codes = np.unique(splits.stream.labels.astype(str), return_inverse=True)[1]
            self._members = [own for _, own in by_code(codes)]

    def draw(self, size: int, share: float) -> Ints:
        """The positions in `events` of one window."""
        drifted = round(size * share)
        clean = draw_balanced(self._members, self._random, (1, size - drifted))[0]
        return np.concatenate([clean, self._random.integers(self._clean, len(self.events), drifted)])
