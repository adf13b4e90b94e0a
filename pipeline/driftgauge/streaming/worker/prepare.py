"""What a worker does once, before it joins its group."""

from contextlib import closing

from confluent_kafka import Consumer, KafkaException, TopicPartition
from confluent_kafka.admin import AdminClient, ConfigResource

from driftgauge.errors import DriftgaugeError
from driftgauge.streaming import topics
from driftgauge.streaming.permissions import Acl, require, to_read
from driftgauge.streaming.reading import READ_COMMITTED
from driftgauge.streaming.topics import REQUEST_SECONDS, asking_kafka, partition_count
from driftgauge.streaming.worker.settings import WorkerSettings


def prepare(admin: AdminClient, settings: WorkerSettings) -> None:
    events, *_, checkpoints = needed = needed_topics(admin, settings)
    topics.ensure_topics(admin, *needed)
    require(admin, settings.cluster, needed_acls(settings))
    topics.ensure_partitions(admin, checkpoints.name, checkpoints.partitions)
    check_compacted(admin, checkpoints.name)
    if settings.start == "latest":
        _start_new_group_at_the_end(settings, partition_count(admin, events.name))


def needed_topics(admin: AdminClient, settings: WorkerSettings) -> list[topics.Topic]:
    names = settings.topics
    if len(set(names)) < len(names):
        raise DriftgaugeError(f"Events, records, dead letters and checkpoints each need a topic: {names}.")
    events = topics.events_topic(settings.topic)
    partitions = partition_count(admin, settings.topic) or events.partitions
    return [
        events,
        topics.drift_topic(settings.drift_topic),
        topics.dead_letter_topic(settings.dead_letter_topic),
        topics.checkpoint_topic(settings.checkpoint_topic, partitions),
    ]


def needed_acls(settings: WorkerSettings) -> list[Acl]:
    return [
        Acl("Read", "topic", settings.topic),
        Acl("Write", "topic", settings.drift_topic),
        Acl("Write", "topic", settings.dead_letter_topic),
        Acl("Write", "topic", settings.checkpoint_topic),
        *to_read(settings.cluster, settings.checkpoint_topic),
        Acl("Read", "group", settings.group),
        Acl("Write", "transactional id prefix", f"{settings.group}-"),
    ]


def check_compacted(admin: AdminClient, topic: str) -> bool:
    """Raises if it is not. False means unknown: asking takes a permission that a worker can do without."""
    resource = ConfigResource(ConfigResource.Type.TOPIC, topic)
    try:
        config = admin.describe_configs([resource], request_timeout=2)[resource].result()
    except KafkaException:
        return False
    if (policy := config["cleanup.policy"].value) != "compact":
        raise DriftgaugeError(
            f"The topic {topic!r} has cleanup.policy={policy}, so Kafka would delete open windows. "
            "Set it to compact."
        )
    return True


def _start_new_group_at_the_end(settings: WorkerSettings, partitions: int) -> None:
    """Commit every partition's end at once. Partitions that are added later are then read whole."""
    config = settings.cluster.config(required={**READ_COMMITTED, "group.id": settings.group})
    with closing(Consumer(config)) as consumer, asking_kafka("start the group at the topic's end"):

        def ends(topic: str) -> list[int]:
            places = (TopicPartition(topic, number) for number in range(partitions))
            return [consumer.get_watermark_offsets(place, REQUEST_SECONDS)[1] for place in places]

        places = [TopicPartition(settings.topic, *place) for place in enumerate(ends(settings.topic))]
        committed = consumer.committed(places, REQUEST_SECONDS)
        if all(place.offset < 0 for place in committed) and not any(ends(settings.checkpoint_topic)):
            consumer.commit(offsets=places, asynchronous=False)
