"""From a window's statistics to its verdict and those of its labels."""

from dataclasses import replace

import numpy as np

from driftgauge.arrays import Float64, Ints, Mask
from driftgauge.limits import MAX_LISTED_LABELS
from driftgauge.method.baseline import Baseline
from driftgauge.method.calibrated import Calibration
from driftgauge.method.distances import gaussian_distances
from driftgauge.method.fdd import fdd_of_pool
from driftgauge.method.labels import holm
from driftgauge.method.laws import MIN_P, Law, tail
from driftgauge.method.moments import Moments
from driftgauge.method.pool import Pool
from driftgauge.method.signals import SURE, Reading
from driftgauge.method.thresholds import BATCH
from driftgauge.method.verdict import Cause, LabelVerdict, Verdict

_PARTS = np.array([0.85, 0.1, 0.05])
"""How alpha is shared out: to the signals' score, to the strongest label, and to FDD."""


def judge_window(
    baseline: Baseline,
    calibration: Calibration,
    count: int,
    batch: Pool,
    sums: Float64,
    strays: float,
    labels: list[LabelVerdict],
) -> Verdict:
    """`labels` are those that were scored. The verdict has no labels and no alert yet."""
    settings, variances = calibration.settings, baseline.batch.variances
    fdd, law = fdd_of_pool(batch, BATCH, variances[None]), calibration.fdd.at(np.array([count]), BATCH)
    threshold, distances = float(law.quantile(settings.alpha)[0]), {}
    if settings.distances:
        moments = batch.moments.get(0) or Moments.of(batch.rows)
        distances = gaussian_distances(settings.distances, moments, variances)
    verdict = Verdict(
        count=count, status="scored", fdd=float(fdd[0]), threshold=threshold, distances=distances
    )
    if not calibration.tests:
        drift = bool(fdd[0] > threshold)
        return replace(verdict, drift=drift, cause="distribution" if drift else None)

    signals = calibration.tests.signals
    reading = signals(signals.readable(sums)[None])
    label_p = min((label.p_value or 1 for label in labels), default=1) * max(len(labels), 1)
    # One wild event can lift FDD by its energy over the count, which no law of clean windows foresees.
    fdd_p, fdd_effect = tail(law.z(fdd - strays / count))[0], _effect(fdd, law, variances.sum())[0]
    if signals.unresolved or (signals.ignore_shares and reading.shares_moved(0)):
        fdd_p, fdd_effect = 1, 0  # FDD cannot tell a change of label shares from the rest.
    parts = np.array([reading.p[0], label_p, fdd_p]) / _PARTS
    if signals.blind(sums):
        parts[-1] = fdd_p
    p, effect = float(parts.min().clip(MIN_P, 1)), float(max(reading.effect[0], fdd_effect))
    drift = p <= settings.alpha
    cause = _cause(reading, parts <= settings.alpha, label_p) if drift else None
    return replace(verdict, drift=drift, p_value=p, effect=effect, cause=cause)


def judge_labels(
    baseline: Baseline, calibration: Calibration, pool: Pool, sizes: Ints, counts: Ints
) -> list[LabelVerdict]:
    """The labels in `pool`, the most affected first. By code, `sizes` are its events and `counts` the window's."""
    codes, alpha = sizes.nonzero()[0], calibration.settings.alpha
    if not len(codes):
        return []
    variances = baseline.label_variances[codes]
    fdd = fdd_of_pool(pool.columns(variances.shape[1]), codes, variances)
    law = calibration.fdd.at(sizes[codes], codes + 1)
    thresholds = law.quantile(alpha)
    strength, drifts = fdd / thresholds, fdd > thresholds
    p_values = effects = [None] * len(codes)
    if calibration.tests:
        strength, p = calibration.tests.labels(codes, sizes[codes], *pool.marginals(codes))
        drifts = holm(p, alpha)
        p_values, effects = p.clip(MIN_P).tolist(), _effect(fdd, law, variances.sum(axis=1)).tolist()
    return [
        LabelVerdict(
            label=baseline.labels[code],
            count=int(counts[code]),
            status="scored",
            fdd=float(fdd[at]),
            threshold=float(thresholds[at]),
            drift=bool(drifts[at]),
            scored=int(sizes[code]),
            p_value=p_values[at],
            effect=effects[at],
            baseline_share=float(calibration.shares[code]),
        )
        for at, code in sorted(enumerate(codes.tolist()), key=lambda item: -strength[item[0]])
    ]


def unscored_labels(
    baseline: Baseline, calibration: Calibration, sizes: Ints, counts: Ints
) -> list[LabelVerdict]:
    """A model with many labels lists only those that the window holds."""
    total = len(baseline.labels)
    listed = (sizes == 0) & ((counts > 0) | (total <= MAX_LISTED_LABELS))
    return [
        LabelVerdict(
            label=baseline.labels[code],
            count=int(counts[code]),
            status="too_few_events" if calibration.scorable[code] else "thin_baseline",
            baseline_share=float(calibration.shares[code]),
        )
        for code in listed[:total].nonzero()[0].tolist()
    ]


def _cause(reading: Reading, fired: Mask, label_p: float) -> Cause:
    """`fired` follows _PARTS."""
    by_signals, by_label, _ = fired
    cause = reading.cause(0)
    if cause == "label_shares" and (by_signals or reading.shares_moved(0)):
        return "within_labels" if label_p < 1e-4 else cause
    if by_signals:
        return cause
    return "within_labels" if by_label else "distribution"


def _effect(fdd: Float64, law: Law, variance: Float64) -> Float64:
    """The shift of every coordinate, in standard deviations, that would add as much to a clean FDD."""
    effect: Float64 = np.sqrt((fdd - law.quantile(SURE)).clip(0) / (variance + 1e-30))
    return effect
