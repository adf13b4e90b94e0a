"""Drift records as lines of a table, printed as they come."""

from collections.abc import Iterable, Iterator
from math import ceil, log2
from typing import TYPE_CHECKING

import click

from driftgauge.cli.printing import plain

if TYPE_CHECKING:
    from driftgauge.windows.record import DriftRecord

SHOWN_LABELS = 4
BAR = 10
"""Characters up to the threshold, and as many beyond it."""

HEADER = f"{'window':>12} {'events':>7} {'FDD':>9} {'threshold':>9}  {'':{2 * BAR + 1}}  verdict"


def line(record: "DriftRecord") -> str:
    numbers = " ".join(
        "-".rjust(9) if value is None else f"{value:9.4g}" for value in (record.fdd, record.threshold)
    )
    place = f"{record.partition}:{record.first_offset}"
    return f"{place:>12} {record.count:7} {numbers}  {_bar(record)}  {_verdict(record)}"


def printed(records: Iterable["DriftRecord"]) -> Iterator["DriftRecord"]:
    """Print the table while the records pass through, and a count at the end."""
    windows = drifts = alerts = 0
    for record in records:
        if not windows:
            click.secho(HEADER, bold=True)
        click.echo(line(record))
        windows, drifts, alerts = windows + 1, drifts + record.drift, alerts + record.alert
        yield record
    click.echo(f"{windows:,} windows: {drifts:,} with drift, {alerts:,} with an alert.")


def _bar(record: "DriftRecord") -> str:
    """FDD against its threshold, which is the upright line. Past it, the scale is logarithmic up to 8 times."""
    from driftgauge.method.verdict import fdd_ratio

    ratio = fdd_ratio(record.fdd, record.threshold) or 0
    below = "█" * round(BAR * min(ratio, 1))
    above = "█" * min(BAR, ceil(BAR * log2(ratio) / 3)) if ratio > 1 else ""
    return click.style(below.ljust(BAR), fg="cyan") + "│" + click.style(above.ljust(BAR), fg="red")


def _verdict(record: "DriftRecord") -> str:
    if record.alert:
        words = [click.style("ALERT", fg="red", bold=True)]
    elif record.drift:
        words = [click.style("drift", fg="yellow")]
    else:
        words = ["ok" if record.status == "scored" else "too few events"]
    if record.cause:
        words.append(record.cause.replace("_", " "))
    if hit := [plain(entry.label) for entry in record.labels if entry.drift]:
        more = f" and {len(hit) - SHOWN_LABELS} more" if len(hit) > SHOWN_LABELS else ""
        words.append(f"labels: {', '.join(hit[:SHOWN_LABELS])}{more}")
    if record.partial:
        words.append("(partial)")
    return "  ".join(words)
