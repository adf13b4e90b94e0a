"""The DriftLens paper's comparison of detectors, and its sensitivity to the settings."""

from collections.abc import Iterable
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from driftgauge import defaults
from driftgauge.cli import options
from driftgauge.cli.detecting import MAX_WINDOW
from driftgauge.cli.evaluate import shared
from driftgauge.cli.options import bundle, option

if TYPE_CHECKING:
    from driftgauge.detectors import Rule
    from driftgauge.evaluation.metrics import Accuracy

_SIZE = click.IntRange(20, MAX_WINDOW)

_drawing = bundle(
    "drawing",
    dict,
    traffic=shared.traffic,
    windows=option("--windows", default=100, type=click.IntRange(min=1), help="Windows per share and run."),
    runs=option("--runs", default=5, type=click.IntRange(min=1), help="Times to fit and calibrate anew."),
)


def _accuracy_columns(accuracy: "Accuracy") -> dict[str, float]:
    from driftgauge.evaluation.drawing import SHARES

    by_share = {f"{share:.0%}": value for share, value in zip(SHARES, accuracy.by_share, strict=True)}
    return by_share | {"h_dd": accuracy.h_dd}


@click.command()
@click.argument("folders", type=shared.FOLDER, nargs=-1, required=True)
@shared.detectors(shared.PAPER_DETECTORS)
@option("--window", "sizes", multiple=True, default=(defaults.WINDOW,), type=_SIZE, help="May be repeated.")
@_drawing
@shared.read_splits
@shared.rule("threshold", "alpha", "resamples", "seed")
@shared.plot
@options.as_json
def paper(
    folders: tuple[Path, ...],
    detectors: tuple[str, ...],
    sizes: tuple[int, ...],
    drawing: dict[str, Any],
    read_splits: shared.ReadSplits,
    rule: "Rule",
    plot: Path | None,
    as_json: bool,
) -> None:
    """Compare detectors on embeddings, as the DriftLens paper does.

    Each folder is a use case, as for `evaluate splits`. Prints the share of right verdicts at each share of
    drift, and H_DD.
    """
    from driftgauge.evaluation.studies.paper import Design, Score, accuracy

    if plot:
        from driftgauge.evaluation.studies.plots import plot_accuracy

    scores = []

    def rows() -> Iterable[dict[str, Any]]:
        for folder in folders:
            splits, name = read_splits(folder), folder.resolve().name
            for size, detector in product(sizes, detectors):
                found = accuracy(detector, splits, Design(window=size, rule=rule, **drawing))
                scores.append(Score(name, size, detector, found))
                yield {"use_case": name, "window": size, "detector": detector} | _accuracy_columns(found)

    shared.show(rows(), as_json)
    if plot:
        plot_accuracy(scores, plot)


@click.command()
@click.argument("folder", type=shared.FOLDER)
@shared.detectors(("driftgauge", "driftlens"))
@option("--window", default=defaults.WINDOW, type=_SIZE, help="Rows per window.")
@shared.counts("--resamples", (100, 1_000, 10_000), 100, "Windows to calibrate on.")
@option("--alpha", multiple=True, default=(0.001, 0.01, 0.05, 0.1, 0.25), help="May be repeated.")
@shared.counts("--components", (25, 50, 100, 150, 250), 1, "Principal components.")
@_drawing
@shared.read_splits
@options.seed
@options.as_json
def sensitivity(
    folder: Path,
    detectors: tuple[str, ...],
    window: int,
    drawing: dict[str, Any],
    read_splits: shared.ReadSplits,
    seed: int,
    as_json: bool,
    **values: tuple[float, ...],
) -> None:
    """Repeat `evaluate paper` on one use case, varying one setting of the calibration at a time."""
    from driftgauge.detectors import Rule
    from driftgauge.evaluation.studies.paper import Design, accuracy, variations

    designs = list(variations(Design(window=window, rule=Rule(seed=seed), **drawing), values))
    splits = read_splits(folder)
    shared.show(
        (
            {"detector": detector, "setting": f"{name} {value}"}
            | _accuracy_columns(accuracy(detector, splits, design))
            for detector, (name, value, design) in product(detectors, designs)
        ),
        as_json,
    )
