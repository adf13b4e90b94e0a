"""The chart's containers, as processes, against real Kafka and a real Prometheus."""

import time

import confluent_kafka
import numpy as np
import pytest
import yaml

from driftgauge import Store
from driftgauge.formats.wire import Encoder
from tests.deploy.dashboard import queries
from tests.deploy.machine import Machine, get
from tests.deploy.programs import containers, find, render
from tools.broker import free_port

pytestmark = pytest.mark.timeout(900)  # The first run installs the image's dependencies.

MODEL = '<b>"news" {v=\\2}\n$(HOME)'
LABELS = ('<script>"a" {b}\\\n', "plain")
WINDOW = 200
PAGE = "DriftgaugeSustainedDrift"


class Release(Machine):
    """A release with a Kafka Secret, a volume as its store, and one model that is fitted and scheduled."""

    def __init__(self, venv, folder, bootstrap, name):
        topics = {"topic": name, "driftTopic": f"{name}-drift", "deadLetterTopic": f"{name}-dead"}
        model = {"name": MODEL, "window": WINDOW, "fit": True, "schedule": "@weekly"}
        self.manifests = render(
            {
                "kafka": {"bootstrap": bootstrap, "group": name, "existingSecret": "client", **topics},
                "store": {"existingClaim": "baselines"},
                "calibration": {"models": [model | {"calibrateArgs": ["--resamples=2000"]}]},
                "worker": {"autoscaling": {"enabled": True, "prometheusUrl": "http://prometheus:9090"}},
                "prometheusRule": {"enabled": True},
            }
        )
        self.ports = {9464: free_port(), 8050: free_port()}
        local = {f"port={port}": f"port={free}" for port, free in self.ports.items()}
        for mount in self.container("worker")["volumeMounts"]:
            if mount["name"] != "tmp":
                local[mount["mountPath"]] = folder / mount["name"]
                (folder / mount["name"]).mkdir()
        (folder / "kafka" / "client.properties").write_text("client.id=from-the-secret\n")
        super().__init__(venv, folder, local)
        self.store = Store(folder / "store")
        self._topic, self._random = name, np.random.default_rng(0)
        self._producer = confluent_kafka.Producer({"bootstrap.servers": bootstrap})

    def container(self, component):
        return containers(find(self.manifests, "Deployment", component))[0]

    def launch(self, container):
        def expand(text):  # As Kubernetes does.
            return text.replace("$$", "$")

        variables = {variable["name"]: expand(variable["value"]) for variable in container["env"]}
        self.start(container["name"], ["driftgauge", *map(expand, container["args"])], variables)

    def run(self, kind):
        """The log of the container that failed, if any did."""
        for container in containers(find(self.manifests, kind)):
            self.launch(container)
            if self.finish(container["name"]):
                return self.log(container["name"])
        return None

    def probe(self, component, kind):
        container = self.container(component)
        request = container[f"{kind}Probe"]["httpGet"]
        (port,) = (port["containerPort"] for port in container["ports"] if port["name"] == request["port"])
        return get(f"http://127.0.0.1:{self.ports[port]}{request['path']}") is not None

    def publish(self, windows, days_ago=0, shift=0.0):
        labels = self._random.integers(2, size=windows * WINDOW)
        vectors = self._random.normal(size=(len(labels), 12)) + 3 * labels[:, None] + shift
        encoder, now = Encoder(MODEL), round((time.time() - days_ago * 86_400) * 1000)
        for age, (vector, label) in enumerate(zip(vectors.astype(np.float32), labels, strict=True)):
            when = now - (len(labels) - age) * (100 if days_ago else 1)
            self.send(encoder.encode(vector, when, LABELS[label]), when)
        assert self._producer.flush(30) == 0

    def send(self, value, when=0):
        self._producer.produce(self._topic, value, MODEL, timestamp=when)


@pytest.fixture
def release(venv, tmp_path, bootstrap, unique):
    with Release(venv, tmp_path, bootstrap, unique) as release:
        release.publish(15, days_ago=10)
        release.publish(30, days_ago=3)
        yield release


@pytest.mark.parametrize("hold", [5, pytest.param(120, marks=pytest.mark.slow)])
def test_drift_pages_and_resolves_and_the_dashboard_has_data(release, hold):
    release.launch(release.container("worker"))
    release.launch(release.container("monitor"))
    for component in ("worker", "monitor"):
        release.wait(lambda component=component: release.probe(component, "startup"))
    assert not release.probe("worker", "readiness"), "there is no store yet"
    assert release.run("Job") is None
    for component in ("worker", "monitor"):
        release.wait(lambda component=component: release.probe(component, "readiness"))
        assert release.probe(component, "liveness")

    # The page outlasts the drift by two minutes. The quick run shortens that, and changes nothing else.
    spec = find(release.manifests, "PrometheusRule")["spec"]
    page = spec["groups"][0]["rules"][0]
    page["expr"] = page["expr"].replace("[2m]", f"[{hold}s]").replace("- 120", f"- {hold}")
    job = "ml/drift-driftgauge"
    prometheus = release.prometheus(job, f"127.0.0.1:{release.ports[9464]}", yaml.safe_dump(spec))

    def stream_until(condition, shift=0.0):
        def step():
            release.publish(2, shift=shift)
            time.sleep(0.4)
            return condition()

        return release.wait(step, seconds=120 + hold)

    stream_until(lambda: prometheus.query("increase(driftgauge_windows_total[1m]) > 10"))
    assert not prometheus.firing(PAGE)

    release.send(b"not an event")
    (alert,) = stream_until(lambda: prometheus.firing(PAGE), shift=1.0)
    assert alert["labels"]["model"] == MODEL
    assert (
        alert["annotations"]["summary"] == r'The inputs of model "<b>\"news\" {v=\\2}\n$(HOME)" have drifted.'
    )
    assert {series["metric"]["label"] for series in prometheus.query("driftgauge_label_fdd")} == set(LABELS)
    stream_until(lambda: not prometheus.firing(PAGE))

    assert prometheus.firing("DriftgaugeDeadLetters")
    assert not prometheus.broken_rules()
    assert [panel for panel, query in queries(MODEL, job).items() if not prometheus.query(query)] == []
    (trigger,) = find(release.manifests, "ScaledObject")["spec"]["triggers"]
    assert len(prometheus.query(trigger["metadata"]["query"])) == 1
    assert release.stop("worker", seconds=10) == 0
    assert release.stop("monitor", seconds=10) == 0


def test_the_cronjob_renews_thresholds_but_learns_no_drift_and_revives_no_model(release):
    assert release.run("Job") is None
    first = release.store.active(MODEL)
    assert release.run("CronJob") is None
    renewed = release.store.active(MODEL)
    assert renewed > first

    release.publish(10, days_ago=1, shift=1.0)
    assert "not active: the history itself drifts" in release.run("CronJob")
    assert release.store.active(MODEL) == renewed

    release.store.retire(MODEL)
    assert "no active revision" in release.run("CronJob")
    assert release.store.active(MODEL) is None
