import json

import click
import numpy as np
import pytest
from click.testing import CliRunner

from driftgauge.cli import decoding
from driftgauge.formats.wire import Decoder
from driftgauge.streaming import topics
from driftgauge.streaming.registry import Registry
from driftgauge.streaming.settings import Cluster
from tests.support.commands import run
from tests.support.messages import FLOATS, NOW, avro, by_offset, consume, decode, events_on, record
from tests.support.registry import StandIn
from tools.broker import free_port

ROWS = np.random.default_rng(0).standard_normal((600, 768), dtype=np.float32)


@pytest.fixture
def produce(tmp_path, unique):
    file = tmp_path / "events.npz"
    np.savez(file, embeddings=ROWS, labels=np.arange(600) % 3, timestamp=NOW + np.arange(600))
    return lambda bootstrap, *options, **how: run(
        "produce", file, "--model", "m", "--topic", unique, "--bootstrap", bootstrap, *options, **how
    )


def test_a_file_arrives_whole_through_a_small_buffer(produce, bootstrap, unique):
    result = produce(bootstrap, env={"DRIFTGAUGE_KAFKA_QUEUE_BUFFERING_MAX_MESSAGES": "100"})
    assert "Published 600 events" in result.output
    assert events_on(bootstrap, unique) == [
        ("m", str(i % 3), None, NOW + i, r.tolist()) for i, r in enumerate(ROWS)
    ]


def test_spreading_and_a_registry_are_options(produce, bootstrap, unique):
    with StandIn() as server:
        server.credentials = "me:secret"
        assert "credentials" in produce(bootstrap, "--registry", server.url, code=1).output
        options = ["--registry", server.url, "--guid-header", "--spread"]
        produce(bootstrap, *options, env={"DRIFTGAUGE_REGISTRY_AUTH": "me:secret"})
        server.credentials = None
        assert len(events_on(bootstrap, unique, Decoder(registry=Registry(server.url).lookup))) == 600
    assert len({message.partition() for message in consume(bootstrap, unique)}) > 1


def test_a_failed_delivery_fails_the_command(produce, bootstrap, unique):
    topics.ensure_topics(
        topics.connect(Cluster(bootstrap)), topics.Topic(unique, 1, {"max.message.bytes": 1000})
    )
    output = produce(bootstrap, code=1).output
    assert "Published 0 events" in output
    assert "600 events did not reach" in output


def test_an_unreachable_broker_is_named(produce, monkeypatch):
    monkeypatch.setattr(topics, "CONNECT_SECONDS", (1,))
    address = f"127.0.0.1:{free_port()}"
    assert f"Cannot connect to Kafka at {address}" in produce(address, code=1).output


def test_options_describe_a_teams_own_events(tmp_path):
    schema = record(out=record("Out", v=FLOATS, c="int"), at="long", key="string")
    (tmp_path / "own.avsc").write_text(json.dumps(schema), encoding="utf-8-sig")
    message = avro(schema, {"out": {"v": [1], "c": 3}, "at": NOW + 1, "key": "r"})
    seen = {}

    @click.command()
    @decoding.decoder
    def command(decoder):
        seen.update(by_offset(decode([message], decoder)))

    fields = [
        "--embedding-field",
        "out.v",
        "--label-field",
        "out.c",
        "--time-field",
        "at",
        "--id-field",
        "key",
    ]
    CliRunner().invoke(command, ["--event-schema", str(tmp_path / "own.avsc"), "--event-model", "m", *fields])
    assert seen == {0: ("m", "3", "r", NOW + 1, [1])}
