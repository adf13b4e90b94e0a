"""Every command against TLS, SCRAM and ACLs, each as a user with only what docs/security.md grants."""

import json
import os
import re
import socket
import subprocess
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from urllib.parse import urlencode
from urllib.request import urlopen

import numpy as np
import pytest

from driftgauge import Producer, defaults
from driftgauge.errors import DriftgaugeError, Unavailable
from driftgauge.streaming import topics
from driftgauge.streaming.settings import Cluster
from driftgauge.streaming.worker.prepare import needed_topics, prepare
from driftgauge.windows.record import WindowId
from tests.support.commands import eventually, run
from tests.support.needs import need
from tests.support.secured import PASSWORD, secured_broker
from tests.support.streams import activate, draw, messages, small_gauge
from tools.broker import ROOT, free_port, missing_programs
from tools.rig import Rig

ACLS = re.findall(
    r"^\| (`.*`) \| (\w+) \| `(\S+)` \| (\w+) \|$", (ROOT / "docs" / "security.md").read_text(), re.MULTILINE
)


def documented(command):
    return [tuple(acl) for commands, *acl in ACLS if f"`{command}`" in commands]


def renamed(rig, name):
    settings = rig.settings
    names = {
        defaults.EVENTS_TOPIC: settings.topic,
        defaults.READER_GROUP: defaults.READER_GROUP,
        defaults.DRIFT_TOPIC: settings.drift_topic,
        defaults.DEAD_LETTER_TOPIC: settings.dead_letter_topic,
    }
    return names.get(name) or name.replace(defaults.GROUP, settings.group)


def without(command, missing):
    """What is visible but closed is the harder case: nothing fails until it is used."""
    kind, name, operation = missing
    acls = [acl for acl in documented(command) if acl != missing]
    return acls if operation == "Describe" else [*acls, (kind, name, "Describe")]


def complaint(rig, missing):
    _, name, operation = missing
    return re.compile(f"(lacks|and) {operation} on [a-z ]+ '{renamed(rig, name).rstrip('*')}'")


def one_off(command, secured, rig, file):
    return {
        "doctor": ["doctor"],
        "produce": ["produce", file, "--model", "m"],
        "replay": ["score", f"kafka://{secured.address}/{rig.settings.topic}", "--model", "m", "--json"],
        "explain": ["explain", WindowId("m", rig.settings.topic, 0, 0, 0)],
    }[command]


def variables(properties):
    return {f"DRIFTGAUGE_KAFKA_{name.replace('.', '_').upper()}": value for name, value in properties.items()}


def in_file(properties, folder):
    path = folder / f"{uuid.uuid4().hex}.properties"
    path.write_text("".join(f"{name}={value}\n" for name, value in properties.items()))
    return {"DRIFTGAUGE_KAFKA_CONFIG": str(path)}


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    need(not missing_programs(), "Apache Kafka needs Java and Maven")
    with secured_broker(tmp_path_factory.mktemp("kafka")) as broker:
        yield broker


@pytest.fixture
def rig(secured, tmp_path):
    """The rig itself is the superuser. The commands that it starts go to the secured listener."""
    with Rig(secured.open_address, tmp_path) as rig:
        rig.environment |= {"DRIFTGAUGE_BOOTSTRAP": secured.address, "DRIFTGAUGE_COMMIT_INTERVAL": "200ms"}
        yield rig


@pytest.fixture
def user(secured, rig):
    def add(acls):
        return secured.add_user(uuid.uuid4().hex, [(kind, renamed(rig, name), op) for kind, name, op in acls])

    return add


@pytest.fixture
def prepared(rig):
    """An administrator has made the topics, and there is a baseline."""
    topics.ensure_topics(rig.admin, *needed_topics(rig.admin, rig.settings))
    activate(rig.store, "m", small_gauge())


@pytest.fixture
def file(tmp_path):
    embeddings, labels = draw(250, 0, shift=1)
    np.savez(tmp_path / "events.npz", embeddings=embeddings, labels=labels)
    return tmp_path / "events.npz"


@contextmanager
def monitor(rig, environment):
    """Yields a function that fetches a page. Its output must hold no password."""
    port, log = free_port(), rig.folder / "monitor.log"
    with log.open("w") as output:
        command = [sys.executable, "-m", "driftgauge", "monitor", "--port", str(port)]
        process = subprocess.Popen(command, env={**os.environ, **environment}, stdout=output, stderr=output)

    def get(path, **query):
        with urlopen(f"http://127.0.0.1:{port}{path}?{urlencode(query)}", timeout=60) as response:
            page = response.read().decode()
        assert PASSWORD not in page
        return page

    try:
        eventually(lambda: "The monitor is at" in log.read_text())
        yield get
    finally:
        process.kill()
        process.wait()
    assert PASSWORD not in log.read_text()


def refusal(rig, environment):
    """What a worker says as it ends at its start."""
    worker = rig.start_worker(**environment)
    assert worker.process.wait(60) == 1
    assert "Traceback" not in worker.log
    assert PASSWORD not in worker.log
    return worker.log.partition("Error: ")[2]


def test_the_documented_acls_suffice_and_no_secret_shows(secured, rig, prepared, user, file):
    def environment(command, **extra):
        """No client can log in unless it gets both the file and the variable, and the variable wins."""
        properties = user(documented(command)) | extra
        name, properties["sasl.username"] = properties["sasl.username"], "nobody"
        return rig.environment | in_file(properties, rig.folder) | variables({"sasl.username": name})

    shown = run("produce", file, "--model", "m", env=environment("produce")).output
    rig.send([b"not an event"])
    first = rig.start_worker("--log-level", "debug", **environment("worker", debug="all"))
    rig.catch_up()
    shown += first.get("/metrics")
    assert first.stop() == 0
    assert "SCRAM" in first.log  # The client's debug lines are there.

    rig.send(messages("m", *draw(50, 1, shift=1)))
    second = rig.start_worker(**environment("worker"))  # This one must read the checkpoints.
    rig.catch_up()
    records = rig.records()
    assert [record.count for record in records] == [100, 100, 100]
    assert len(rig.dead_letters()) == 1
    assert not second.logged("waiting")

    scored = run(*one_off("replay", secured, rig, file), env=environment("replay"))
    assert [json.loads(line)["fdd"] for line in scored.stdout.splitlines()] == pytest.approx(
        [record.fdd for record in records], rel=1e-5
    )
    explained = run("explain", records[0].window_id, "--json", env=environment("explain"))
    checked = run("doctor", env=environment("doctor"))
    assert "SASL_SSL" in checked.output
    assert len(re.findall("^ok +permissions", checked.output, re.MULTILINE)) == len(documented("worker"))
    with monitor(rig, environment("monitor")) as get:
        eventually(lambda: '"records":3' in get("/api/overview").replace(" ", ""))
        assert records[0].window_id in get("/api/explanation", model="m", number=0)
    assert PASSWORD not in shown + first.log + second.log + scored.output + explained.output + checked.output


@pytest.mark.parametrize("missing", documented("worker"), ids=" ".join)
def test_the_worker_and_the_doctor_name_a_missing_acl(secured, rig, prepared, user, missing):
    cluster = Cluster(secured.address, user(without("worker", missing)))
    with pytest.raises(DriftgaugeError, match=complaint(rig, missing)):
        prepare(topics.connect(cluster), replace(rig.settings, cluster=cluster))
    report = run("doctor", env=rig.environment | variables(cluster.properties), code=1).output
    assert complaint(rig, missing).search(report)
    assert len(re.findall("^fail +permissions", report, re.MULTILINE)) == 1


def test_a_worker_ends_at_its_start_with_all_the_acls_that_it_lacks(rig, prepared, user):
    visible = {(kind, name, "Describe") for kind, name, _ in documented("worker") if kind == "Topic"}
    message = refusal(rig, variables(user(visible)))
    assert all(complaint(rig, missing).search(message) for missing in documented("worker"))


def test_a_user_without_any_acl_is_told_all_that_it_lacks(rig, prepared, user):
    environment = variables(user([]))
    assert refusal(rig, environment).count("hidden from this user") == 4
    report = run("doctor", env=rig.environment | environment, code=1).output
    assert report.count("lacks") == len(documented("worker"))


@pytest.mark.parametrize("command", ["produce", "replay", "explain"])
def test_other_commands_name_a_missing_acl(secured, rig, prepared, user, file, command):
    arguments = one_off(command, secured, rig, file)
    for missing in documented(command):
        environment = rig.environment | variables(user(without(command, missing)))
        assert complaint(rig, missing).search(run(*arguments, env=environment, code=1).stderr)
    output = run(*arguments, env=rig.environment | variables(user([])), code=1).stderr
    assert re.search(f"lacks Read on the topic '{rig.settings.topic}'|hidden from this user", output)


def test_the_monitor_shows_that_it_may_not_see_its_topic(rig, prepared, user):
    with monitor(rig, rig.environment | variables(user([]))) as get:
        eventually(lambda: "Topic authorization failed" in get("/api/overview"))


def test_the_monitor_shows_that_it_may_see_its_topic_but_not_read_it(secured, rig, prepared):
    name, topic = uuid.uuid4().hex, rig.settings.drift_topic
    acls = [("Topic", topic, "Describe"), ("Group", defaults.READER_GROUP, "Describe")]
    with monitor(rig, rig.environment | variables(secured.add_user(name, acls))) as get:
        eventually(lambda: "Topic authorization failed" in get("/api/overview"))
        secured.add_user(name, [*acls, ("Topic", topic, "Read")])
        eventually(lambda: json.loads(get("/api/overview"))["feed"]["state"] == "live")


def test_topics_are_created_where_allowed_and_spelled_out_where_not(rig, user):
    activate(rig.store, "m", small_gauge())
    environment = variables(user(documented("worker")))
    for text in (refusal(rig, environment), run("doctor", env=rig.environment | environment, code=1).output):
        assert re.findall(r"--create --topic (\S+)", text) == rig.settings.topics[1:]
        assert "cleanup.policy=compact" in text

    creating = [("Topic", name, "Create") for kind, name, _ in documented("worker") if kind == "Topic"]
    worker = rig.start_worker(**variables(user([*documented("worker"), *set(creating)])))
    eventually(lambda: worker.get("/readyz"))


def test_checkpoints_that_may_not_be_grown_are_spelled_out(rig, prepared, user):
    topics.ensure_partitions(rig.admin, rig.settings.topic, 3)
    environment = variables(user(documented("worker")))
    for text in (refusal(rig, environment), run("doctor", env=rig.environment | environment, code=1).output):
        assert f"--alter --topic {rig.settings.checkpoint_topic} --partitions 3" in text


def test_a_wrong_password_is_named_at_once_by_every_command(secured, rig, prepared, user, file):
    wrong = f"{PASSWORD} staple"
    environment = rig.environment | variables(user([]) | {"sasl.password": wrong})
    with monitor(rig, environment) as get:
        assert "Check sasl.mechanism, sasl.username and sasl.password" in refusal(rig, environment)
        for command in ("doctor", "produce", "replay", "explain"):
            output = run(*one_off(command, secured, rig, file), env=environment, code=1).output
            assert "sasl.password" in output
            assert PASSWORD not in output
        eventually(lambda: "Authentication failed" in get("/api/overview"))


def test_each_way_of_not_connecting_gets_its_own_remedy_within_seconds(secured, user):
    good = user([])
    no_ca = {name: value for name, value in good.items() if name != "ssl.ca.location"}
    with socket.socket() as closed, socket.create_server(("127.0.0.1", 0)) as silent:
        closed.bind(("127.0.0.1", 0))
        cases = [
            (secured.address, no_ca, "Set ssl.ca.location"),
            (secured.address, good | {"sasl.mechanism": "PLAIN"}, "Check sasl.mechanism"),
            (secured.address, {}, "security.protocol"),
            (secured.address, good | {"security.protocol": "SSL"}, "security.protocol"),
            (secured.open_address, good, "security.protocol"),
            (f"127.0.0.1:{closed.getsockname()[1]}", good, "that the broker runs"),
            (f"127.0.0.1:{silent.getsockname()[1]}", good, "Check the address"),
        ]

        def fail(case):
            address, properties, remedy = case
            with pytest.raises(
                Unavailable, match=f"Cannot connect to Kafka at {address}: .*{remedy}"
            ) as caught:
                topics.connect(Cluster(address, properties))
            assert PASSWORD not in str(caught.value)

        started = time.monotonic()
        with ThreadPoolExecutor(len(cases)) as pool:
            list(pool.map(fail, cases))
    assert time.monotonic() - started < 20


def test_an_idle_workers_clients_all_hand_on_their_logs(rig, prepared, user):
    """What nobody polls for stays in the client's memory."""
    properties = user(documented("worker")) | {
        "debug": "metadata",
        "topic.metadata.refresh.interval.ms": "200",
    }
    worker = rig.start_worker("--log-level", "debug", **variables(properties))
    eventually(lambda: worker.metric("transactions_total"))
    quiet_from = len(worker.log)
    # The admin client, the transactional producer and the group's consumer.
    eventually(lambda: len(set(re.findall(r"\[driftgauge#(\w+-\d+)\]", worker.log[quiet_from:]))) >= 3, 30)


@pytest.mark.parametrize("when_full", ["drop", "wait"])
def test_a_producer_that_may_not_write_says_so_when_it_is_flushed(secured, rig, user, when_full):
    properties = user([("Topic", defaults.EVENTS_TOPIC, "Describe")])
    producer = Producer("m", secured.address, rig.settings.topic, properties, when_full=when_full)
    producer.send_batch(*draw(10, 0))
    with pytest.raises(DriftgaugeError, match=r"10 events did not reach.*[Aa]uthoriz"):
        producer.flush()
    producer.close()
