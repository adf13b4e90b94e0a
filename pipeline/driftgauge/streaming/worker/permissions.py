"""Ask the cluster what a worker may do, without doing it. docs/security.md lists the ACLs."""

from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from confluent_kafka import KafkaError, KafkaException, Producer, TopicCollection
from confluent_kafka.admin import AdminClient

from driftgauge.streaming.topics import REQUEST_SECONDS
from driftgauge.streaming.worker.settings import WorkerSettings

ANSWER_SECONDS = 3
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


def topic_and_group_permissions(admin: AdminClient, settings: WorkerSettings) -> Iterator[Permission]:
    options: dict[str, Any] = {"include_authorized_operations": True, "request_timeout": ANSWER_SECONDS}
    topics = admin.describe_topics(TopicCollection(settings.topics), **options)
    group = admin.describe_consumer_groups([settings.group], **options)[settings.group]
    for operation, topic in (
        ("Read", settings.topic),
        ("Write", settings.drift_topic),
        ("Write", settings.dead_letter_topic),
        ("Read", settings.checkpoint_topic),
        ("Write", settings.checkpoint_topic),
    ):
        yield Permission(operation, f"the topic {topic!r}", _allows(topics[topic], operation))
    yield Permission("Read", f"the group {settings.group!r}", _allows(group, "Read"))


def transaction_permission(settings: WorkerSettings) -> Permission:
    """Brokers check the ACL first and the timeout next. With an impossible one, they register nothing."""
    probe = {
        "transactional.id": settings.new_transactional_id(),
        "transaction.timeout.ms": 2**31 - 1,
        "log_level": 0,
    }
    granted: bool | None = True
    try:
        Producer(settings.cluster.config(required=probe)).init_transactions(REQUEST_SECONDS)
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
