from pathlib import Path
from typing import TYPE_CHECKING

import click

from driftgauge import defaults
from driftgauge.cli import options
from driftgauge.cli.calibrate import settings
from driftgauge.cli.evaluate import shared
from driftgauge.cli.options import option
from driftgauge.cli.printing import print_json, print_table, progress, remark

if TYPE_CHECKING:
    from driftgauge.evaluation.drawing import Traffic
    from driftgauge.evaluation.protocol import Evaluation
    from driftgauge.method.settings import CalibrationSettings

_RULES = {
    "verdict": "Verdict",
    "fdd": "FDD alone",
    "fdd_at_verdict_rate": "FDD, at the verdict's false alarms*",
    "verdict_at_alpha": "Verdict, at alpha*",
    "fdd_at_alpha": "FDD, at alpha*",
}


@click.command()
@click.argument("folder", type=shared.FOLDER)
@option(
    "--window",
    "sizes",
    multiple=True,
    default=(defaults.WINDOW,),
    type=click.IntRange(1, 1_000_000),
    help="Events per window. May be repeated.",
)
@shared.traffic
@option(
    "--windows",
    default=100,
    type=click.IntRange(min=1),
    help="Windows at each share of drift. Ten times as many are clean.",
)
@option("--components", default=defaults.COMPONENTS, help="Principal components of all events.")
@option("--label-components", default=defaults.LABEL_COMPONENTS, help="Those of each label.")
@settings
@shared.read_splits
@options.as_json
@shared.plot
def splits(
    folder: Path,
    sizes: tuple[int, ...],
    traffic: "Traffic",
    windows: int,
    components: int,
    label_components: int,
    settings: "CalibrationSettings",
    read_splits: shared.ReadSplits,
    as_json: bool,
    plot: Path | None,
) -> None:
    """Accuracy, time to alert and drift curves on one model's embeddings.

    FOLDER has four files: train.* to fit on, test.* to calibrate on, stream.* with clean traffic, and drift.*
    with the events to mix into it.
    """
    from driftgauge.evaluation.drawing import Drawer
    from driftgauge.evaluation.protocol import evaluate_gauge
    from driftgauge.method.baseline import fit_baseline
    from driftgauge.method.calibration import calibrate
    from driftgauge.method.sizes import WindowSize

    if plot:
        from driftgauge.evaluation.plots import plot_evaluations  # A missing extra shows before the work.

    data = read_splits(folder)
    baseline = fit_baseline(lambda: [data.train], components, label_components)
    evaluations = []
    for size in sizes:
        with progress(f"Windows of {size:,}") as advance:
            gauge = calibrate(baseline, [data.test], WindowSize(events=size), settings)
            evaluations.append(evaluate_gauge(gauge, Drawer(data, traffic, settings.seed), windows, advance))
        (print_json if as_json else _print)(evaluations[-1])
    if plot:
        plot_evaluations(evaluations, plot)


def _print(evaluation: "Evaluation") -> None:
    click.echo(f"Windows of {evaluation.window:,}: accuracy by share of drift")
    rows: list[list[object]] = [
        [title, *(f"{value:.3f}" for value in (*own.by_share, own.misses, own.h_dd))]
        for name, title in _RULES.items()
        if (own := evaluation.accuracy.get(name))
    ]
    print_table(["", *(f"{share:.0%}" for share in evaluation.shares), "Misses", "H_DD"], rows)
    delay = evaluation.delay
    click.echo(
        "* With a threshold taken from the clean windows themselves.\n\n"
        f"Delay under sustained 5% drift: {delay.alert:,.0f} events to the alert, "
        f"{delay.fdd:,.0f} to a threshold on FDD*.\n"
        f"False alerts: {delay.false_alerts} in {evaluation.clean_windows:,} clean windows.\n"
    )
    print_table(
        ["Pattern", "FDD's Spearman", "A perfect detector's"],
        [[name, f"{own.spearman:.3f}", f"{own.ceiling:.3f}"] for name, own in evaluation.patterns.items()],
    )
    click.echo()
    for note in evaluation.notes:
        remark(note)
