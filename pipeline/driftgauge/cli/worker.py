import os
import signal
import threading
from typing import TYPE_CHECKING, Any

import click

from driftgauge import defaults
from driftgauge.cli import options
from driftgauge.cli.cluster import cluster
from driftgauge.cli.decoding import decoder
from driftgauge.cli.options import bundle, option
from driftgauge.cli.threads import use_one_thread

if TYPE_CHECKING:
    from driftgauge.formats.wire import Decoder
    from driftgauge.streaming.worker.settings import WorkerSettings

LEAVE_SECONDS = 8


def _settings(commit_interval: str, stale_after: str, **values: Any) -> "WorkerSettings":
    from driftgauge.method.sizes import parse_duration
    from driftgauge.streaming.worker.settings import WorkerSettings

    commit_seconds, stale_seconds = parse_duration(commit_interval) / 1000, parse_duration(stale_after) / 1000
    if not 0.01 <= commit_seconds <= 5:
        raise click.BadParameter("it must lie between 10ms and 5s.", param_hint="--commit-interval")
    return WorkerSettings(commit_seconds=commit_seconds, stale_seconds=stale_seconds, **values)


settings = bundle(
    "settings",
    _settings,
    cluster=cluster,
    topic=options.topic,
    drift_topic=options.drift_topic,
    dead_letter_topic=option(
        "--dead-letter-topic", default=defaults.DEAD_LETTER_TOPIC, help="The topic for what cannot be scored."
    ),
    group=option(
        "--group", default=defaults.GROUP, help="The consumer group. Its state is in GROUP-checkpoints."
    ),
    start=option(
        "--start",
        default="earliest",
        type=click.Choice(["earliest", "latest"]),
        help="Where a new group begins.",
    ),
    commit_interval=option(
        "--commit-interval", default=defaults.COMMIT_INTERVAL, help="Time between transactions."
    ),
    stale_after=option(
        "--stale-after", default=defaults.STALE_AFTER, help="A model this long silent is stale."
    ),
)


@click.command()
@options.store
@options.host
@option(
    "--metrics-port", default=defaults.METRICS_PORT, type=click.IntRange(0, 65535), help="0 picks a free one."
)
@option("--log-level", default="info", type=click.Choice(["debug", "info", "warning", "error"]))
@settings
@decoder
def worker(
    settings: "WorkerSettings", decoder: "Decoder", store: str, host: str, metrics_port: int, log_level: str
) -> None:
    """Score the topic's events, exactly once. Start more workers to scale."""
    stop = _stop_on_signal()

    from driftgauge.cli.logs import start_logging
    from driftgauge.formats.store import Store
    from driftgauge.monitoring.service import serve_worker

    start_logging(log_level)
    use_one_thread()
    serve_worker(settings, Store(store), decoder, host, metrics_port, stop)


def _stop_on_signal() -> threading.Event:
    stop = threading.Event()

    def leave(*_: object) -> None:
        stop.set()
        # With Kafka away, the last commit could wait for long. Giving it up is safe: its events are read again.
        deadline = threading.Timer(LEAVE_SECONDS, os._exit, [1])
        deadline.daemon = True
        deadline.start()

    signal.signal(signal.SIGTERM, leave)
    signal.signal(signal.SIGINT, leave)
    return stop
