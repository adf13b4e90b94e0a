import signal
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from driftgauge import defaults
from driftgauge.cli import options, records
from driftgauge.cli.cluster import kafka_config, make_cluster
from driftgauge.cli.options import option
from driftgauge.cli.printing import remark
from driftgauge.cli.threads import use_one_thread


@click.command()
@option("--windows", type=click.IntRange(min=1), help="End after this many windows.  [default: at Ctrl-C]")
@option("--bootstrap", metavar="HOST:PORT", help="Use this Kafka.  [default: a broker inside the process]")
@kafka_config
@option("--store", help="Keep the baseline here.  [default: a temporary folder]")
@option(
    "--port", default=0, type=click.IntRange(0, 65535), help="The monitor page's port; 0 picks a free one."
)
@option(
    "--traffic-only", is_flag=True, help="Start no worker or monitor, and publish to --topic for your own."
)
@options.topic
@options.seed
def demo(
    windows: int | None,
    bootstrap: str | None,
    kafka_config: Path | None,
    store: str | None,
    port: int,
    traffic_only: bool,
    topic: str,
    seed: int,
) -> None:
    """Run the whole pipeline, with nothing to set up.

    A small network reads handwritten digits, and then meets one that it never saw.
    """
    if traffic_only and not (bootstrap and store):
        raise click.UsageError("--traffic-only needs the --bootstrap and --store that your worker uses.")
    for number in (signal.SIGINT, signal.SIGTERM):  # A shell's background job starts with SIGINT ignored.
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        from driftgauge.demo.digits import UNSEEN
        from driftgauge.demo.pipeline import create_topics, embedded_cluster, running_worker, worker_settings
        from driftgauge.demo.traffic import Traffic
        from driftgauge.formats.store import Store
        from driftgauge.formats.wire import Decoder
        from driftgauge.monitoring.server import running_monitor

        use_one_thread()
        cluster = (
            make_cluster(bootstrap, kafka_config) if bootstrap else stack.enter_context(embedded_cluster())
        )
        baselines = Store(store or stack.enter_context(TemporaryDirectory(prefix="driftgauge-demo-")))
        settings = worker_settings(cluster)
        topic = topic if traffic_only else settings.topic
        create_topics(cluster, topic, None if traffic_only else settings.drift_topic)

        remark(f"Training a small network on every digit but {UNSEEN}.")
        traffic = Traffic(cluster, seed, windows, scraped=traffic_only)
        traffic.set_up(baselines, remark)
        shares = traffic.publish(topic)
        stack.callback(shares.close)
        if traffic_only:
            remark(f"Publishing to {topic}.")
            for _ in shares:
                pass
            return

        written = stack.enter_context(running_worker(settings, baselines))
        monitor = running_monitor(
            cluster, baselines, Decoder(), drift_topic=settings.drift_topic, host=defaults.HOST, port=port
        )
        remark(f"The worker runs. Watch it at {stack.enter_context(monitor)}")
        click.secho(f"{f'{UNSEEN}s':>4} {records.HEADER}", bold=True)
        for share, record in zip(shares, written, strict=False):
            click.echo(f"{share:4.0%} {records.line(record)}")
