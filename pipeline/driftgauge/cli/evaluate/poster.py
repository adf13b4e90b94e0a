from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from driftgauge.cli import options
from driftgauge.cli.detecting import RULE_OPTIONS
from driftgauge.cli.evaluate import shared
from driftgauge.cli.options import option
from driftgauge.cli.reference import categories, scaling

if TYPE_CHECKING:
    from driftgauge.detectors import Rule

_DETECTORS = ("driftgauge", "syncstream-pca", "syncstream-stat", "scd")


@click.command()
@click.argument("folder", type=shared.FOLDER, required=False)
@shared.detectors(_DETECTORS)
@option(
    "--data-set",
    "data_sets",
    multiple=True,
    type=click.Choice(["sea", "agraw1", "agraw2", "elect2", "weather-365", "weather-30"]),
    help="May be repeated.  [default: all]",
)
@option(
    "--width", default=1, type=click.IntRange(1, 20_000), help="Rows over which a generated concept changes."
)
@option("--reproduce", is_flag=True, help="Run the poster's own configurations, beside its figures.")
@categories
@scaling
@shared.rule(*RULE_OPTIONS)
@options.as_json
def poster(
    folder: Path | None,
    detectors: tuple[str, ...],
    data_sets: tuple[str, ...],
    width: int,
    reproduce: bool,
    rule: "Rule",
    as_json: bool,
    **preparation: Any,
) -> None:
    """Compare detectors on tables, as Kanniainen's poster does.

    FOLDER holds the study's tables. Without it, SEA and Agrawal streams are generated.
    """
    from driftgauge.evaluation.studies import poster as study

    if folder and width != 1:
        raise click.UsageError("--width is for generated streams. Leave out FOLDER.")
    if reproduce and not folder:
        raise click.UsageError("--reproduce needs the FOLDER with the study's tables.")

    if folder and reproduce:
        for name, flag in options.typed().items():
            if name not in ("folder", "reproduce", "seed", "as_json"):
                raise click.UsageError(f"--reproduce runs the poster's own configurations. Leave out {flag}.")
        cells = study.reproduce(folder, rule.seed)
        rows = (
            _row(cell.data_set, cell.detector, pair) | {"published": cell.published} for cell, pair in cells
        )
    else:
        results = study.compare(folder, data_sets, detectors, rule, width, preparation)
        rows = (_row(*result) for result in results)
    shared.show(rows, as_json)


def _row(data_set: str, detector: str, pair: tuple[float, float]) -> dict[str, Any]:
    from driftgauge.evaluation.studies.streams import SYNTHETIC

    return {
        "data_set": data_set,
        "detector": detector,
        "false_alarms": pair[0],
        "metric": "latency" if data_set in SYNTHETIC else "accuracy",
        "value": pair[1],
    }
