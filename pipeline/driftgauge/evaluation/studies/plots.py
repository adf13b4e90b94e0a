"""The studies' figures. They need the `plots` extra."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from driftgauge.errors import DriftgaugeError

try:
    from matplotlib.figure import Figure
except ImportError as error:
    raise DriftgaugeError("A plot needs matplotlib. Run `pip install 'driftgauge[plots]'`.") from error

if TYPE_CHECKING:
    from driftgauge.evaluation.studies.timing import Timing

_AXIS_NAMES = {"reference": "Reference rows", "window": "Window rows", "dimension": "Dimension"}


def plot_timing(results: Sequence["Timing"], path: Path) -> None:
    varied = list(dict.fromkeys(result.varied for result in results))
    figure, (panels,) = _panels(1, len(varied))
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
    _save(figure, path)


def _panels(rows: int, columns: int) -> tuple[Figure, Any]:
    figure = Figure(figsize=(1.5 + 2.9 * columns, 0.6 + 2.6 * rows), layout="constrained")
    return figure, figure.subplots(rows, columns, sharey=True, squeeze=False)


def _save(figure: Figure, path: Path) -> None:
    lines = {str(line.get_label()): line for panel in figure.axes for line in panel.lines}
    figure.legend(lines.values(), lines.keys(), loc="outside right center", frameon=False)
    for panel in figure.axes:
        panel.grid(alpha=0.3)
    try:
        figure.savefig(path, dpi=90)
    except (OSError, ValueError) as error:
        raise DriftgaugeError(f"Cannot write the plot {path}: {error}") from error
