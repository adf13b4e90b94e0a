"""How to reach a cluster. Every Kafka client that driftgauge creates takes its settings from here."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from driftgauge.defaults import BOOTSTRAP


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
