"""How to reach a cluster. Every Kafka client that driftgauge creates takes its settings from here."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from driftgauge.defaults import BOOTSTRAP
from driftgauge.errors import DriftgaugeError


@dataclass(frozen=True)
class Cluster:
    """`properties` are the user's librdkafka settings. They hold secrets, so they stay out of the repr."""

    bootstrap: str = BOOTSTRAP
    properties: Mapping[str, str] = field(default_factory=dict, repr=False)

    def config(
        self, defaults: Mapping[str, Any] | None = None, required: Mapping[str, Any] | None = None
    ) -> dict[str, Any]:
        """Settings for one client. Users may override `defaults`; our guarantees rest on `required`."""
        return {
            "client.id": "driftgauge",
            "logger": logging.getLogger("driftgauge.librdkafka"),
            **(defaults or {}),
            **self.properties,
            "bootstrap.servers": self.bootstrap,
            **(required or {}),
        }


def read_properties(path: Path) -> dict[str, str]:
    properties = {}
    for number, line in enumerate(map(str.strip, path.read_text(encoding="utf-8-sig").splitlines()), 1):
        if line and not line.startswith(("#", "!")):
            key, equals, value = line.partition("=")
            if not equals:
                raise DriftgaugeError(f"Line {number} of {path} is not of the form setting=value.")
            properties[key.strip()] = value.strip()
    return properties
