"""Compose's own services, as processes, against a broker with the settings of its Kafka container."""

import pytest

from driftgauge import defaults
from tests.deploy.machine import Machine, get
from tests.deploy.programs import RULES, compose
from tests.support.needs import need
from tools.broker import Broker, free_port, missing_programs

pytestmark = pytest.mark.timeout(900)  # The first run installs the image's dependencies.


@pytest.mark.parametrize("until_drift", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_demo_traffic_reaches_the_monitor_and_prometheus(venv, tmp_path, until_drift):
    need(not missing_programs(), "Apache Kafka needs Java and Maven")
    services = compose()
    kafka, metrics, page = free_port(), free_port(), free_port()
    local = {
        "kafka:19092": f"127.0.0.1:{kafka}",
        "://:19092": f"://127.0.0.1:{kafka}",
        "://:9092": f"://127.0.0.1:{(outside := free_port())}",
        ":9092": f":{outside}",
        ":9093": f":{free_port()}",
        "registry:8081": f"127.0.0.1:{free_port()}",
        f":{defaults.METRICS_PORT}": f":{metrics}",
        f":{defaults.MONITOR_PORT}": f":{page}",
        "/var/lib/kafka/data": tmp_path / "kafka",
        services["worker"]["volumes"][0]["target"]: tmp_path / "store",
    }
    ports = {"DRIFTGAUGE_METRICS_PORT": str(metrics), "DRIFTGAUGE_PORT": str(page)}
    (tmp_path / "store").mkdir()
    machine = Machine(venv, tmp_path, local)
    settings = {
        name.removeprefix("KAFKA_").lower().replace("_", "."): machine.localise(value)
        for name, value in services["kafka"]["environment"].items()
    }

    def healthy(name):
        machine.start("check", services[name]["healthcheck"]["test"][1:], {})
        return machine.finish("check") == 0

    with Broker(outside, settings), machine:
        for name in ("traffic", "worker", "monitor"):
            service = services[name]
            machine.start(name, ["driftgauge", *service["command"]], service["environment"] | ports)
        prometheus = machine.prometheus("driftgauge", f"127.0.0.1:{metrics}", RULES.read_text())

        (scored,) = machine.wait(lambda: prometheus.query("driftgauge_fdd > 0"), seconds=240)
        machine.wait(
            lambda: scored["metric"]["model"] in (get(f"http://127.0.0.1:{page}/api/overview") or "")
        )
        assert healthy("worker")
        assert healthy("monitor")
        if until_drift:
            machine.wait(lambda: prometheus.firing("DriftgaugeSustainedDrift"), seconds=300)
        assert not prometheus.query("driftgauge_dead_letters_total > 0")
