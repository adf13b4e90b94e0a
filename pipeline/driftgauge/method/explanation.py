"""Which of a window's events make it differ from the history.

1. A ridge regression tells the window's rows from the history's. Each row is scored by the fit that leaves
   it out, so a row cannot vouch for itself.
2. The highest-scoring rows of both sides are clustered together.
3. A cluster is kept if it holds clearly more of the window than of the history.
"""

from dataclasses import dataclass

import numpy as np

from driftgauge.arrays import Float64, Ints, Mask
from driftgauge.method.rows import Rows

CLUSTERS = 4
SUSPECT_SHARE = 0.2
"""The share of all rows that is clustered, unless more are evidently unlike the history."""
MIN_Z = 4.0
"""A cluster's excess, in standard errors. It is high because the same rows chose the clusters."""
MIN_CLUSTER_ROWS = 5
MIN_ROWS = 20
"""With fewer on either side, there is nothing to compare."""
_RIDGE_PER_ROW = 1 / 30
_ENERGY_WEIGHT = 0.1
_RESTARTS = 5
_ROUNDS = 20


@dataclass(frozen=True)
class Cluster:
    """Positions of its rows on each side. The window's come most typical first."""

    window: Ints
    history: Ints


@dataclass(frozen=True)
class Contrast:
    """The clusters, the most over-represented first, and each row's place (n, 2) in the unit square."""

    clusters: list[Cluster]
    window_points: Float64
    history_points: Float64


def contrast(window: Rows, history: Rows, window_total: int, history_total: int) -> Contrast:
    """The totals count each side's rows before any were left out, so that shares are those of the whole."""
    rows = _features(window, history)
    in_window = np.arange(len(rows)) < len(window)
    scores = _left_out_scores(rows, in_window)
    # A score is 0 for a row that could be either side's, and the history's share for one that is surely new.
    evident = int((scores > len(history) / len(rows) / 4).sum())
    suspects = np.argsort(-scores)[: max(round(SUSPECT_SHARE * len(rows)), evident, MIN_ROWS)]

    def excess(members: Ints) -> float:
        return _excess(int(in_window[members].sum()), len(members), window_total, history_total)

    # A small or diffuse excess drowns when it is split, so fewer clusters get their turn.
    groups: list[Ints] = []
    for count in range(CLUSTERS, 0, -1):
        groups = groups or [
            suspects[part] for part in _k_means(rows[suspects], count) if excess(suspects[part]) >= MIN_Z
        ]
    groups.sort(key=excess, reverse=True)

    clusters = []
    for members in groups:
        ours = members[in_window[members]]
        # Typical of what sets the cluster apart: near its centre, and unlike the history.
        typicality = _standardised(rows[ours] @ rows[ours].mean(axis=0)) + 2 * _standardised(scores[ours])
        clusters.append(Cluster(ours[np.argsort(-typicality)], members[~in_window[members]] - len(window)))
    points = _plane(rows, scores)
    return Contrast(clusters, points[in_window], points[~in_window])


def _features(window: Rows, history: Rows) -> Float64:
    """Whitened directions, so that neither a few large components nor a few far rows decide.

    Two further columns keep what a direction loses: the distance from the centre, and from the PCA subspace.
    """
    batch = np.concatenate([window.batch, history.batch], dtype=np.float64)
    energy = np.concatenate([window.energy[:, 0], history.energy[:, 0]], dtype=np.float64)
    # Below this floor lies only the rounding of the stored history, which would tell the two sides apart.
    residual = np.maximum(energy - np.vecdot(batch, batch), 0.01 * energy)
    white = _standardised(batch)
    radius = np.linalg.norm(white, axis=1)
    lengths = _standardised(np.log(np.column_stack([radius, residual]) + 1e-300)).clip(-4, 4)
    rows: Float64 = np.column_stack([white / np.maximum(radius, 1e-300)[:, None], _ENERGY_WEIGHT * lengths])
    rows -= rows.mean(axis=0)
    return rows


def _standardised(values: Float64) -> Float64:
    spread = values.std(axis=0)
    result: Float64 = (values - values.mean(axis=0)) / np.where(spread > 0, spread, 1)
    return result


def _left_out_scores(rows: Float64, in_window: Mask) -> Float64:
    """Leave-one-out predictions of a ridge regression, which follow from one fit and its leverages."""
    target = in_window - in_window.mean()
    gram = rows.T @ rows + _RIDGE_PER_ROW * len(rows) * np.eye(rows.shape[1])
    solved = np.linalg.solve(gram, rows.T).T
    leverage = np.vecdot(rows, solved)
    scores: Float64 = (rows @ (target @ solved) - leverage * target) / (1 - leverage)
    return scores


def _excess(ours: int, both: int, window_total: int, history_total: int) -> float:
    """The signed root of the binomial deviance, which unlike a plain z stays sound for small clusters."""
    expected = both * window_total / (window_total + history_total)
    if ours < MIN_CLUSTER_ROWS or ours <= expected:
        return 0.0
    theirs = both - ours
    deviance = ours * np.log(ours / expected) + theirs * np.log(max(theirs, 1) / (both - expected))
    return float(np.sqrt(2 * max(deviance, 0)))


def _k_means(rows: Float64, count: int) -> list[Ints]:
    """Lloyd's algorithm, seeded. Importing scikit-learn's would take longer than the whole explanation."""
    rng = np.random.default_rng(0)
    attempts = []
    for _ in range(_RESTARTS):
        centres = rows[rng.choice(len(rows), count, replace=False)]
        for _ in range(_ROUNDS):
            closeness = 2 * rows @ centres.T - np.vecdot(centres, centres)
            members = np.eye(count)[closeness.argmax(axis=1)].T
            centres = members @ rows / np.maximum(members.sum(axis=1, keepdims=True), 1)
        attempts.append((closeness.max(axis=1).sum(), members))
    return [np.flatnonzero(part) for part in max(attempts, key=lambda attempt: attempt[0])[1]]


def _plane(rows: Float64, scores: Float64) -> Float64:
    """Across: how unlike the history a row is. Up: the main direction in which the most unlike rows vary."""
    suspects = rows[scores >= np.quantile(scores, 1 - SUSPECT_SHARE)]
    direction = np.linalg.eigh(np.cov(suspects.T, ddof=0))[1][:, -1]
    points = np.column_stack([scores, rows @ direction])
    low, extent = points.min(axis=0), np.ptp(points, axis=0)
    scaled: Float64 = (points - low) / np.where(extent > 0, extent, 1)
    return scaled
