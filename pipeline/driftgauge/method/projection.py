"""From embeddings to their coordinates in a baseline's spaces. Most of a worker's arithmetic is here."""

from collections.abc import Sequence

import numpy as np

from driftgauge.arrays import Float32, Ints
from driftgauge.events import Events
from driftgauge.method.baseline import Baseline
from driftgauge.method.rows import Rows, code_order, code_spans, spans


class Projector:
    """Applies a baseline in float32. Centring comes first, so that a large common offset costs no digits.

    An event is centred once, on its label's mean in float32, or on the batch's if its label has no space.
    That centre's own offsets from the two true means, its arms, are projected in advance and added afterwards.
    So the errors are about 1e-7 of the event's distance from its centre.
    """

    def __init__(self, baseline: Baseline) -> None:
        self._baseline = baseline
        batch, self._spaces = baseline.batch, (*baseline.spaces, None, None)
        means = np.array([(space or batch).mean for space in self._spaces])
        self._centres = means.astype(np.float32)
        self._arms = np.stack([self._centres - batch.mean, self._centres - means], axis=1).astype(np.float32)
        self._arm_energies = np.vecdot(self._arms, self._arms)
        self._in_batch = batch.project(self._centres)
        self._widest = max((space.axes.shape[1] for space in self._spaces if space), default=0)
        self._in_own = np.zeros(baseline.label_variances.shape, np.float32)
        for code, space in enumerate(self._spaces):
            if space:
                self._in_own[code, : len(space.variances)] = space.project(self._centres[code])

    def __call__(self, *parts: Events, energies: bool = True) -> Rows:
        """The rows of all parts, one after another. Without `energies`, `Rows.energy` is 0."""
        codes = self._baseline.encode(np.concatenate([part.labels for part in parts]))
        centred, places = _in_order_of(codes, parts)
        local = np.zeros((len(codes), self._widest), np.float32)
        energy = np.zeros((len(codes), 2), np.float32)
        for code, own in code_spans(codes):
            rows = centred[own]
            rows -= self._centres[code]
            if energies:
                # Unlike a matrix product, this gives equal events equal results, by which `worth` knows them.
                energy[own] = np.vecdot(rows, rows)[:, None] + 2 * np.vecdot(rows[:, None], self._arms[code])
            if space := self._spaces[code]:
                np.matmul(rows, space.axes, out=local[own, : space.axes.shape[1]])

        def finish(products: Float32, arms: Float32) -> Float32:
            """Back in the events' order, without padding, and about the true mean."""
            values: Float32 = products[places, : arms.shape[1]]
            values += arms.take(codes, 0)
            return values

        batch = finish(centred @ self._baseline.batch.axes, self._in_batch)
        if energies:
            energy = finish(energy, self._arm_energies).clip(0)
        return Rows(codes, batch, finish(local, self._in_own), energy)


def _in_order_of(codes: Ints, parts: Sequence[Events]) -> tuple[Float32, Ints]:
    """A copy of all embeddings, sorted by their codes, and each event's place in it."""
    places = np.empty_like(codes)
    places[code_order(codes)] = np.arange(len(codes))
    embeddings = np.empty((len(codes), parts[0].dimension), np.float32)
    for part, own in zip(parts, spans(map(len, parts)), strict=True):
        embeddings[places[own]] = part.embeddings
    return embeddings, places
