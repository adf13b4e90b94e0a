from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from driftgauge.cli import options
from driftgauge.cli.cluster import cluster
from driftgauge.cli.columns import columns
from driftgauge.cli.decoding import decoder
from driftgauge.cli.options import option
from driftgauge.cli.printing import plain, print_json, print_table, remark
from driftgauge.cli.threads import use_one_thread

if TYPE_CHECKING:
    from driftgauge.explaining.findings import Explanation
    from driftgauge.formats.files import Columns
    from driftgauge.formats.wire import Decoder
    from driftgauge.streaming.settings import Cluster
    from driftgauge.windows.record import DriftRecord

_WIDTH, _HEIGHT = 37, 12


@click.command()
@click.argument("window_id")
@click.argument("file", required=False, type=click.Path(path_type=Path))
@options.store
@option(
    "--revision",
    type=click.IntRange(min=1),
    help="The revision that `score` used.  [default: the active one]",
)
@options.as_json
@options.drift_topic
@cluster
@columns
@decoder
def explain(
    window_id: str,
    file: Path | None,
    store: str,
    revision: int | None,
    as_json: bool,
    drift_topic: str,
    cluster: "Cluster",
    columns: "Columns",
    decoder: "Decoder",
) -> None:
    """Show the events behind a window's drift.

    WINDOW_ID is the window_id of a record. If it came from `score FILE`, and the file is not in this
    folder, give FILE too.
    """
    from driftgauge.explaining.sample import explain_windows, score_again
    from driftgauge.formats.store import Store
    from driftgauge.sources import file_source
    from driftgauge.windows.record import WindowId

    use_one_thread()
    wanted, baselines = WindowId.parse(window_id), Store(store)
    if not file and Path(wanted.topic).is_file():
        file = Path(wanted.topic)
    if file:
        source, scored_under = file_source(file, columns), baselines.revision(wanted.model, revision)
        record = score_again(wanted, source, scored_under)
        [explanation] = explain_windows([record], source.batches(wanted.model), scored_under.gauge)
    else:
        from driftgauge.explaining.topic import TopicWindows

        windows = TopicWindows(cluster, decoder)
        found = None if revision else windows.find(wanted, drift_topic)
        record = found or score_again(
            wanted, windows.source_from(wanted), baselines.revision(wanted.model, revision)
        )
        if not (found or revision):
            remark(
                f"{drift_topic} has no record of this window, so it was scored again from its first offset."
            )
        explanation = windows.explain(record, baselines.gauge(record.model, record.revision))
    if as_json:
        print_json(explanation)
    else:
        _print(record, explanation)


def _print(record: "DriftRecord", explanation: "Explanation") -> None:
    verdict = "alert" if record.alert else "drift" if record.drift else "no drift"
    cause = f" ({record.cause.replace('_', ' ')})" if record.cause else ""
    place = f"offsets {record.first_offset} to {record.last_offset}"
    click.secho(plain(f"{record.model}: {verdict}{cause} in {record.count:,} events, {place}"), bold=True)
    for number, found in enumerate(explanation.clusters, 1):
        shares = f"{found.share:.1%} of this window, {found.baseline_share:.1%} of the baseline"
        labels = ", ".join(f"{part.label} ({part.count:,})" for part in found.labels)
        click.secho(f"\nCluster {number}: {shares}", bold=True)
        click.echo(plain(f"{found.count:,} events{labels and ', labelled '}{labels}"))
        rows: list[list[object]] = [
            [e.offset, e.id or "-", e.label or "-", _time(e.time)] for e in found.events
        ]
        print_table(["offset", "id", "label", "time (UTC)"], rows)
    if explanation.picture.window:
        click.echo(f"\n {'Baseline':{_WIDTH + 3}}This window")
        sides = _scatter(explanation.picture.baseline), _scatter(explanation.picture.window)
        click.echo("\n".join(f"|{left}| |{right}|" for left, right in zip(*sides, strict=True)))
        click.echo("Further right is less like the baseline. Digits are clusters.")
    for note in explanation.notes:
        click.echo(plain(note))


def _time(ms: int | None) -> str:
    try:
        return "-" if ms is None else f"{datetime.fromtimestamp(ms / 1000, UTC):%Y-%m-%d %H:%M:%S}"
    except (ValueError, OverflowError):
        return str(ms)


def _scatter(points: list[tuple[float, float, int]]) -> list[str]:
    grid = [[" "] * _WIDTH for _ in range(_HEIGHT)]
    for x, y, number in sorted(points, key=lambda point: (point[2] > 0, -point[2])):
        grid[round((1 - y) * (_HEIGHT - 1))][round(x * (_WIDTH - 1))] = str(number or ".")
    return ["".join(row) for row in grid]
