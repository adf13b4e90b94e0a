from itertools import tee
from pathlib import Path

import click

from driftgauge.cli import options
from driftgauge.cli.evaluate import shared
from driftgauge.cli.options import option


@click.command()
@shared.detectors(shared.PAPER_DETECTORS)
@shared.counts("--reference", (1_000, 5_000, 10_000), 1_000, "Reference rows.")
@shared.counts("--window", (250, 1_000, 4_000), 100, "Window rows.")
@shared.counts("--dimension", (250, 1_000, 2_000), 2, "Features.")
@option("--repeats", default=3, type=click.IntRange(min=1), help="Take the median of this many windows.")
@shared.plot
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

    results, kept = tee(curves(detectors, values, repeats))
    shared.show(
        (
            {"detector": r.detector, "varied": r.varied, "value": r.value, "ms": r.seconds * 1e3}
            for r in results
        ),
        as_json,
    )
    if plot:
        plot_timing(list(kept), plot)
