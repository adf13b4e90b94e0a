"""What each event adds to its window's sums. All signals are functions of these sums, so they add up.

A vector of sums holds, in this order:
- events per bucket of labels;
- the energy that clean events of these labels would put into each view;
- three scalars: unfamiliarity, energy outside the subspace, and spread inside it;
- three views of the event's offset from its label's centre: plain, weighted by its unfamiliarity, and
  weighted by its ambiguity. A few strange events that lean one way stand out in the weighted views.

The scalars and the views have mean 0 for every label of the history.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from driftgauge.arrays import Float32, Float64, Ints, Mask
from driftgauge.method import traits as trait
from driftgauge.method.baseline import Baseline
from driftgauge.method.resampling import without_repeats
from driftgauge.method.rows import Rows
from driftgauge.method.standard import MIN_HISTORY, Standard, centres
from driftgauge.method.traits import TRAITS, Traits

SCALARS = VIEWS = 3
UNFAMILIAR, OUTSIDE, SPREAD = range(SCALARS)

_BUCKETS = 32
"""More labels than this share their buckets, which keeps the sums short and no count near zero."""
_CLIP = 4.0
"""In standard deviations. No single event can then carry a window."""
_RANKS = np.linspace(0, 1, 101)
_UNFAMILIARITY = [trait.OUTSIDE_LABEL, trait.SHARE_OUTSIDE, trait.FAINTNESS, trait.AMBIGUITY]


@dataclass(frozen=True)
class Units:
    """What turns squared sums into shares of the embeddings' whole variance."""

    coordinates: Float64
    outside: float


@dataclass(frozen=True)
class Features:
    """`groups` and `buckets` are indexed by code. Labels that are rare in the history form one group."""

    groups: Ints
    buckets: Ints
    traits: Traits
    coordinates: Standard
    standard_traits: Standard
    quantiles: Float64
    """(2, ranks), of unfamiliarity and ambiguity."""
    centre: Float32
    """(groups, scalars and views)."""
    scale: Float32
    energies: Float32
    """(groups, views)."""
    units: Units

    @classmethod
    def fit(cls, baseline: Baseline, history: Rows) -> tuple[Self, Float32, Float32]:
        """Also return what each event of the history adds to the sums, and its scalars."""
        groups, buckets = _arrange(np.bincount(history.codes, minlength=baseline.groups))
        own, count = groups[history.codes], int(groups.max()) + 1
        traits = Traits.of(baseline)
        raw = traits(history)
        floor = np.sqrt(baseline.batch.variances * 1e-4 + traits.least_energy * 1e-4)
        coordinates, offsets = Standard.fit(own, count, history.batch, floor)
        standard_traits, standard = Standard.fit(own, count, raw, np.full(TRAITS, 0.01))
        # At a value that many events share, ranks would leap, and rounding would decide on which side they fall.
        ranked = _strangeness(raw, standard)[:, without_repeats(history)]
        quantiles = np.quantile(ranked, _RANKS, axis=1).T.astype(np.float64)
        scalars, weights = _describe(offsets, raw, standard, quantiles)
        centre, values = centres(own, count, np.hstack([scalars, *(offsets * w[:, None] for w in weights)]))
        scale = (1 / np.sqrt(np.einsum("ij,ij->j", values, values) / len(values) + 1e-4)).astype(np.float32)
        values *= scale
        views = values[:, SCALARS:].reshape(len(values), VIEWS, -1)
        energies, _ = centres(own, count, np.vecdot(views, views) / views.shape[2])
        whole = float(history.energy[:, 0].mean(dtype=np.float64)) + traits.least_energy
        units = Units(
            np.bincount(own, minlength=count) @ coordinates.scale.astype(np.float64) ** -2 / len(own) / whole,
            float(np.exp(raw[:, trait.OUTSIDE], dtype=np.float64).std()) / whole,
        )
        features = cls(
            groups, buckets, traits, coordinates, standard_traits, quantiles, centre, scale, energies, units
        )
        counts = np.eye(features.bucket_count, dtype=np.float32)[buckets[history.codes]]
        return features, np.hstack([counts, energies[own], values]), scalars

    @property
    def bucket_count(self) -> int:
        return int(self.buckets.max()) + 1

    @cached_property
    def foreseen(self) -> Mask:
        """By code. An event without a label has nothing to be compared with if all of the history had one."""
        unlabelled, labelled = self.groups[-1] > 0, self.groups[:-1].any()
        return np.append(np.full(len(self.groups) - 1, labelled or not unlabelled), unlabelled)

    def __call__(self, rows: Rows) -> tuple[Float64, Float32]:
        """The events' sums, and their scalars (n, 3)."""
        own = self.groups[rows.codes]
        raw, offsets = self.traits(rows), self.coordinates(own, rows.batch)
        scalars, weights = _describe(offsets, raw, self.standard_traits(own, raw), self.quantiles)
        sizes = np.bincount(own)
        present = sizes.nonzero()[0]
        sizes = sizes[present].astype(np.float64)
        values = np.concatenate([scalars.sum(axis=0, dtype=np.float64), (weights @ offsets).ravel()])
        values = (values - sizes @ self.centre[present]) * self.scale
        counts = np.bincount(self.buckets[rows.codes], minlength=self.bucket_count)
        return np.concatenate([counts, sizes @ self.energies[present], values]), scalars


def _arrange(counts: Ints) -> tuple[Ints, Ints]:
    """Each code's group and bucket. Those of rare labels are 0; the others follow by frequency."""
    ranks = np.argsort(np.argsort(-counts, kind="stable"))
    common = counts >= MIN_HISTORY
    return np.where(common, ranks + 1, 0), np.where(common, ranks % _BUCKETS + 1, 0)


def _strangeness(raw: Float32, standard: Float32) -> Float32:
    """Unfamiliarity compares an event with its own label's, and ambiguity with all events."""
    return np.stack([standard[:, _UNFAMILIARITY].clip(-_CLIP, _CLIP).sum(axis=1), raw[:, trait.AMBIGUITY]])


def _ranks(values: Float32, quantiles: Float64) -> Float64:
    order, ranks = values.argsort(), np.empty(len(values))
    ranks[order] = np.interp(values[order], quantiles, _RANKS)  # In order, it need not search.
    return ranks


def _describe(
    offsets: Float32, raw: Float32, standard: Float32, quantiles: Float64
) -> tuple[Float32, Float32]:
    """The scalars (n, 3) and the views' weights (3, n). Clips `offsets` in place."""
    np.clip(offsets, -_CLIP, _CLIP, out=offsets)
    spread = np.sqrt(np.vecdot(offsets, offsets) / offsets.shape[1])
    ranks = map(_ranks, _strangeness(raw, standard), quantiles)
    weights = np.array([np.ones(len(raw)), *(rank * rank * rank for rank in ranks)], np.float32)
    scalars = [weights[1] ** 2, standard[:, trait.OUTSIDE].clip(-_CLIP, _CLIP), spread]
    weights[1:] /= spread + 0.1
    return np.stack(scalars, axis=1), weights
