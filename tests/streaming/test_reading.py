import pytest
from confluent_kafka import OFFSET_BEGINNING, TopicPartition

from driftgauge.streaming.reading import POLL_BYTES, Poller, reader
from tests.support.commands import eventually


@pytest.fixture
def poll(rig):
    with reader(rig.cluster) as consumer:
        consumer.assign([TopicPartition(rig.settings.topic, 0, OFFSET_BEGINNING)])
        yield Poller(consumer)


@pytest.mark.parametrize(
    ("size", "counts"),
    [(100, [200, 400, 800, 1600, 3200, 6400, 8000, 8000]), (12_000, [200, 400, *[POLL_BYTES // 12_000] * 2])],
)
def test_polls_grow_up_to_a_size_in_bytes(rig, poll, size, counts):
    rig.send([bytes(size)] * (sum(counts) + 10))
    assert [len(poll(30)) for _ in counts] == counts


def test_a_quiet_partition_does_not_make_the_next_poll_large(rig, poll):
    assert eventually(poll)[0].error()
    rig.send([bytes(12_000)] * 1000)
    assert len(poll(5)) <= POLL_BYTES // 12_000
