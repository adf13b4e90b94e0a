"""The studies' figures. They need the `plots` extra."""

from collections.abc import Sequence
from pathlib import Path

from driftgauge.evaluation import figures
from driftgauge.evaluation.drawing import SHARES
from driftgauge.evaluation.studies.paper import Score
from driftgauge.evaluation.studies.timing import Timing

_AXIS_NAMES = {"reference": "Reference rows", "window": "Window rows", "dimension": "Dimension"}


def plot_timing(results: Sequence[Timing], path: Path) -> None:
    varied = list(dict.fromkeys(result.varied for result in results))
    figure, (panels,) = figures.panels(1, len(varied))
    for panel, name in zip(panels, varied, strict=True):
        for colour, detector in enumerate(dict.fromkeys(result.detector for result in results)):
            own = [result for result in results if (result.detector, result.varied) == (detector, name)]
            values = [result.value for result in own]
            panel.loglog(
                values, [result.seconds * 1e3 for result in own], "o-", c=f"C{colour}", label=detector
            )
        panel.set_xticks(values, [f"{value:,}" for value in values])
        panel.set_xticks([], minor=True)
        panel.set_xlabel(_AXIS_NAMES[name])
    panels[0].set_ylabel("CPU milliseconds per window")
    figures.save(figure, path)


def plot_accuracy(scores: Sequence[Score], path: Path) -> None:
    """A column for each use case, and a row for each window size."""
    cases = list(dict.fromkeys(score.use_case for score in scores))
    sizes = sorted({score.window for score in scores})
    detectors = list(dict.fromkeys(score.detector for score in scores))
    figure, grid = figures.panels(len(sizes), len(cases))
    shares = [100 * share for share in SHARES]
    for score in scores:
        panel = grid[sizes.index(score.window), cases.index(score.use_case)]
        flagged = [100 * rate for rate in score.accuracy.flagged]
        colour = f"C{detectors.index(score.detector)}"
        panel.plot(shares, flagged, "o-", c=colour, markersize=4, label=score.detector)
        panel.set_title(f"{score.use_case}, {score.window:,}", fontsize="medium", parse_math=False)
        panel.set(xticks=shares, ylim=(-3, 103))
    figure.supxlabel("Drifted rows in the window, %")
    figure.supylabel("Windows flagged, %")
    figures.save(figure, path)
