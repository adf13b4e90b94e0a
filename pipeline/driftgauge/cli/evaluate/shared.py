"""The options and the printing that the subcommands of `evaluate` share."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from driftgauge.cli.columns import columns
from driftgauge.cli.detecting import RULE_OPTIONS
from driftgauge.cli.options import Decorator, bundle, option, output
from driftgauge.cli.printing import print_json, print_table, progress

if TYPE_CHECKING:
    from driftgauge.detectors import Rule
    from driftgauge.evaluation.splits import Splits
    from driftgauge.formats.files import Columns

ReadSplits = Callable[[Path], "Splits"]

PAPER_DETECTORS = ("driftgauge", "driftlens", "mmd", "lsdd", "ks", "cvm")
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


def _known(_context: click.Context, _parameter: click.Parameter, names: tuple[str, ...]) -> tuple[str, ...]:
    from driftgauge.detectors import DETECTORS
    from driftgauge.evaluation.studies.gauges import GAUGES

    for name in set(names) - {*GAUGES, *DETECTORS}:
        raise click.BadParameter(f"there is no {name!r}. Choose from {', '.join([*GAUGES, *DETECTORS])}.")
    return names


def detectors(default: tuple[str, ...]) -> Decorator:
    text = "A detector, or driftgauge for the default verdict, or driftlens for the paper's. May be repeated."
    return option("--detector", "detectors", multiple=True, default=default, callback=_known, help=text)


def _rule(**values: Any) -> "Rule":
    from driftgauge.detectors import Rule

    return Rule(**values)


def rule(*names: str) -> Decorator:
    """With options for these of its fields."""
    return bundle("rule", _rule, **{name: RULE_OPTIONS[name] for name in names})


def counts(flag: str, default: tuple[int, ...], least: int, text: str) -> Decorator:
    return option(
        flag, multiple=True, default=default, type=click.IntRange(min=least), help=f"{text} May be repeated."
    )


def _read_splits(columns: "Columns", model: str | None) -> ReadSplits:
    from driftgauge.evaluation.splits import load_splits

    return partial(load_splits, columns=columns, model=model)


read_splits = bundle(
    "read_splits",
    _read_splits,
    columns=columns,
    model=option("--model", help="With --model-column: whose rows to read."),
)
plot = output("--plot", ".png", ".svg", ".pdf", help="Also draw a .png, .svg or .pdf.")
traffic = option(
    "--traffic",
    default="natural",
    type=click.Choice(["natural", "balanced"]),
    help="Draw clean rows as they come, or equally many of each label as the paper does.",
)


def show(rows: Iterable[dict[str, Any]], as_json: bool) -> None:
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
