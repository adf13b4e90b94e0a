"""The studies' figures. They need the `plots` extra."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from driftgauge.evaluation import figures

if TYPE_CHECKING:
    from driftgauge.evaluation.studies.timing import Timing

_AXIS_NAMES = {"reference": "Reference rows", "window": "Window rows", "dimension": "Dimension"}


def plot_timing(results: Sequence["Timing"], path: Path) -> None:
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
    panels[0].set_ylabel("Milliseconds per window")
    figures.save(figure, path)
