"""The subcommands of `evaluate` that compare detectors under the two studies' protocols."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from driftgauge import defaults
from driftgauge.cli import options
from driftgauge.cli.detecting import MAX_WINDOW, RULE_OPTIONS
from driftgauge.cli.options import Decorator, bundle, option
from driftgauge.cli.printing import print_json, print_table, progress
from driftgauge.cli.reference import categories, scaling

if TYPE_CHECKING:
    from driftgauge.evaluation.metrics import Accuracy

_PAPER_DETECTORS = ("driftgauge", "driftlens", "mmd", "lsdd", "ks", "cvm")
_POSTER_DETECTORS = ("driftgauge", "syncstream-pca", "syncstream-stat", "scd")
_SYNTHETIC = ("sea", "agraw1", "agraw2")
_DATA_SETS = (*_SYNTHETIC, "elect2", "weather-365", "weather-30")
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
_SIZE = click.IntRange(20, MAX_WINDOW)


def _known(_context: click.Context, _parameter: click.Parameter, names: tuple[str, ...]) -> tuple[str, ...]:
    from driftgauge.detectors import DETECTORS
    from driftgauge.evaluation.studies.gauges import GAUGES

    for name in set(names) - {*GAUGES, *DETECTORS}:
        raise click.BadParameter(f"there is no {name!r}. Choose from {', '.join([*GAUGES, *DETECTORS])}.")
    return names


def _detectors(default: tuple[str, ...]) -> Decorator:
    text = "A detector, or driftgauge for the default verdict, or driftlens for the paper's. May be repeated."
    return option("--detector", "detectors", multiple=True, default=default, callback=_known, help=text)


def _rule(**values: Any) -> object:
    from driftgauge.detectors import Rule

    return Rule(**values)


def _counts(flag: str, default: tuple[int, ...], least: int, text: str) -> Decorator:
    return option(
        flag, multiple=True, default=default, type=click.IntRange(min=least), help=f"{text} May be repeated."
    )


plot = option(
    "--plot", type=click.Path(dir_okay=False, path_type=Path), help="Also draw a .png, .svg or .pdf."
)


traffic = option(
    "--traffic",
    default="natural",
    type=click.Choice(["natural", "balanced"]),
    help="Draw clean rows as they come, or equally many of each label as the paper does.",
)
_drawing = bundle(
    "drawing",
    dict,
    traffic=traffic,
    windows=option("--windows", default=100, type=click.IntRange(min=1), help="Windows per share and run."),
    runs=option("--runs", default=5, type=click.IntRange(min=1), help="Times to fit and calibrate anew."),
)


def _accuracy_columns(accuracy: "Accuracy") -> dict[str, float]:
    from driftgauge.evaluation.drawing import SHARES

    by_share = {f"{share:.0%}": value for share, value in zip(SHARES, accuracy.by_share, strict=True)}
    return by_share | {"h_dd": accuracy.h_dd}


def _show(rows: Iterable[dict[str, Any]], as_json: bool) -> None:
    """JSON lines as they come, or a table at the end."""
    if as_json:
        for row in rows:
            print_json(row)
        return
    table = []
    with progress("Evaluating") as advance:
        for row in rows:
            table.append(row)
            advance(len(table), None)
    cells = [
        [f"{value:.2f}" if isinstance(value, float) else value for value in row.values()] for row in table
    ]
    print_table(list(table[0]), cells)


@click.command()
@click.argument("folders", type=_FOLDER, nargs=-1, required=True)
@_detectors(_PAPER_DETECTORS)
@option("--window", "sizes", multiple=True, default=(defaults.WINDOW,), type=_SIZE, help="May be repeated.")
@_drawing
@bundle("rule", _rule, **{name: own for name, own in RULE_OPTIONS.items() if name != "against"})
@plot
@options.as_json
def paper(
    folders: tuple[Path, ...],
    detectors: tuple[str, ...],
    sizes: tuple[int, ...],
    drawing: dict[str, Any],
    rule: Any,
    plot: Path | None,
    as_json: bool,
) -> None:
    """Compare detectors on embeddings, as the DriftLens paper does.

    Each folder is a use case, as for `evaluate splits`. Prints the share of right verdicts at each share of
    drift, and H_DD.
    """
    from driftgauge.evaluation.splits import load_splits
    from driftgauge.evaluation.studies.paper import Design, Score, accuracy

    if plot:
        from driftgauge.evaluation.studies.plots import plot_accuracy

    scores = []

    def rows() -> Iterable[dict[str, Any]]:
        for folder in folders:
            splits, name = load_splits(folder), folder.resolve().name
            for size, detector in product(sizes, detectors):
                found = accuracy(detector, splits, Design(window=size, rule=rule, **drawing))
                scores.append(Score(name, size, detector, found))
                yield {"use_case": name, "window": size, "detector": detector} | _accuracy_columns(found)

    _show(rows(), as_json)
    if plot:
        plot_accuracy(scores, plot)


@click.command()
@click.argument("folder", type=_FOLDER)
@_detectors(("driftgauge", "driftlens"))
@option("--window", default=defaults.WINDOW, type=_SIZE, help="Rows per window.")
@_counts("--resamples", (100, 1_000, 10_000), 100, "Windows to calibrate on.")
@option("--alpha", multiple=True, default=(0.001, 0.01, 0.05, 0.1, 0.25), help="May be repeated.")
@_counts("--components", (25, 50, 100, 150, 250), 1, "Principal components.")
@_drawing
@options.seed
@options.as_json
def sensitivity(
    folder: Path,
    detectors: tuple[str, ...],
    window: int,
    drawing: dict[str, Any],
    seed: int,
    as_json: bool,
    **values: tuple[float, ...],
) -> None:
    """Repeat `evaluate paper` on one use case, varying one setting of the calibration at a time."""
    from driftgauge.detectors import Rule
    from driftgauge.evaluation.splits import load_splits
    from driftgauge.evaluation.studies.paper import Design, accuracy, variations

    designs = list(variations(Design(window=window, rule=Rule(seed=seed), **drawing), values))
    splits = load_splits(folder)
    _show(
        (
            {"detector": detector, "setting": f"{name} {value}"}
            | _accuracy_columns(accuracy(detector, splits, design))
            for detector, (name, value, design) in product(detectors, designs)
        ),
        as_json,
    )


@click.command()
@click.argument("folder", type=_FOLDER, required=False)
@_detectors(_POSTER_DETECTORS)
@option(
    "--data-set",
    "data_sets",
    multiple=True,
    type=click.Choice(_DATA_SETS),
    help="May be repeated.  [default: all]",
)
@option(
    "--width", default=1, type=click.IntRange(1, 20_000), help="Rows over which a generated concept changes."
)
@option("--reproduce", is_flag=True, help="Run the poster's own configurations, beside its figures.")
@categories
@scaling
@bundle("rule", _rule, **RULE_OPTIONS)
@options.as_json
def poster(
    folder: Path | None,
    detectors: tuple[str, ...],
    data_sets: tuple[str, ...],
    width: int,
    reproduce: bool,
    rule: Any,
    as_json: bool,
    **preparation: Any,
) -> None:
    """Compare detectors on tables, as Kanniainen's poster does.

    FOLDER holds the study's tables. Without it, SEA and Agrawal streams are generated.
    """
    from driftgauge.evaluation.studies import poster as study
    from driftgauge.evaluation.studies.streams import generate, load

    if folder and width != 1:
        raise click.UsageError("--width is for generated streams. Leave out FOLDER.")
    if reproduce and not folder:
        raise click.UsageError("--reproduce needs the FOLDER with the study's tables.")

    def row(data_set: str, detector: str, pair: tuple[float, float]) -> dict[str, Any]:
        metric = "latency" if data_set in _SYNTHETIC else "accuracy"
        return {
            "data_set": data_set,
            "detector": detector,
            "false_alarms": pair[0],
            "metric": metric,
            "value": pair[1],
        }

    def rows() -> Iterable[dict[str, Any]]:
        if folder and reproduce:
            for cell, pair in study.reproduce(folder, rule.seed):
                yield row(cell.data_set, cell.detector, pair) | {"published": cell.published}
            return
        for name in data_sets or (_DATA_SETS if folder else _SYNTHETIC):
            stream = load(folder, name) if folder else generate(name, width, rule.seed)
            stream = replace(stream, preparation=replace(stream.preparation, **preparation))
            for detector in detectors:
                yield row(name, detector, stream.metrics(study.alarms(detector, stream, rule)))

    _show(rows(), as_json)


@click.command()
@_detectors(_PAPER_DETECTORS)
@_counts("--reference", (1_000, 5_000, 10_000), 1_000, "Reference rows.")
@_counts("--window", (250, 1_000, 4_000), 100, "Window rows.")
@_counts("--dimension", (250, 1_000, 2_000), 2, "Features.")
@option("--repeats", default=3, type=click.IntRange(min=1), help="Take the median of this many windows.")
@plot
@options.as_json
def timing(
    detectors: tuple[str, ...], repeats: int, plot: Path | None, as_json: bool, **values: tuple[int, ...]
) -> None:
    """Measure each detector's CPU time per window, varying one size at a time.

    The other sizes stay at the DriftLens paper's: reference 5,000, window 1,000, dimension 1,000.
    """
    from driftgauge.evaluation.studies.timing import curves

    if plot:
        from driftgauge.evaluation.studies.plots import plot_timing

    results = list(curves(detectors, values, repeats))
    _show(
        (
            {"detector": r.detector, "varied": r.varied, "value": r.value, "ms": r.seconds * 1e3}
            for r in results
        ),
        as_json,
    )
    if plot:
        plot_timing(results, plot)


COMMANDS = (paper, sensitivity, poster, timing)
