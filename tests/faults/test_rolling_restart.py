"""The commonest fault of all: an upgrade of the cluster, in which leaders and coordinators move."""

import time
from contextlib import ExitStack

import pytest

from tests.faults.load import PARTITIONS, Load
from tests.support.commands import eventually
from tests.support.needs import need
from tests.support.recompute import Differences, audit
from tools.broker import Broker, missing_programs
from tools.rig import Rig


@pytest.fixture
def brokers():
    """Three brokers, and a controller that stays up."""
    need(not missing_programs(), "Apache Kafka needs Java and Maven")
    with ExitStack() as stack:
        controller = Broker()
        controller.settings |= {
            "process.roles": "controller",
            "listeners": f"CONTROLLER://{controller.controller}",
        }
        stack.enter_context(controller)
        yield [stack.enter_context(broker_of(controller, node)) for node in (2, 3, 4)]


def broker_of(controller, node):
    broker = Broker()
    broker.cluster_id = controller.cluster_id
    broker.settings |= {
        "process.roles": "broker",
        "node.id": node,
        "controller.quorum.voters": controller.settings["controller.quorum.voters"],
        "listeners": f"PLAINTEXT://{broker.address}",
        "offsets.topic.replication.factor": 3,
        "transaction.state.log.replication.factor": 3,
        "transaction.state.log.min.isr": 2,
    }
    return broker


def all_in_sync(rig):
    topics = rig.admin.list_topics(timeout=30).topics.values()
    return all(len(partition.isrs) == 3 for topic in topics for partition in topic.partitions.values())


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_workers_go_on_through_a_rolling_restart(brokers, tmp_path):
    with Rig(",".join(broker.address for broker in brokers), tmp_path, PARTITIONS) as rig:
        workers = [rig.start_worker() for _ in range(2)]
        with Load(rig, seed=0):
            eventually(lambda: all(worker.metric("windows_total") for worker in workers), 120)
            for broker in brokers:
                broker.process.terminate()
                broker.process.wait(60)
                stopped = time.perf_counter()
                print(f"\nCaught up {rig.catch_up() - stopped:.1f} s after a broker stopped.")
                broker.start()
                eventually(lambda: all_in_sync(rig), 120)
        rig.catch_up()
        assert [worker.stop() for worker in workers] == [0, 0]
        print(f"{len(rig.records())} windows")
        assert audit(rig) == Differences()
