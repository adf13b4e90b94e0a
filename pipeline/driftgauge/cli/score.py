from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from driftgauge.cli import options
from driftgauge.cli.detecting import Detection, detecting, score_rows
from driftgauge.cli.options import option
from driftgauge.cli.printing import print_json, remark
from driftgauge.cli.records import printed
from driftgauge.cli.source import followed_source
from driftgauge.cli.threads import use_one_thread

if TYPE_CHECKING:
    from driftgauge.sources import Source
    from driftgauge.windows.record import DriftRecord


@click.command()
@options.model
@options.store
@option("--revision", type=click.IntRange(min=1), help="Try this revision.  [default: the active one]")
@options.as_json
@options.output("--report", ".html", ".htm", help="Also write an HTML page.")
@detecting
@followed_source
def score(
    source: "Source",
    detection: Detection | None,
    model: str,
    store: str,
    revision: int | None,
    as_json: bool,
    report: Path | None,
) -> None:
    """Backtest: the same windows and records as a worker gives.

    SOURCE is a file or kafka://HOST:PORT/TOPIC.
    """
    from driftgauge.formats.store import Store

    if detection:
        if revision or report:
            raise click.UsageError(
                "--revision and --report are for driftgauge's own verdict, not for --detector."
            )
        score_rows(detection, source, model, store, as_json)
        return
    if source.endless:
        raise click.UsageError(
            "--follow needs --detector. For driftgauge's own verdict, run `driftgauge worker`."
        )
    use_one_thread()
    chosen = Store(store).revision(model, revision)
    records = source.score(model, chosen)
    records = _json_lines(records) if as_json else printed(records)
    if report:
        from driftgauge.explaining.sample import explain_windows
        from driftgauge.monitoring.report import write_report

        write_report(
            records, report, lambda windows: explain_windows(windows, source.read(model), chosen.gauge)
        )
    else:
        deque(records, maxlen=0)
    if text := source.skipped_remark():
        remark(text)
    if chosen.gauge.baseline.labels and not source.labelled:
        remark("The baseline has labels and these events have none. Check --label-column or --label-field.")


def _json_lines(records: Iterable["DriftRecord"]) -> Iterator["DriftRecord"]:
    for record in records:
        print_json(record)
        yield record
