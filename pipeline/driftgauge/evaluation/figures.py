"""What all plots share. They need the `plots` extra."""

from pathlib import Path
from typing import Any

from driftgauge.errors import DriftgaugeError

try:
    from matplotlib.figure import Figure
except ImportError as error:
    raise DriftgaugeError("A plot needs matplotlib. Run `pip install 'driftgauge[plots]'`.") from error


def panels(rows: int, columns: int, share_y: bool = True) -> tuple[Figure, Any]:
    figure = Figure(figsize=(1.5 + 2.9 * columns, 0.6 + 2.6 * rows), layout="constrained")
    return figure, figure.subplots(rows, columns, sharey=share_y, squeeze=False)


def save(figure: Figure, path: Path) -> None:
    """With one legend for all panels."""
    lines = {str(line.get_label()): line for panel in figure.axes for line in panel.lines}
    figure.legend(lines.values(), lines.keys(), loc="outside right center", frameon=False)
    for panel in figure.axes:
        panel.grid(alpha=0.3)
    try:
        figure.savefig(path, dpi=90)
    except (OSError, ValueError) as error:
        raise DriftgaugeError(f"Cannot write the plot {path}: {error}") from error
