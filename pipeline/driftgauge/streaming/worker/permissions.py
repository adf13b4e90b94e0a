"""Ask the cluster what a worker may do, without doing it. docs/security.md lists the ACLs."""

from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from confluent_kafka import KafkaError, KafkaException, Producer, TopicCollection
from confluent_kafka.admin import AdminClient

from driftgauge.defaults import READER_GROUP
from driftgauge.errors import DriftgaugeError
from driftgauge.streaming.worker.settings import WorkerSettings

ANSWER_SECONDS = 3
REMEDY = "Grant it with kafka-acls.sh."
_DENIED = {
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.GROUP_AUTHORIZATION_FAILED,
    KafkaError.TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
}


@dataclass(frozen=True)
class Permission:
    """`granted` is None where the cluster does not tell, as for a topic that does not exist yet."""

    operation: str
    resource: str
    granted: bool | None

    def __str__(self) -> str:
        return f"{self.operation} on {self.resource}"


def permissions(admin: AdminClient, settings: WorkerSettings) -> Iterator[Permission]:
    options: dict[str, Any] = {"include_authorized_operations": True, "request_timeout": ANSWER_SECONDS}
    topics = admin.describe_topics(TopicCollection(settings.topics), **options)
    readers = settings.cluster.properties.get("group.id", READER_GROUP)
    groups = admin.describe_consumer_groups(list({settings.group, readers}), **options)
    for operation, topic in (
        ("Read", settings.topic),
        ("Write", settings.drift_topic),
        ("Write", settings.dead_letter_topic),
        ("Read", settings.checkpoint_topic),
        ("Write", settings.checkpoint_topic),
    ):
        yield Permission(operation, f"the topic {topic!r}", _allows(topics[topic], operation))
    # A reader joins no group, but librdkafka looks up the coordinator of one all the same.
    for operation, group in (("Read", settings.group), ("Describe", readers)):
        yield Permission(operation, f"the group {group!r}", _allows(groups[group], operation))
    yield _transactions(settings)


def require_permissions(admin: AdminClient, settings: WorkerSettings) -> None:
    """A missing one would otherwise show only when it is first used, and stall the stream then."""
    if denied := [str(p) for p in permissions(admin, settings) if p.granted is False]:
        raise DriftgaugeError(f"This user lacks {', and '.join(denied)}. {REMEDY}")


def _transactions(settings: WorkerSettings) -> Permission:
    """Brokers check the ACL first and the timeout next. With an impossible one, they register nothing."""
    probe = {
        "transactional.id": settings.new_transactional_id(),
        "transaction.timeout.ms": 2**31 - 1,
        "log_level": 0,
    }
    granted: bool | None = True
    try:
        Producer(settings.cluster.config(required=probe)).init_transactions(ANSWER_SECONDS)
    except KafkaException as error:
        granted = error.args[0].code() == KafkaError.INVALID_TRANSACTION_TIMEOUT or _unless_denied(error)
    return Permission("Write", f"transactional ids that begin with '{settings.group}-'", granted)


def _allows(description: Future[Any], operation: str) -> bool | None:
    try:
        allowed = description.result().authorized_operations
    except KafkaException as error:
        return _unless_denied(error)
    return operation.upper() in {each.name for each in allowed} if allowed else None


def _unless_denied(error: KafkaException) -> bool | None:
    return False if error.args[0].code() in _DENIED else None
