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
from driftgauge.method.summary import Summary
from driftgauge.method.thresholds import BATCH
from driftgauge.method.verdict import Cause, LabelVerdict, Verdict

_PARTS = np.array([0.85, 0.1, 0.05])
"""How alpha is shared out: to the signals' score, to the strongest label, and to FDD."""


def judge_fdd(baseline: Baseline, calibration: Calibration, count: int, batch: Pool) -> tuple[Verdict, Law]:
    """The paper's verdict on a window, without its labels, and the law of a clean window's FDD."""
    settings, variances = calibration.settings, baseline.batch.variances
    fdd = float(fdd_of_pool(batch, BATCH, variances[None])[0])
    law = calibration.fdd.at(np.array([count]), BATCH)
    threshold, distances = float(law.quantile(settings.alpha)[0]), {}
    if settings.distances:
        moments = batch.moments.get(0) or Moments.of(batch.rows)
        distances = gaussian_distances(settings.distances, moments, variances)
    verdict = Verdict(count=count, status="scored", fdd=fdd, threshold=threshold, distances=distances)
    if fdd > threshold:
        verdict = replace(verdict, drift=True, alert=True, cause="distribution")
    return verdict, law


def judge_all(
    baseline: Baseline,
    calibration: Calibration,
    summary: Summary,
    verdict: Verdict,
    law: Law,
    reading: Reading,
    labels: list[LabelVerdict],
) -> Verdict:
    """Weigh what `judge_fdd` gave, the last row of `reading` and the scored `labels`. No alert is set yet."""
    assert calibration.tests
    signals, alpha, fdd = calibration.tests.signals, calibration.settings.alpha, np.array([verdict.fdd])
    label_p = min((label.p_value or 1 for label in labels), default=1) * max(len(labels), 1)
    # One wild event can lift FDD by its energy over the count, which no law of clean windows foresees.
    fdd_p = tail(law.z(fdd - summary.strays / verdict.count))[0]
    fdd_effect = _effect(fdd, law, baseline.batch.variances.sum())[0]
    if signals.unresolved or (signals.ignore_shares and reading.shares_moved(-1)):
        fdd_p, fdd_effect = 1, 0  # FDD cannot tell a change of label shares from the rest.
    parts = np.array([reading.p[-1], label_p, fdd_p]) / _PARTS
    if signals.blind(summary.sums):
        parts[-1] = fdd_p
    p, effect = float(parts.min().clip(MIN_P, 1)), float(max(reading.effect[-1], fdd_effect))
    cause = _cause(reading, parts <= alpha, label_p) if p <= alpha else None
    return replace(verdict, drift=p <= alpha, alert=False, p_value=p, effect=effect, cause=cause)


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
    cause = reading.cause(-1)
    if cause == "label_shares" and (by_signals or reading.shares_moved(-1)):
        return "within_labels" if label_p < 1e-4 else cause
    if by_signals:
        return cause
    return "within_labels" if by_label else "distribution"


def _effect(fdd: Float64, law: Law, variance: Float64) -> Float64:
    """The shift of every coordinate, in standard deviations, that would add as much to a clean FDD."""
    effect: Float64 = np.sqrt((fdd - law.quantile(SURE)).clip(0) / (variance + 1e-30))
    return effect
