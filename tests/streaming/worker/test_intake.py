"""Real Kafka cannot be made to fail one chosen request, so this uses the mock cluster inside librdkafka."""

import ctypes
from pathlib import Path

import confluent_kafka
import pytest
from confluent_kafka import KafkaError

from driftgauge.streaming.settings import Cluster
from driftgauge.streaming.worker.intake import Intake
from driftgauge.streaming.worker.settings import WorkerSettings
from tests.support.commands import eventually

OFFSET_FETCH = 9


@pytest.fixture
def failing_cluster():
    """Its first answer about a group's offsets is that of a coordinator that has just moved."""
    wheel = Path(confluent_kafka.__file__).parent.with_name("confluent_kafka.libs")
    if not wheel.exists():
        pytest.skip("needs confluent-kafka's Linux wheel")
    library = ctypes.CDLL(str(next(wheel.glob("librdkafka*"))))

    def call(name, *arguments, result=ctypes.c_void_p):
        function = getattr(library, f"rd_kafka_{name}")
        function.restype = result
        return result(function(*arguments))

    client = call("new", 0, call("conf_new"), ctypes.create_string_buffer(512), ctypes.c_size_t(512))
    cluster = call("mock_cluster_new", client, 1)
    call("mock_topic_create", cluster, b"embeddings", 6, 1)
    call("mock_push_request_errors", cluster, OFFSET_FETCH, ctypes.c_size_t(1), KafkaError.NOT_COORDINATOR)
    yield Cluster(call("mock_cluster_bootstraps", cluster, result=ctypes.c_char_p).value.decode())
    call("mock_cluster_destroy", cluster)
    call("destroy", client)


def test_partitions_start_even_if_the_coordinator_moves_during_the_assignment(failing_cluster):
    intake = Intake(WorkerSettings(cluster=failing_cluster))

    def all_placed():
        intake.poll(0.05)
        for partition in intake.owned - intake.placed:
            intake.place(partition, 0)
        return len(intake.placed) == 6

    try:
        assert eventually(all_placed, 30)
    finally:
        intake.close()
