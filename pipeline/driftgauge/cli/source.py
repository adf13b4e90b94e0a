"""SOURCE, a file or a topic, with the options that go with each."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from driftgauge.cli.cluster import kafka_config, make_cluster
from driftgauge.cli.columns import columns
from driftgauge.cli.decoding import decoder
from driftgauge.cli.options import bundle, option, typed
from driftgauge.cli.printing import progress, remark
from driftgauge.errors import DriftgaugeError

if TYPE_CHECKING:
    from driftgauge.formats.files import Columns
    from driftgauge.formats.wire import Decoder
    from driftgauge.sources import Source


def open_source(
    location: str,
    since: str | None,
    until: str | None,
    kafka_config: Path | None,
    columns: "Columns",
    decoder: "Decoder",
    follow: bool = False,
) -> "Source":
    from driftgauge.sources import file_source, split_kafka_url, time_range, topic_source

    _refuse_misplaced_options(location)
    if not location.startswith("kafka://"):
        if since or until or follow:
            raise DriftgaugeError(
                "--since, --until and --follow need a kafka:// source. A file is read whole."
            )
        return file_source(Path(location), columns)

    from driftgauge.streaming.replay import Replay

    bootstrap, topic = split_kafka_url(location)
    start, stop = time_range(since, until, follow)
    replay = Replay.between(make_cluster(bootstrap, kafka_config), topic, decoder, start, stop)
    return topic_source(replay, follow=follow)


def _refuse_misplaced_options(location: str) -> None:
    wrong, right = ("-column", "-field") if location.startswith("kafka://") else ("-field", "-column")
    for flag in typed().values():
        if flag.endswith(wrong):
            raise DriftgaugeError(
                f"{flag} does not apply to {location}. Use {flag.removesuffix(wrong)}{right}."
            )


_OPTIONS = {
    "location": click.argument("location", metavar="SOURCE"),
    "since": option(
        "--since", help="Replay from here: a time such as 2027-01-31T12:00 (UTC), or 7d for a week ago."
    ),
    "until": option("--until", help="Replay up to here.  [default: the topic's present end]"),
    "kafka_config": kafka_config,
    "columns": columns,
    "decoder": decoder,
}
source = bundle("source", open_source, **_OPTIONS)
followed_source = bundle(
    "source",
    open_source,
    **_OPTIONS,
    follow=option(
        "--follow", is_flag=True, help="With --detector: go on with the topic's new events, for ever."
    ),
)


@contextmanager
def reading(source: "Source", title: str) -> Iterator[Callable[[int, int | None], None]]:
    """Show progress, and afterwards what was left out."""
    with progress(title) as source.on_progress:
        yield source.on_progress
    if text := source.skipped_remark():
        remark(text)
