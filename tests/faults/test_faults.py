import os
import random
import shutil
import time
from collections import Counter
from contextlib import ExitStack

import pytest

from tests.faults.faults import SETTINGS, Faults
from tests.faults.load import PARTITIONS, Load
from tests.faults.relay import Relay
from tests.support.commands import eventually
from tests.support.needs import need
from tests.support.recompute import Differences, audit
from tests.support.streams import activate, draw, messages, small_gauge
from tools.broker import Broker, free_port, missing_programs
from tools.rig import Rig

MIX = {
    "kill_in_transaction": 14,
    "kill": 8,
    "zombie": 5,
    "freeze": 4,
    "leave_and_join": 6,
    "restart_broker": 3,
    "cut_network": 4,
    "swap_baseline": 6,
    "pause_traffic": 2,
}


@pytest.fixture(scope="module")
def network():
    """A broker of our own, with a second listener behind a relay. It compacts within seconds."""
    need(not missing_programs(), "Apache Kafka needs Java and Maven")
    broker, hidden = Broker(), free_port()
    with Relay(hidden) as relay:
        broker.settings |= {
            "listeners": f"{broker.settings['listeners']},RELAYED://127.0.0.1:{hidden}",
            "advertised.listeners": f"PLAINTEXT://{broker.address},RELAYED://{relay.address}",
            "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,RELAYED:PLAINTEXT",
            "group.min.session.timeout.ms": 1000,
            "transaction.abort.timed.out.transaction.cleanup.interval.ms": 1000,
            "log.roll.ms": 3000,
            "log.cleaner.backoff.ms": 1000,
            "log.cleaner.min.cleanable.ratio": 0.01,
        }
        with broker:
            yield broker, relay


def survive(network, folder, plan, seed=0, sabotage=""):
    broker, relay = network
    with Rig(broker.address, folder, PARTITIONS) as rig, ExitStack() as stack:
        stack.callback(shutil.copy, broker.folder / "log", folder / "broker.log")  # Beside the workers' logs.
        with Load(rig, seed) as load:
            faults = Faults(rig, broker, relay, load, seed, sabotage)
            for fault in plan:
                faults.cause(fault)
            time.sleep(3)
        rig.catch_up()
        assert [worker.stop() for worker in map(faults.await_start, range(3))] == [0, 0, 0]
        records, differences = rig.records(), audit(rig)
        seen = Counter(record.closed_by for record in records)
        seen.update(
            windows=len(records), alerts=sum(r.alert for r in records), late=sum(r.late for r in records)
        )
        seen.update(faults.done, dead_letters=len(rig.dead_letters()))
        seen["compacted"] = rig.settings.checkpoint_topic in compacted_topics(broker)
        print(f"\n{dict(seen)}\n{differences}")
        return differences, seen


def compacted_topics(broker):
    progress = broker.folder / "data" / "cleaner-offset-checkpoint"
    return {line.split()[0] for line in progress.read_text().splitlines()[2:]}


@pytest.mark.timeout(600)
def test_no_window_is_lost_repeated_or_wrong_after_one_fault_of_each_kind(network, tmp_path):
    differences, seen = survive(network, tmp_path, MIX)
    assert differences == Differences()
    assert all(seen[name] for name in ("count", "time", "alerts", "late", "dead_letters", "compacted"))


def test_a_worker_that_was_idle_while_the_broker_was_away_says_so_and_goes_on(network, tmp_path):
    broker, _ = network
    with Rig(broker.address, tmp_path) as rig:
        activate(rig.store, "model", small_gauge())
        events = messages("model", *draw(300, 0))
        # With one broker, this is what makes the client lose the group's coordinator for good.
        worker = rig.start_worker(**SETTINGS, DRIFTGAUGE_KAFKA_METADATA_RECOVERY_STRATEGY="rebootstrap")
        rig.send(events[:150])
        rig.catch_up()
        assert worker.get("/readyz")
        broker.kill()
        try:
            eventually(lambda: not worker.get("/readyz"))
        finally:
            broker.start()
        rig.send(events[150:])
        rig.catch_up(60)
        assert worker.get("/readyz")
        assert worker.stop() == 0
        assert len(rig.records()) == 3
        assert audit(rig) == Differences()


@pytest.mark.slow
@pytest.mark.timeout(3600)
def test_no_window_is_lost_repeated_or_wrong_after_fifty_faults(network, tmp_path):
    seed = int(os.environ.get("FAULTS_SEED", 0))
    plan = list(Counter(MIX).elements())
    random.Random(seed).shuffle(plan)
    differences, seen = survive(network, tmp_path, plan, seed)
    assert differences == Differences()
    assert seen["windows"] >= 2000
    assert seen["seen open"] >= 10
    assert all(
        seen[name] for name in ("count", "time", "idle", "alerts", "late", "dead_letters", "compacted")
    )


@pytest.mark.slow
def test_the_check_fails_without_fencing(network, tmp_path):
    differences, _ = survive(network, tmp_path, ["zombie"] * 2, sabotage="fencing")
    assert differences.repeated


@pytest.mark.slow
def test_the_check_fails_without_checkpoints(network, tmp_path):
    differences, _ = survive(network, tmp_path, ["kill"], sabotage="checkpoint")
    assert differences.lost


@pytest.mark.slow
def test_a_quiet_worker_commits_after_the_broker_has_closed_idle_connections(tmp_path):
    need(not missing_programs(), "Apache Kafka needs Java and Maven")
    with Broker(settings={"connections.max.idle.ms": 10_000}) as broker, Rig(broker.address, tmp_path) as rig:
        activate(rig.store, "model", small_gauge())
        worker = rig.start_worker()
        for silence in (0, 15, 25, 25):
            time.sleep(silence)
            rig.send(messages("model", *draw(10, 0)))
            rig.catch_up()
        assert not worker.logged("transaction failed; restoring")
