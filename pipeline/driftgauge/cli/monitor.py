import signal
import threading
from typing import TYPE_CHECKING

import click

from driftgauge import defaults
from driftgauge.cli import options
from driftgauge.cli.cluster import cluster
from driftgauge.cli.decoding import decoder
from driftgauge.cli.options import option

if TYPE_CHECKING:
    from driftgauge.formats.wire import Decoder
    from driftgauge.streaming.settings import Cluster


@click.command()
@options.host
@option("--port", default=defaults.MONITOR_PORT, type=click.IntRange(0, 65535), help="The page's port.")
@options.drift_topic
@options.store
@cluster
@decoder
def monitor(
    cluster: "Cluster", decoder: "Decoder", store: str, drift_topic: str, host: str, port: int
) -> None:
    """Serve a live, read-only page over the drift topic.

    To show the events behind a window, it needs the workers' store and their options for reading events.
    """
    from driftgauge.formats.store import Store
    from driftgauge.monitoring.server import running_monitor

    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    with running_monitor(
        cluster, Store(store), decoder, drift_topic=drift_topic, host=host, port=port
    ) as url:
        click.echo(f"The monitor is at {url}")
        stopping.wait()
