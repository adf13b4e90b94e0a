"""An evaluation as a figure."""

from collections.abc import Sequence
from pathlib import Path

from driftgauge.evaluation.drawing import PATTERNS
from driftgauge.evaluation.figures import panels, save
from driftgauge.evaluation.protocol import Evaluation


def plot_evaluations(evaluations: Sequence[Evaluation], path: Path) -> None:
    """A row for each window size: the windows flagged at each share of drift, then FDD on each pattern."""
    figure, grid = panels(len(evaluations), 1 + len(PATTERNS), share_y=False)
    for evaluation, (first, *others) in zip(evaluations, grid, strict=True):
        shares = [100 * share for share in evaluation.shares]
        for name, label, colour in (("verdict", "Verdict", "C0"), ("fdd", "FDD", "C1")):
            flagged = [100 * rate for rate in evaluation.accuracy[name].flagged]
            first.plot(shares, flagged, "o-", c=colour, markersize=4, label=label)
        first.set(title=f"Windows of {evaluation.window:,}", xticks=shares, ylim=(-3, 103))
        first.set(xlabel="Drifted events, %", ylabel="Windows flagged, %")
        for panel, (name, pattern) in zip(others, evaluation.patterns.items(), strict=True):
            panel.plot(pattern.fdd, c="C1", label="FDD")
            panel.axhline(evaluation.threshold, c="gray", linestyle="--", label="Threshold")
            drifted = [share > 0 for share in pattern.shares]
            band = {"transform": panel.get_xaxis_transform(), "color": "C3", "alpha": 0.08, "linewidth": 0}
            panel.fill_between(range(len(drifted)), 0, 1, where=drifted, **band)
            panel.set(title=f"{name.capitalize()}: Spearman {pattern.spearman:.3f}", xlabel="Window")
    save(figure, path)
