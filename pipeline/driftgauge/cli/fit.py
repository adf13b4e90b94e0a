from typing import TYPE_CHECKING

import click

from driftgauge import defaults
from driftgauge.cli import options
from driftgauge.cli.options import option
from driftgauge.cli.printing import plain
from driftgauge.cli.source import reading, source

if TYPE_CHECKING:
    from driftgauge.sources import Source


@click.command()
@options.model
@options.store
@option(
    "--components", default=defaults.COMPONENTS, type=click.IntRange(min=1), help="PCA size for all events."
)
@option(
    "--label-components",
    default=defaults.LABEL_COMPONENTS,
    type=click.IntRange(min=1),
    help="PCA size per label.",
)
@source
def fit(source: "Source", model: str, store: str, components: int, label_components: int) -> None:
    """Fit a baseline, for all events and for each label.

    SOURCE is a file or kafka://HOST:PORT/TOPIC. The baseline is a PCA and a Gaussian, and PCA sizes are
    lowered to what the data supports.
    """
    from driftgauge.formats.store import Store
    from driftgauge.method.baseline import fit_baseline

    baselines = Store(store)
    baselines.prepare(model)
    with reading(source, "Fitting"):
        baseline = fit_baseline(lambda: source.events(model), components, label_components)
    revision = baselines.save(model, baseline, source.name)
    click.echo(
        f"Fitted {plain(model)} as revision {revision}: {baseline.rows:,} events, {baseline.dimension:,} dimensions, "
        f"{len(baseline.batch.variances)} components, {len(baseline.labels):,} labels.\n"
        "Next, run `driftgauge calibrate` on other clean events."
    )
