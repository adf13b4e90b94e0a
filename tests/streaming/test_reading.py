import pytest
from confluent_kafka import OFFSET_BEGINNING, TopicPartition

from driftgauge.streaming.reading import POLL_BYTES, POLL_MESSAGES, Poller, reader


@pytest.mark.parametrize(("size", "wanted"), [(100, POLL_MESSAGES[1]), (12_000, POLL_BYTES // 12_000)])
def test_polls_are_sized_by_bytes(rig, size, wanted):
    first = POLL_MESSAGES[0]
    rig.send([bytes(size)] * (first + wanted + 10))
    with reader(rig.cluster) as consumer:
        consumer.assign([TopicPartition(rig.settings.topic, 0, OFFSET_BEGINNING)])
        poll = Poller(consumer)
        assert [len(poll(30)), len(poll(30))] == [first, wanted]
