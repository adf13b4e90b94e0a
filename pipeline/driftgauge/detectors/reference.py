"""The rows that a detector compares windows with, and the encoder that was fitted on them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from driftgauge import defaults
from driftgauge.arrays import Float32
from driftgauge.detectors.encoder import Encoder, Preparation, row_count, take
from driftgauge.detectors.protocol import MIN_REFERENCE
from driftgauge.detectors.tables import ascending
from driftgauge.errors import DriftgaugeError
from driftgauge.formats.store import Store

_STORED_AS = "reference"


@dataclass(frozen=True)
class Reference:
    """`history` is drift-free traffic for calibration. `held_out` says it was split off the reference."""

    encoder: Encoder
    rows: Float32
    history: Float32
    held_out: bool

    @classmethod
    def fit(
        cls, data: Any, history: Any = None, preparation: Preparation | None = None, seed: int = defaults.SEED
    ) -> Self:
        """Take (n, d) arrays or tables. Give the history in the order in which it arrived.

        Without a history, a random half of the data is held out as one. The encoder never sees it, since
        rows that it was fitted on would look more normal than traffic does.
        """
        held_out = history is None
        count = _enough("reference", data, MIN_REFERENCE * (1 + held_out))
        if held_out:
            kept, rest = np.array_split(np.random.default_rng(seed).permutation(count), 2)
            data, history = take(data, kept), take(data, rest)
        _enough("history", history, MIN_REFERENCE)
        encoder = Encoder.fit(data, preparation or Preparation())
        return cls(encoder, encoder.encode(data), encoder.encode(history), held_out)

    def save(self, store: Store, model: str) -> None:
        """In place of any earlier reference of this model. Its baselines are not touched."""
        store.save_extra(model, _STORED_AS, self)

    @classmethod
    def load(cls, store: Store, model: str) -> Self:
        if reference := store.extra(model, _STORED_AS, cls):
            return reference
        raise DriftgaugeError(
            f"A detector needs rows to compare with, and model {model!r} has none in {store.name}. "
            "Run `driftgauge reference` first."
        )

    def doubts(self, data: Any) -> Iterator[str]:
        """Columns that look like no feature. `data` is the table that was fitted on, in its own order."""
        for numbers in self.encoder.numeric:
            if ascending(data, numbers.name):
                yield (
                    f"Column {numbers.name!r} only rises. "
                    "If it is an id or a time it will always drift: --ignore it."
                )
        for texts in self.encoder.categorical:
            if 2 * len(texts.categories) > len(self.rows):
                yield f"Column {texts.name!r} rarely repeats. If it is an id, a date or free text: --ignore it."

    def all_rows(self) -> Float32:
        """Everything that was given as the reference, for rules that need no history."""
        return np.concatenate([self.rows, self.history]) if self.held_out else self.rows


def _enough(role: str, data: Any, least: int) -> int:
    if (count := row_count(data)) < least:
        raise DriftgaugeError(f"The {role} has {count} rows. Give at least {least}, and better thousands.")
    return count
