import gc
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import numpy as np
import pytest

from driftgauge.errors import DriftgaugeError
from driftgauge.formats.wire import Decoder
from driftgauge.streaming.producer import Counts, Producer
from driftgauge.streaming.registry import Registry
from driftgauge.streaming.settings import Cluster
from driftgauge.streaming.topics import Topic, connect, ensure_topics
from tests.support.commands import eventually
from tests.support.messages import NOW, consume, events_on
from tests.support.registry import StandIn
from tools.broker import free_port

ROWS = np.random.default_rng(0).standard_normal((1000, 768), dtype=np.float32)


@pytest.fixture
def topic(bootstrap, unique):
    ensure_topics(connect(Cluster(bootstrap)), Topic(unique, 4))
    return unique


@pytest.fixture
def nowhere():
    return f"127.0.0.1:{free_port()}"


def python(code, *arguments):
    head = "import os, sys\nfrom driftgauge.streaming.producer import Producer\np = Producer('m', *sys.argv[1:])\n"
    command = [sys.executable, "-c", head + code, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, check=True)


def test_vectors_and_batches_arrive_in_order_on_one_partition(bootstrap, topic):
    started = time.time() * 1000 - 1
    with Producer("m", bootstrap, topic) as producer:
        assert producer.send([1, 2])
        assert producer.send(np.float16([[3, 4]]), np.int64(1), 7, datetime.fromtimestamp(NOW / 1000, UTC))
        assert producer.send((5, 6), np.array([2.0]), "r", NOW / 1000)
        strided = np.float64([[7, 9], [8, 10]]).T
        assert (
            producer.send_batch(
                strided, np.array([1.0, np.nan]), ["a", None], np.array([5, 6], "datetime64[s]")
            )
            == 2
        )
        assert producer.send_batch([]) == 0
    first, *others = events_on(bootstrap, topic)
    assert first[:3] == ("m", None, None)
    assert first[3] >= started
    assert others == [
        ("m", "1", "7", NOW, [3, 4]),
        ("m", "2", "r", NOW, [5, 6]),
        ("m", "1", "a", 5000, [7, 8]),
        ("m", None, None, 6000, [9, 10]),
    ]
    messages = consume(bootstrap, topic)
    assert len({(message.key(), message.partition()) for message in messages}) == 1
    assert all(message.key() == b"m" and message.timestamp()[1] >= started for message in messages)
    assert producer.counts == Counts(accepted=5)


def test_a_hot_model_spreads_evenly_under_its_own_key(bootstrap, topic):
    with Producer("m", bootstrap, topic, spread=True) as producer:
        producer.send([1, 1])
        producer.flush()  # Until now the client knows only some partitions' leaders.
        producer.send_batch(np.ones((4000, 2)))
    shares = Counter((message.key(), message.partition()) for message in consume(bootstrap, topic))
    assert set(shares) == {(b"m", partition) for partition in range(4)}
    assert min(shares.values()) > 800


@pytest.mark.parametrize("name", ["bootstrap.servers", "metadata.broker.list"])
def test_the_address_may_come_from_the_properties(bootstrap, topic, name):
    with Producer("m", topic=topic, properties={name: bootstrap}) as producer:
        producer.send([1, 2])
    assert len(consume(bootstrap, topic)) == 1


def test_sampling_publishes_its_share(bootstrap, topic):
    with Producer("m", topic=topic, properties={"bootstrap.servers": bootstrap}, sample=0.25) as producer:
        taken = producer.send_batch(np.ones((2000, 2))) + sum(producer.send([1, 1]) for _ in range(2000))
    assert 820 < taken < 1180
    assert producer.counts == Counts(accepted=taken, sampled_out=4000 - taken)
    assert len(consume(bootstrap, topic)) == taken


def test_threads_share_a_producer(bootstrap, topic):
    with Producer("m", bootstrap, topic) as producer, ThreadPoolExecutor(8) as threads:
        assert all(threads.map(lambda number: producer.send([number], id=number), range(4000)))
    assert producer.counts == Counts(accepted=4000)
    assert sorted((int(e[2]), e[4]) for e in events_on(bootstrap, topic)) == [(n, [n]) for n in range(4000)]


def test_waiting_loses_nothing_through_a_small_buffer(bootstrap, topic):
    with Producer("m", bootstrap, topic, buffer_mb=1, when_full="wait") as producer:
        assert producer.send_batch(ROWS) == 1000
    assert np.array_equal([event[4] for event in events_on(bootstrap, topic)], ROWS)


def test_without_a_broker_sending_goes_on_and_every_loss_is_told(nowhere, caplog):
    producer = Producer("m", nowhere, buffer_mb=1)
    taken = producer.send_batch(ROWS)
    assert not any(producer.send(row) for row in ROWS)
    assert 300 < taken < 350
    assert caplog.text.count("the buffer is full") == 1
    with pytest.raises(DriftgaugeError, match=f"{2000 - taken:,} events .* buffer is full"):
        producer.flush(0)
    with pytest.raises(DriftgaugeError, match="still wait"):
        producer.flush(0)
    with pytest.raises(DriftgaugeError, match=f"{taken} events .* check the broker"):
        producer.close(0)
    assert producer.counts == Counts(accepted=taken, dropped=2000 - taken, failed=taken)


def test_a_refusal_by_the_broker_is_told_without_a_flush(bootstrap, unique, caplog):
    ensure_topics(connect(Cluster(bootstrap)), Topic(unique, 1, {"max.message.bytes": 1000}))
    producer = Producer("m", bootstrap, unique)
    assert producer.send(ROWS[0])
    eventually(lambda: "too large" in caplog.text)
    assert producer.counts.failed == 1
    with pytest.raises(DriftgaugeError, match="too large"):
        producer.close()


@pytest.mark.parametrize(
    ("send", "words"),
    [
        (lambda p: p.send(ROWS[:2]), "send_batch"),
        (lambda p: p.send(None), "one vector"),
        (lambda p: p.send([]), "empty"),
        (lambda p: p.send(["a"]), "float"),
        (lambda p: p.send(np.ones(20_000)), "limit"),
        (lambda p: p.send([1], label=np.ones(3)), "single value"),
        (lambda p: p.send([1], label="\ud800"), "UTF-8"),
        (lambda p: p.send([1], time="noon"), "ISO 8601"),
        (lambda p: p.send([1], time=np.datetime64("NaT", "s")), "ISO 8601"),
        (lambda p: p.send_batch([1.0]), "one vector per row"),
        (lambda p: p.send_batch([[1]], labels=[1, 2]), "one value for each"),
        (lambda p: p.send_batch([[1]], labels=["x" * 201]), "limit"),
    ],
)
def test_bad_input_is_counted_and_told_but_does_not_raise(nowhere, send, words):
    producer = Producer("m", nowhere)
    assert not send(producer)
    assert producer.counts == Counts(invalid=1)
    with pytest.raises(DriftgaugeError, match=words):
        producer.close()


@pytest.mark.parametrize(
    "settings",
    [
        {"model": ""},
        {"sample": 0},
        {"when_full": "x"},
        {"guid_header": True},
        {"properties": {"no.such": "1"}},
    ],
)
def test_bad_settings_are_refused_at_the_start(nowhere, settings):
    with pytest.raises(DriftgaugeError):
        Producer(**{"model": "m", "bootstrap": nowhere} | settings)


def test_a_closed_producer_counts_drops(nowhere):
    with Producer("m", nowhere) as producer:
        pass
    assert not producer.send([1])
    assert producer.counts == Counts(dropped=1)


def test_a_forgotten_producer_delivers_and_ends_its_thread(bootstrap, topic):
    before = set(threading.enumerate())
    Producer("m", bootstrap, topic).send([1])
    gc.collect()
    eventually(lambda: set(threading.enumerate()) <= before)
    assert len(consume(bootstrap, topic)) == 1


def test_forked_children_publish_their_own_events_once(bootstrap, topic):
    code = """
p.send([0])
for child in (1, 2, 3):
    if os.fork() == 0:
        if child < 3:
            p.send([child])
        sys.exit()
    assert os.wait()[1] == 0
p.send([4])
"""
    python(code, bootstrap, topic)
    assert sorted(event[4] for event in events_on(bootstrap, topic)) == [[0], [1], [2], [4]]


def test_events_left_at_exit_are_told(nowhere):
    code = "from driftgauge.streaming import outbox\noutbox.EXIT_SECONDS = 0\np.send([1])"
    assert "did not reach" in python(code, nowhere).stderr


def test_a_server_starts_while_the_registry_is_down(bootstrap, topic):
    with StandIn() as server:
        server.outage = 503
        producer = Producer("m", bootstrap, topic, registry=Registry(server.url))
        assert not producer.send([1])
        server.outage = None
        eventually(lambda: producer.send([2]))
        with pytest.raises(DriftgaugeError, match="HTTP 503"):
            producer.close()
        events = events_on(bootstrap, topic, Decoder(registry=Registry(server.url).lookup))
    assert [event[4] for event in events] == [[2]]
