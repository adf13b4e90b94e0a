from pathlib import Path
from typing import TYPE_CHECKING

import click

from driftgauge.cli import options
from driftgauge.cli.cluster import cluster
from driftgauge.cli.columns import columns
from driftgauge.cli.decoding import registry
from driftgauge.cli.printing import plain, progress

if TYPE_CHECKING:
    from driftgauge.formats.files import Columns
    from driftgauge.streaming.registry import Registry
    from driftgauge.streaming.settings import Cluster


@click.command()
@click.argument("file", type=click.Path(exists=True, path_type=Path))
@options.model
@options.topic
@cluster
@columns
@options.option("--spread", is_flag=True, help="Use all partitions, for a model too hot for one worker.")
@registry
@options.option("--guid-header", is_flag=True, help="Name the registry's schema in a header, not a prefix.")
def produce(
    file: Path,
    model: str,
    topic: str,
    cluster: "Cluster",
    columns: "Columns",
    spread: bool,
    registry: "Registry | None",
    guid_header: bool,
) -> None:
    """Publish a file of embeddings to the topic."""
    from driftgauge.formats.files import count_rows, read_events
    from driftgauge.streaming.bulk import bulk_producer, publish

    total = count_rows(file, columns)
    producer = bulk_producer(model, cluster, topic, spread=spread, registry=registry, guid_header=guid_header)
    try:
        with producer, progress("Publishing") as advance:
            publish(producer, read_events(file, columns, model), lambda done: advance(done, total))
    finally:
        published = producer.counts.accepted - producer.counts.failed
        click.echo(plain(f"Published {published:,} events of {model} to {topic}."))
