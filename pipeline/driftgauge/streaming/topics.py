"""First contact with a cluster, and the topics that driftgauge needs there."""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import AdminClient, ClusterMetadata
from confluent_kafka.cimpl import NewPartitions, NewTopic

from driftgauge.errors import DriftgaugeError, Unavailable
from driftgauge.streaming.settings import Cluster, checking_settings

CONNECT_SECONDS = (1, 2, 5)
"""Attempts. Wrong credentials show after a short one, and a large, distant cluster needs a long one."""
REQUEST_SECONDS = 15
_DAY_MS = 86_400_000
_REMEDIES = {
    "SASL.*(authentication|handshake)": (
        "Check sasl.mechanism, sasl.username and sasl.password. Quotes count as part of a value."
    ),
    "certificate verify failed": "Set ssl.ca.location to the brokers' CA, and use a name that their certificate has.",
    "refused|resolve": "Check the address, and that the broker runs.",
    "": "Check the address, and that security.protocol in --kafka-config is the listener's.",
}


@dataclass(frozen=True)
class Topic:
    name: str
    partitions: int
    config: Mapping[str, object] = field(default_factory=dict)


def events_topic(name: str) -> Topic:
    return Topic(name, 6, {"retention.ms": 14 * _DAY_MS})


def drift_topic(name: str) -> Topic:
    return Topic(name, 3, {"retention.ms": 90 * _DAY_MS, "max.message.bytes": 8_000_000})


def dead_letter_topic(name: str) -> Topic:
    return Topic(name, 3, {"retention.ms": 14 * _DAY_MS})


def checkpoint_topic(name: str, partitions: int) -> Topic:
    # A restore reads all that is not compacted yet, and Kafka never compacts the newest segment.
    return Topic(name, partitions, {"cleanup.policy": "compact", "segment.bytes": 64 << 20})


@contextmanager
def asking_kafka(what: str) -> Iterator[None]:
    """Turn the client's errors into ours. `what` completes "Kafka could not ..."."""
    try:
        yield
    except KafkaException as error:
        raise Unavailable(f"Kafka could not {what}: {error.args[0].str()}") from error


def connect(cluster: Cluster) -> AdminClient:
    """Return a client that has reached the cluster, or say within seconds why it cannot.

    Whoever keeps the client for long must poll it.
    """
    errors: list[KafkaError] = []

    def remember(error: KafkaError) -> None:
        if error.code() != KafkaError._ALL_BROKERS_DOWN:
            errors[:] = [error]

    # Our one message says what its log would say at every attempt.
    quiet = {} if "debug" in cluster.properties else {"log_level": 0}
    with checking_settings():
        admin = AdminClient(cluster.config(required={"error_cb": remember, **quiet}))
    for seconds in CONNECT_SECONDS:
        with suppress(KafkaException):
            admin.list_topics(timeout=seconds)
            return admin
        admin.poll(0)
        if errors and errors[0].code() == KafkaError._AUTHENTICATION:
            break
    cause = cluster.redact(errors[0].str()) if errors else "no answer"
    remedy = next(remedy for sign, remedy in _REMEDIES.items() if re.search(sign, cause))
    raise Unavailable(f"Cannot connect to Kafka at {cluster.bootstrap}: {cause}. {remedy}")


def partition_count(admin: AdminClient, topic: str) -> int:
    """0 if there is no such topic, or none that this user may see."""
    found = metadata(admin).topics.get(topic)
    return len(found.partitions) if found else 0


def ensure_topics(admin: AdminClient, *topics: Topic, dry_run: bool = False) -> None:
    """Create those that are missing. Where that is refused, say what to create."""
    found = metadata(admin)
    replicas = min(3, len(found.brokers))
    refusals = []
    for topic in (topic for topic in topics if topic.name not in found.topics):
        config = {key: str(value) for key, value in topic.config.items()}
        config["min.insync.replicas"] = str(max(1, replicas - 1))
        request = NewTopic(topic.name, topic.partitions, replicas, config=config)
        try:
            answers = admin.create_topics([request], request_timeout=REQUEST_SECONDS, validate_only=dry_run)
            answers[topic.name].result()
        except KafkaException as error:
            if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                settings = "".join(f" --config {key}={value}" for key, value in config.items())
                refusals.append(
                    f"The topic {topic.name!r} is missing or hidden from this user, and cannot be created: "
                    f"{error.args[0].str().rstrip('.')}. Grant access to it, or have it created with:\n"
                    f"  kafka-topics.sh --bootstrap-server HOST:PORT --create --topic {topic.name} "
                    f"--partitions {topic.partitions} --replication-factor {replicas}{settings}"
                )
                continue
        if not dry_run:
            _await_partitions(admin, topic.name, 1)
    if refusals:
        raise DriftgaugeError("\n".join(refusals))


def ensure_partitions(admin: AdminClient, topic: str, count: int, *, dry_run: bool = False) -> None:
    if partition_count(admin, topic) >= count:
        return
    request = NewPartitions(topic, count)
    try:
        answers = admin.create_partitions([request], request_timeout=REQUEST_SECONDS, validate_only=dry_run)
        answers[topic].result()
    except KafkaException as error:
        if error.args[0].code() != KafkaError.INVALID_PARTITIONS:  # Another worker was first.
            raise Unavailable(
                f"The topic {topic!r} needs {count} partitions, and cannot be grown: "
                f"{error.args[0].str().rstrip('.')}. Grant Alter on it, or run:\n"
                f"  kafka-topics.sh --bootstrap-server HOST:PORT --alter --topic {topic} --partitions {count}"
            ) from error
    if not dry_run:
        _await_partitions(admin, topic, count)


def _await_partitions(admin: AdminClient, topic: str, count: int) -> None:
    """Brokers learn of a change a little after the controller has confirmed it."""
    deadline = time.monotonic() + REQUEST_SECONDS
    while partition_count(admin, topic) < count:
        if time.monotonic() > deadline:
            raise Unavailable(f"The topic {topic!r} does not show up. Check that this user may describe it.")
        time.sleep(0.1)


def metadata(admin: AdminClient) -> ClusterMetadata:
    # Asking for one topic by name could make the broker create it, with the wrong settings.
    with asking_kafka("list its topics"):
        found: ClusterMetadata = admin.list_topics(timeout=REQUEST_SECONDS)
        return found
