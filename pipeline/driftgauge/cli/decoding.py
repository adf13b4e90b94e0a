"""Options that say how to read the messages on a topic, and how to reach a Schema Registry."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from driftgauge.cli.options import bundle, option
from driftgauge.errors import DriftgaugeError

if TYPE_CHECKING:
    from driftgauge.formats.wire import Decoder
    from driftgauge.streaming.registry import Registry

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

_REGISTRY_OPTIONS = {
    "registry_url": option("--registry", "registry_url", metavar="URL", help="A Schema Registry."),
    "registry_auth": option(
        "--registry-auth", metavar="USER:PASSWORD", help="Its credentials. Best given as a variable."
    ),
    "registry_config": option(
        "--registry-config", type=_FILE, help="A properties file for the registry's client: TLS, OAuth."
    ),
}


def _registry(
    registry_url: str | None, registry_auth: str | None, registry_config: Path | None
) -> "Registry | None":
    from driftgauge.streaming.settings import read_properties

    properties = read_properties(registry_config) if registry_config else {}
    if registry_auth:
        properties["basic.auth.user.info"] = registry_auth
    if not (url := registry_url or properties.get("url")):
        if properties:
            raise DriftgaugeError("There are settings for a registry, but no URL. Set --registry.")
        return None
    from driftgauge.streaming.registry import Registry

    return Registry(url, properties)


def _decoder(
    registry_url: str | None,
    registry_auth: str | None,
    registry_config: Path | None,
    event_schema: Path | None,
    event_model: str | None,
    **names: str,
) -> "Decoder":
    from driftgauge.formats.wire import Decoder, Fields

    fields = Fields(constant_model=event_model, **{key.removesuffix("_field"): names[key] for key in names})
    found = _registry(registry_url, registry_auth, registry_config)
    schema = event_schema.read_text(encoding="utf-8-sig", errors="replace") if event_schema else None
    return Decoder(fields, found.lookup if found else None, schema)


registry = bundle("registry", _registry, **_REGISTRY_OPTIONS)

decoder = bundle(
    "decoder",
    _decoder,
    **_REGISTRY_OPTIONS,
    event_schema=option(
        "--event-schema", type=_FILE, help="Your events' Avro schema, if no registry has it."
    ),
    embedding_field=option("--embedding-field", default="embedding", help="Your events' vector. Dots nest."),
    label_field=option("--label-field", default="label", help="Your events' predicted label; '' for none."),
    model_field=option("--model-field", default="model", help="Your events' model name."),
    time_field=option("--time-field", default="timestamp", help="Your events' time; '' for Kafka's own."),
    id_field=option("--id-field", default="id", help="Your events' id; '' for none."),
    event_model=option("--event-model", help="The model's name, for events that have no field for it."),
)
