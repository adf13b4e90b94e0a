"""How to reach a cluster. Every Kafka client that driftgauge creates takes its settings from here."""

import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from confluent_kafka import KafkaException

from driftgauge.defaults import BOOTSTRAP
from driftgauge.errors import DriftgaugeError

log = logging.getLogger("driftgauge.librdkafka")

IDENTITIES = frozenset({"transactional.id", "group.instance.id"})
"""Ignored. Each names one client, and all the clients that share the settings would fence each other."""

_ADDRESSES = ("bootstrap.servers", "metadata.broker.list")
_SET_BY_TRANSACTIONS = {
    "acks",
    "request.required.acks",
    "enable.idempotence",
    "max.in.flight",
    "max.in.flight.requests.per.connection",
    "retries",
    "message.send.max.retries",
    "message.timeout.ms",
    "delivery.timeout.ms",
}
_SECRET = re.compile(r"password|passphrase|secret|key\.pem|oauthbearer\.config")
_FOR_JAVA = {
    r"sasl\.jaas\.config": "set sasl.username and sasl.password",
    r"ssl\.truststore\..*": "export the CA's certificate as PEM, and set ssl.ca.location",
    r"ssl\.keystore\.(type|key|certificate\.chain)": (
        "set ssl.certificate.location and ssl.key.location (PEM), or only ssl.keystore.location (PKCS#12)"
    ),
    r".*\.class|.*serializer|ssl\.protocol|ssl\.enabled\.protocols": "remove it",
}


@dataclass(frozen=True)
class Cluster:
    """`properties` are the user's librdkafka settings. They hold secrets, so they stay out of the repr."""

    bootstrap: str = BOOTSTRAP
    properties: Mapping[str, str] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        if "@" in self.bootstrap:
            raise DriftgaugeError(
                "Kafka's address cannot hold credentials. Give HOST:PORT, and set sasl.username and "
                "sasl.password in --kafka-config."
            )
        remedies = [
            f"\n  {name}: {remedy}"
            for name in self.properties
            for pattern, remedy in _FOR_JAVA.items()
            if re.fullmatch(pattern, name)
        ]
        if remedies:
            raise DriftgaugeError(
                f"These settings are for Kafka's Java client, and driftgauge uses librdkafka:{''.join(remedies)}"
            )

    @classmethod
    def at(cls, bootstrap: str | None, properties: Mapping[str, str]) -> Self:
        """At `bootstrap`, or else at the properties' address, or else at the default."""
        addresses = (bootstrap, *map(properties.get, _ADDRESSES))
        return cls(next(filter(None, addresses), BOOTSTRAP), properties)

    def config(
        self, defaults: Mapping[str, Any] | None = None, required: Mapping[str, Any] | None = None
    ) -> dict[str, Any]:
        """Settings for one client. Users may override `defaults`; our guarantees rest on `required`.

        The client must be polled, or its log lines and errors pile up.
        """
        required = required or {}
        ignored = IDENTITIES.union(_ADDRESSES, _SET_BY_TRANSACTIONS if "transactional.id" in required else ())
        return {
            "client.id": "driftgauge",
            "logger": _ClientLog(self),
            **(defaults or {}),
            **{name: value for name, value in self.properties.items() if name not in ignored},
            "bootstrap.servers": self.bootstrap,
            **required,
        }

    def redact(self, text: str) -> str:
        """librdkafka hides the secrets that it knows, but it quotes what brokers and token servers answer."""
        for name, value in self.properties.items():
            if value and _SECRET.search(name):
                text = text.replace(str(value), "[redacted]")
        return text


@dataclass(frozen=True)
class _ClientLog:
    cluster: Cluster

    def log(self, level: int, template: str, facility: str, client: str, text: str) -> None:
        # One file serves producers and consumers alike, so a setting for the other kind is no mistake.
        if not (facility == "CONFWARN" and "will be ignored by this" in text):
            log.log(level, template, facility, client, self.cluster.redact(text))


@contextmanager
def checking_settings() -> Iterator[None]:
    """Create clients inside this. It is only then that librdkafka looks at the settings."""
    try:
        yield
    except KafkaException as error:
        raise DriftgaugeError(
            f"The Kafka settings are wrong: {error.args[0].str().rstrip('.')}. "
            "Check --kafka-config and the DRIFTGAUGE_KAFKA_* variables against librdkafka's CONFIGURATION.md."
        ) from None


def read_properties(path: Path) -> dict[str, str]:
    """Lines of `name=value`, with no quotes or escapes. Errors quote no line, which could be a secret."""
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError:
        raise DriftgaugeError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    properties = {}
    numbered = enumerate(map(str.strip, lines), 1)
    for number, line in numbered:
        if not line or line.startswith(("#", "!")):
            continue
        while line.endswith((" \\", "=\\")):  # Java's files continue long lines so.
            line = line[:-1] + next(numbered, (0, ""))[1]
        if not (setting := re.fullmatch(r"([a-z][a-z0-9._-]*)\s*=\s*(.*)", line)):
            raise DriftgaugeError(
                f"Line {number} of {path} is not of the form setting=value, with the setting in lower case."
            )
        properties[setting[1]] = setting[2]
    return properties
