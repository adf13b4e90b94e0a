"""The cheap signals of a window, or of a run of windows, and the one score that they add up to.

Each signal becomes a normal score, and the score is a weighted sum of their squared positive parts.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice
from typing import Self

import numpy as np

from driftgauge.arrays import Float32, Float64
from driftgauge.method.features import OUTSIDE, SCALARS, SPREAD, UNFAMILIAR, VIEWS, Units
from driftgauge.method.laws import Curves, Law, tabulate, tail
from driftgauge.method.resampling import (
    FIRST_COUNT,
    block_length,
    draw_means,
    longest_block,
    outlasts,
    widening,
)
from driftgauge.method.sizes import MIN_EVENTS
from driftgauge.method.standard import MIN_HISTORY
from driftgauge.method.verdict import Cause

OFFSETS = 2.2
"""A history of m events lies off the truth with variance 1/m, and the traffic may lie off it as far. No
window averages that away, so its mean has the variance 1/n + OFFSETS/m. The tenth on top of 2 is
for the unlucky history, which would break alpha in every window and not just on average."""

SURE = 3e-4
"""An effect is what lies past the value that clean windows exceed this often."""

_SHARES, _UNFAMILIAR, _OUTSIDE, _SPREAD, _SHIFT = range(5)
_BANDS = ((0, None), (1, 32), (1, None), (2, None))
"""The signals from _SHIFT on: a view, and how many of its leading coordinates."""
_SIGNALS = _SHIFT + len(_BANDS)
_WEIGHTED = slice(_SIGNALS - 2, _SIGNALS)
_WEIGHTS = np.array([1, 3, 0.7, 0.7, 1, 1, 1, 1])
"""Unfamiliarity is the one signal that knows which way drift goes, so it is seldom raised by chance."""
_SCORES = np.stack([_WEIGHTS, _WEIGHTS * (np.arange(_SIGNALS) != _SHARES)], axis=1)
_OTHER_MIX = 1.2
"""Under another mix of labels a signal keeps its mean, but may deviate this much more."""
_CLEAR = 3.5
"""A normal score that names a cause on its own."""


@dataclass(frozen=True)
class Reading:
    """One row per vector of sums. `p_inside` leaves the label shares out."""

    z: Float64
    shares_z: Float64
    p: Float64
    p_inside: Float64
    effect: Float64

    def shares_moved(self, row: int) -> bool:
        return bool(self.shares_z[row] > 1.5)

    def cause(self, row: int) -> Cause:
        z = self.z[row]
        if z.argmax() == _SHARES and self.p_inside[row] > 1e-4:
            return "label_shares"
        if z[_OUTSIDE] == z[_UNFAMILIAR:].max() and z[_SHIFT] < _CLEAR:
            return "outside_subspace"
        return "within_labels"


@dataclass(frozen=True)
class Signals:
    """`history` holds the history's events per bucket, and `distinct` what they are worth.

    `laws` are the signals', then the two scores'.
    """

    history: Float64
    distinct: Float64
    units: Units
    ignore_shares: bool
    share_block: int
    unresolved: bool
    """The label shares change too slowly for this history to show by how much."""
    block: int
    laws: Curves

    @classmethod
    def fit(
        cls,
        rows: Float32,
        worth: Float64,
        units: Units,
        ignore_shares: bool,
        windows: int,
        random: np.random.Generator,
    ) -> Self:
        """`rows` are what each event of the history adds to the sums."""
        buckets = rows.shape[1] - VIEWS * (1 + len(units.coordinates)) - SCALARS
        counts, scalars, views = np.hsplit(rows, [buckets, buckets + VIEWS + SCALARS])
        plain = views[:, : len(units.coordinates)]
        block = block_length([*np.hsplit(scalars[:, VIEWS:], SCALARS), plain[:, :4], plain[:, :32], plain])
        history = counts.sum(axis=0, dtype=np.float64)
        distinct, share_block = (worth @ counts).clip(MIN_HISTORY), block_length([counts])
        if unresolved := outlasts(counts, share_block):
            share_block = longest_block(len(rows))
        blank = cls(
            history, distinct, units, ignore_shares, share_block, unresolved, block, Curves(1, np.zeros(0))
        )
        return replace(blank, laws=blank._simulate(rows, windows, random))

    def __call__(self, sums: Float64) -> Reading:
        """Read sums (rows, columns)."""
        counts = self.counts(sums)
        means = sums / counts[:, None]
        values, noise = self._measure(means, counts)
        laws = self.laws.at(counts[:, None], np.arange(_SIGNALS + 2))
        law = laws[:, :_SIGNALS]
        z = law.z(values)
        p, p_inside = tail(laws[:, _SIGNALS:].z(_scores(z)).T.ravel()).reshape(2, -1)
        effect = self._effect(means, values, noise, law)
        shares_z = z[:, _SHARES].copy()
        if self.ignore_shares:
            z[:, _SHARES], p = -np.inf, p_inside
        return Reading(z, shares_z, p, p_inside, effect)

    def counts(self, sums: Float64 | Float32) -> Float64:
        counts: Float64 = sums[..., : len(self.history)].sum(axis=-1, dtype=np.float64)
        return counts

    def blind(self, sums: Float64) -> bool:
        """Whether too few of a window's events went into its sums."""
        return bool(self.counts(sums) < MIN_EVENTS)

    def readable(self, sums: Float64) -> Float64:
        """The sums or, where they are blind, those of one perfectly typical event."""
        if not self.blind(sums):
            return sums
        typical = np.append(self.history / self.history.sum(), np.ones(VIEWS))
        return np.pad(typical, (0, len(sums) - len(typical)))

    def difference(self, earlier: Float64, later: Float64) -> Float64:
        """Sums that read as clean where both kinds of window follow one law, whatever that law is."""
        before, counts, total = self.counts(earlier)[:, None], self.counts(later)[:, None], self.history.sum()
        # The history's offset cancels, and the noise of the earlier windows takes its place.
        gaps = (earlier / before - later / counts) * np.sqrt(
            (1 + counts * self._floor) / (1 + counts / before)
        )
        buckets = len(self.history)
        gaps[:, :buckets] += self.history / total
        gaps[:, buckets : buckets + VIEWS] = (later / counts)[:, buckets : buckets + VIEWS]
        sums: Float64 = gaps * counts
        return sums

    @cached_property
    def _floor(self) -> float:
        """The variance that is left in the mean of an endless window."""
        return float(OFFSETS * ((self.history / self.history.sum()) ** 2 / self.distinct).sum())

    def _measure(self, means: Float64 | Float32, counts: Float64) -> tuple[Float64, Float64]:
        """The signals (rows, signals) in units of their noise, and that noise's variance (rows,)."""
        shares, energies, scalars, views = self._split(means)
        noise = 1 / counts + OFFSETS * (shares * shares / self.distinct).sum(axis=1)
        values = np.empty((len(means), _SIGNALS))
        values[:, _SHARES] = self._share_signal(shares, counts)
        values[:, _UNFAMILIAR] = scalars[:, UNFAMILIAR] / np.sqrt(noise)
        values[:, [_OUTSIDE, _SPREAD]] = scalars[:, [OUTSIDE, SPREAD]] ** 2 / noise[:, None]
        for signal, (view, width) in enumerate(_BANDS, _SHIFT):
            band = views[:, view, :width]
            values[:, signal] = np.vecdot(band, band) / (noise * energies[:, view].clip(1e-3))
        return values, noise

    def _share_signal(self, shares: Float64 | Float32, counts: Float64) -> Float64:
        """Freeman and Tukey's chi-square, which a rare label does not upset."""
        total = self.history.sum()
        gaps = np.sqrt(shares.clip(0)) - np.sqrt(self.history / total)
        signal: Float64 = 4 * np.vecdot(gaps, gaps) / (1 / counts + self._floor)
        return signal

    def _effect(self, means: Float64, values: Float64, noise: Float64, law: Law) -> Float64:
        """The largest change, in standard deviations, that noise does not explain."""
        _, _, scalars, views = self._split(means)
        units = self.units.coordinates
        excess = (values - law.mean) * noise[:, None]
        likely = excess - law.deviation * noise[:, None]
        sure = (values - law.quantile(SURE)) * noise[:, None]
        squares = [
            views[:, 0] ** 2 @ units - noise * (units.sum() + 5 * np.linalg.norm(units)),
            np.sqrt(sure[:, _OUTSIDE].clip(0)) * self.units.outside,
            sure[:, _SPREAD],
            scalars[:, UNFAMILIAR].clip(0) * sure[:, _UNFAMILIAR] / np.sqrt(noise),
            # A shift of all events shows most in the plain view, and one of a few strange events does not.
            likely[:, _WEIGHTED].max(axis=1) - excess[:, _SHIFT].clip(0),
        ]
        if not self.ignore_shares:
            squares.append(sure[:, _SHARES])
        effect: Float64 = np.sqrt(np.max(squares, axis=0).clip(0))
        return effect

    def _split(self, means: Float64 | Float32) -> tuple[Float64 | Float32, ...]:
        energies = len(self.history)
        scalars, views = energies + VIEWS, energies + VIEWS + SCALARS
        parts = means[:, :energies], means[:, energies:scalars], means[:, scalars:views]
        return *parts, means[:, views:].reshape(len(means), VIEWS, -1)

    def _simulate(self, rows: Float32, windows: int, random: np.random.Generator) -> Curves:
        """Draw clean windows of each size, up to where the history's own offset is all that is left."""
        total, buckets = len(rows), len(self.history)
        levels = int(np.log2(16 * total / FIRST_COUNT)) + 1
        inside = self._windows(rows, self.block, False, windows, random)
        shares = self._windows(rows[:, :buckets], self.share_block, self.unresolved, windows, random)
        table = []
        for level, (means, share_means) in enumerate(islice(zip(inside, shares, strict=True), levels)):
            counts = np.full(windows, float(FIRST_COUNT << level))
            values, _ = self._measure(means, counts)
            values[:, _SHARES] = self._share_signal(share_means, counts)
            signals = _steady(Law.of(values))
            scores = _steady(Law.of(_scores(signals.z(values))))
            table.append(np.concatenate([tabulate(signals), tabulate(scores)]))
        laws = np.array(table)
        if self.share_block > 1 or self.ignore_shares:
            laws[:, _SHARES + 1 : _SIGNALS, 1] *= _OTHER_MIX
        return Curves(FIRST_COUNT, laws)

    def _windows(
        self, rows: Float32, block: int, unresolved: bool, windows: int, random: np.random.Generator
    ) -> Iterator[Float32]:
        """Means of clean windows at each level, each against a history with an offset of its own."""
        draw = partial(draw_means, rows, block, widening(block, len(rows), unresolved), windows, random)
        count = longest_block(len(rows))
        offsets = next(islice(draw(), (count // FIRST_COUNT).bit_length() - 1, None))
        offsets *= (self._floor * count) ** 0.5
        offsets += rows.mean(axis=0, dtype=np.float64)
        return (means + offsets for means in draw())


def _scores(z: Float64) -> Float64:
    """With the label shares, and without."""
    scores: Float64 = z.clip(0) ** 2 @ _SCORES
    return scores


def _steady(law: Law) -> Law:
    """A signal that never varies in the history reads as 0, unless it moves by a good part of its noise."""
    constant = law.deviation < 0.05
    return Law(law.mean, np.where(constant, 1, law.deviation), np.where(constant, 0, law.skew))
