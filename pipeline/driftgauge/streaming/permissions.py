"""Ask the cluster what this user may do, without doing it. docs/security.md lists the ACLs."""

import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from confluent_kafka import KafkaError, KafkaException, Producer, TopicCollection
from confluent_kafka.admin import AdminClient

from driftgauge.defaults import READER_GROUP
from driftgauge.errors import DriftgaugeError
from driftgauge.streaming.settings import Cluster
from driftgauge.streaming.topics import metadata

ANSWER_SECONDS = 3
_DENIED = {
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.GROUP_AUTHORIZATION_FAILED,
    KafkaError.TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
}


@dataclass(frozen=True)
class Acl:
    operation: Literal["Read", "Write", "Describe"]
    resource: Literal["topic", "group", "transactional id prefix"]
    name: str

    def __str__(self) -> str:
        return f"{self.operation} on the {self.resource} {self.name!r}"


def to_read(cluster: Cluster, topic: str) -> list[Acl]:
    """A reader joins no group, but librdkafka looks up the coordinator of one all the same."""
    group = cluster.properties.get("group.id", READER_GROUP)
    return [Acl("Read", "topic", topic), Acl("Describe", "group", group)]


def require(admin: AdminClient, cluster: Cluster, acls: Iterable[Acl]) -> None:
    """A missing ACL would otherwise show only when it is first used, in an error that does not name it."""
    found = metadata(admin)
    if found.controller_id not in found.brokers:
        return  # Each question would wait for a controller until it timed out.
    if denied := [acl for acl in acls if granted(admin, cluster, acl) is False]:
        raise DriftgaugeError(lacking(*denied))


def lacking(*acls: Acl) -> str:
    return f"This user lacks {', and '.join(map(str, acls))}. Grant it with kafka-acls.sh."


def granted(admin: AdminClient, cluster: Cluster, acl: Acl) -> bool | None:
    """None where the cluster does not tell, as for a topic that does not exist yet."""
    options: dict[str, Any] = {"include_authorized_operations": True, "request_timeout": ANSWER_SECONDS}
    try:
        if acl.resource == "topic":
            answers = admin.describe_topics(TopicCollection([acl.name]), **options)
        elif acl.resource == "group":
            answers = admin.describe_consumer_groups([acl.name], **options)
        else:
            _try_transactions(cluster, acl.name)
            return True
        allowed = answers[acl.name].result().authorized_operations
    except KafkaException as error:
        return False if error.args[0].code() in _DENIED else None
    return acl.operation.upper() in {operation.name for operation in allowed} if allowed else None


def _try_transactions(cluster: Cluster, prefix: str) -> None:
    """Brokers check the ACL first and the timeout next. With an impossible one, they register nothing."""
    probe = {
        "transactional.id": prefix + uuid.uuid4().hex,
        "transaction.timeout.ms": 2**31 - 1,
        "log_level": 0,
    }
    try:
        Producer(cluster.config(required=probe)).init_transactions(ANSWER_SECONDS)
    except KafkaException as error:
        if error.args[0].code() != KafkaError.INVALID_TRANSACTION_TIMEOUT:
            raise
