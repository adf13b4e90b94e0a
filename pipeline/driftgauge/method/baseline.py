"""The baseline of DriftLens (Greco et al. 2024): a PCA and a Gaussian for all rows, and one per label."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

import numpy as np

from driftgauge import defaults
from driftgauge.arrays import Float64, Ints, Texts
from driftgauge.errors import DriftgaugeError
from driftgauge.events import Events
from driftgauge.limits import MAX_DIMENSION, MAX_LABELS
from driftgauge.method.pca import Accumulator, Space

MIN_ROWS = 10
"""Rows that a space needs. A label with fewer is known to the baseline, but has no FDD of its own."""

_PASS_BYTES = 1_600_000_000
"""What the labels of one pass over the input may hold. Those that do not fit wait for the next pass."""


@dataclass(frozen=True)
class Baseline:
    """`spaces` and `label_rows` follow `labels`. A label with too few rows has None for a space.

    A label's code is its position in `labels`. The two codes after those stand for an unknown label and
    for no label.
    """

    batch: Space
    labels: tuple[str, ...]
    spaces: tuple[Space | None, ...]
    label_rows: tuple[int, ...]

    @property
    def dimension(self) -> int:
        return len(self.batch.mean)

    @property
    def rows(self) -> int:
        return self.batch.rows

    @property
    def groups(self) -> int:
        """The number of codes."""
        return len(self.labels) + 2

    def encode(self, labels: Texts) -> Ints:
        """A baseline that was fitted without labels ignores them."""
        codes = map(self._codes.get, labels.tolist(), repeat(len(self.labels) or 1))
        return np.fromiter(codes, np.int64, len(labels))

    def unknown(self, labels: Texts) -> list[str]:
        """Those of the labels that `encode` takes for unknown, in their order."""
        items = labels.tolist()
        if not self.labels or self._codes.keys() >= set(items):
            return []
        return [label for label in items if label not in self._codes]

    @cached_property
    def nbytes(self) -> int:
        """What a projection may have to read, however few its events."""
        return sum(space.axes.nbytes for space in (self.batch, *self.spaces) if space)

    @cached_property
    def label_variances(self) -> Float64:
        """Each code's variances (codes, k'), padded with zeros."""
        widths = [len(space.variances) if space else 0 for space in self.spaces]
        variances = np.zeros((self.groups, max(widths, default=0)))
        for code, space in enumerate(self.spaces):
            if space:
                variances[code, : widths[code]] = space.variances
        return variances

    @cached_property
    def _codes(self) -> dict[str | None, int]:
        return {None: len(self.labels) + 1} | {label: code for code, label in enumerate(self.labels)}


def fit_baseline(
    read: Callable[[], Iterable[Events]],
    components: int = defaults.COMPONENTS,
    label_components: int = defaults.LABEL_COMPONENTS,
) -> Baseline:
    """Fit on screened events of one dimension. `read` is called again if the labels outgrow the memory."""
    if min(components, label_components) < 1:
        raise DriftgaugeError("The numbers of components must be at least 1.")
    everything = Accumulator()
    done: dict[str | None, tuple[int, Space | None]] = {}
    unfinished = True
    while unfinished:
        gathered, unfinished = _gather(read(), set(done))
        while gathered:
            label, rows = gathered.popitem()
            fits = label is not None and rows.count >= MIN_ROWS
            done[label] = rows.count, rows.space(label_components) if fits else None
            everything.absorb(rows)
    if everything.count < MIN_ROWS:
        raise DriftgaugeError(
            f"A baseline needs at least {MIN_ROWS} events, and there are {everything.count}. "
            "Fit on the model's training set, or on some thousands of events of normal traffic."
        )
    labels = tuple(sorted((label for label in done if label is not None), key=_natural_order))
    return Baseline(
        everything.space(components),
        labels,
        tuple(done[label][1] for label in labels),
        tuple(done[label][0] for label in labels),
    )


def _gather(source: Iterable[Events], done: set[str | None]) -> tuple[dict[str | None, Accumulator], bool]:
    """One pass: the rows of as many labels as fit, and whether any label had to be put off."""
    gathered: dict[str | None, Accumulator] = defaultdict(Accumulator)
    skipped = set(done)
    for events in source:
        positions: dict[str | None, list[int]] = defaultdict(list)
        for position, label in enumerate(events.labels.tolist()):
            positions[label].append(position)
        _check_limits(events.dimension, len({*gathered, *skipped, *positions} - {None}))
        for label, rows in positions.items():
            if label not in skipped:
                gathered[label].add(events.embeddings[rows])
        held = sum(rows.nbytes for rows in gathered.values())
        while held > _PASS_BYTES and len(gathered) > 1:
            label, dropped = gathered.popitem()
            skipped.add(label)
            held -= dropped.nbytes
    return gathered, len(skipped) > len(done)


def _check_limits(dimension: int, labels: int) -> None:
    if not 0 < dimension <= MAX_DIMENSION:
        raise DriftgaugeError(
            f"The embeddings have {dimension:,} dimensions, and the limits are 1 and {MAX_DIMENSION:,}. "
            "Pool the layer's output, or take a narrower layer."
        )
    if labels > MAX_LABELS:
        raise DriftgaugeError(
            f"There are more than {MAX_LABELS:,} different labels. Check that the label is the predicted "
            "class, not an id or a score; group the classes, or leave the labels out."
        )


def _natural_order(label: str) -> tuple[int, str]:
    """Numbers by value, then words."""
    return (len(label) if label.isdecimal() else 1 << 30), label
