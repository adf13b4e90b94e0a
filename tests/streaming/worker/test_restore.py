import pytest
from confluent_kafka import Producer

from driftgauge.errors import Unavailable
from driftgauge.streaming.worker import restore
from driftgauge.streaming.worker.prepare import prepare


def test_a_checkpoint_that_a_new_owner_changes_while_it_is_read_is_not_used(rig, monkeypatch):
    prepare(rig.admin, rig.settings)
    owner, read = Producer(rig.cluster.config()), restore.read_stretch

    def overtaken(*arguments):
        owner.produce(rig.settings.checkpoint_topic, None, b"key", 0)
        owner.flush()
        return read(*arguments)

    with monkeypatch.context() as patch, pytest.raises(Unavailable, match="changed while it was read"):
        patch.setattr(restore, "read_stretch", overtaken)
        list(restore.read_checkpoints(rig.admin, rig.settings, [0]))
    assert [partition for partition, _ in restore.read_checkpoints(rig.admin, rig.settings, [0])] == [0]
