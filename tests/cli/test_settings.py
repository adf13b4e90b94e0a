"""Kafka settings and logs, as far as they need no broker."""

import json
import logging
import socket

import pytest

from driftgauge.cli.cluster import make_cluster
from driftgauge.cli.logs import LINES_PER_MINUTE, start_logging
from driftgauge.errors import DriftgaugeError
from driftgauge.streaming.settings import Cluster
from driftgauge.streaming.topics import connect

SECRET = "hunter2=#! x"


@pytest.fixture
def from_file(tmp_path):
    def make(text, encoding="utf-8", bootstrap=None):
        (tmp_path / "kafka.properties").write_bytes(text.encode(encoding))
        return make_cluster(bootstrap, tmp_path / "kafka.properties")

    return make


def test_a_file_from_windows_is_read_and_variables_and_options_win(from_file, monkeypatch):
    text = f"# note\r\n\r\nbootstrap.servers = a:1\r\nsasl.username=file\r\nsasl.password={SECRET}\r\nclient.id=x\r\n"
    monkeypatch.setenv("DRIFTGAUGE_KAFKA_SASL_USERNAME", "variable\n")
    monkeypatch.setenv("DRIFTGAUGE_KAFKA_CLIENT_ID", "")
    monkeypatch.setenv("DRIFTGAUGE_KAFKA_LOG_LEVEL", "3")
    monkeypatch.setenv("DRIFTGAUGE_KAFKA_PORT_9092_TCP", "set by Kubernetes")
    cluster = from_file(text, "utf-8-sig")
    assert cluster.properties == {
        "bootstrap.servers": "a:1",
        "sasl.username": "variable",
        "sasl.password": SECRET,
        "client.id": "x",
        "log_level": "3",
    }
    assert cluster.bootstrap == "a:1"
    assert from_file(text, bootstrap="b:2").config()["bootstrap.servers"] == "b:2"
    assert SECRET not in repr(cluster)


@pytest.mark.parametrize(
    ("text", "encoding", "remedy"),
    [
        (f"client.id=x\nsasl.password: {SECRET}", "utf-8", "Line 2 of"),
        (f"sasl.password={SECRET}", "utf-16", "Save it as UTF-8"),
        (f'sasl.jaas.config=Module required \\\n  password="{SECRET}";', "utf-8", "set sasl.username"),
        (f"ssl.truststore.password={SECRET}", "utf-8", "set ssl.ca.location"),
        (f"bootstrap.servers=me:{SECRET}@host:1", "utf-8", "cannot hold credentials"),
        (f"sasl.pasword={SECRET}", "utf-8", 'No such configuration property: "sasl.pasword"'),
        (f"security.protocol=SSL\nssl.key.pem={SECRET}", "utf-8", "ssl.key.pem"),
        ("security.protocol=SSL\nssl.ca.location=/no/such/file", "utf-8", "ssl.ca.location"),
    ],
)
def test_bad_settings_are_refused_before_any_connection_and_quote_no_secret(
    from_file, text, encoding, remedy
):
    with (
        socket.create_server(("127.0.0.1", 0)) as own,
        pytest.raises(DriftgaugeError, match=remedy) as caught,
    ):
        address = None if "bootstrap" in text else f"127.0.0.1:{own.getsockname()[1]}"
        connect(from_file(text, encoding, address))
    assert "hunter2" not in str(caught.value)


def test_users_settings_override_our_defaults_but_not_our_guarantees():
    theirs = {
        "linger.ms": "7",
        "isolation.level": "read_uncommitted",
        "acks": "0",
        "transactional.id": "same",
    }
    cluster = Cluster("a:1", theirs)
    plain = cluster.config({"linger.ms": 1}, {"isolation.level": "read_committed"})
    assert [plain.get(name) for name in theirs] == ["7", "read_committed", "0", None]
    assert "acks" not in cluster.config(required={"transactional.id": "ours"})


def test_a_secret_that_a_server_echoes_stays_out_of_the_log(caplog):
    logger = Cluster("a:1", {"sasl.oauthbearer.client.secret": SECRET}).config()["logger"]
    logger.log(logging.ERROR, "%s [%s] %s", "OIDC", "client", f"invalid client secret {SECRET}")
    assert caplog.messages == ["OIDC [client] invalid client secret [redacted]"]


def test_a_flood_of_one_message_is_counted_and_hides_no_other(capsys, monkeypatch):
    def tell(message, second):
        record = {"name": "driftgauge.x", "levelno": logging.ERROR, "levelname": "ERROR", "created": second}
        logging.root.handle(logging.makeLogRecord({**record, "msg": message, "model": "a\nb"}))

    monkeypatch.setattr(logging.root, "handlers", [])
    start_logging("notset")
    for message, second in [*[("bad", 0)] * 1000, ("other", 59), ("bad", 60)]:
        tell(message, second)
    lines = [json.loads(line) for line in capsys.readouterr().err.splitlines()]
    assert [line["message"] for line in lines] == [*["bad"] * LINES_PER_MINUTE, "other", "bad"]
    assert (lines[-1]["dropped"], lines[-1]["model"]) == (1000 - LINES_PER_MINUTE, "a\nb")
