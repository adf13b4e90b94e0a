"""The options that say how to reach Kafka."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

import click

from driftgauge import defaults
from driftgauge.cli.options import bundle, option

if TYPE_CHECKING:
    from driftgauge.streaming.settings import Cluster

_PREFIX = "DRIFTGAUGE_KAFKA_"
_NO_SETTING = re.compile("config|port(_.*)?|service_.*")
"""--kafka-config's own variable, and those that Kubernetes sets for a Service named driftgauge-kafka."""

kafka_config = option(
    "--kafka-config",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help=f"A properties file of librdkafka settings. Variables such as {_PREFIX}SASL_USERNAME win over it.",
)


def make_cluster(bootstrap: str | None, kafka_config: Path | None) -> "Cluster":
    from driftgauge.streaming.settings import Cluster, read_properties

    properties = read_properties(kafka_config) if kafka_config else {}
    for variable, value in os.environ.items():
        name = variable.removeprefix(_PREFIX).lower()
        # A secret that was made with `echo` ends in a newline, and Compose passes an unset variable as empty.
        if variable.startswith(_PREFIX) and value.strip() and not _NO_SETTING.fullmatch(name):
            properties[name if name == "log_level" else name.replace("_", ".")] = value.strip()
    return Cluster.at(bootstrap, properties)


cluster = bundle(
    "cluster",
    make_cluster,
    bootstrap=option(
        "--bootstrap", metavar="HOST:PORT", help=f"Kafka's address.  [default: {defaults.BOOTSTRAP}]"
    ),
    kafka_config=kafka_config,
)
