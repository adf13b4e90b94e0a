import json
import re
import signal
import subprocess
import sys
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

import confluent_kafka
import pytest

from driftgauge.errors import DriftgaugeError
from driftgauge.formats.avro import codec
from driftgauge.monitoring import feed
from driftgauge.streaming.settings import Cluster
from driftgauge.streaming.topics import connect, ensure_partitions, partition_count
from tests.support.commands import eventually
from tests.support.drift_records import label, publish, record


def get(url, **request):
    try:
        with urlopen(Request(url, **request), timeout=60) as response:
            return response.status, response.read().decode(), response.headers
    except HTTPError as error:
        return error.code, error.read().decode(), error.headers


def once_it_has(url, **windows):
    def overview():
        answer = json.loads(get(f"{url}api/overview")[1])
        held = {model["name"]: model["end"] for model in answer["models"]}
        return answer["feed"]["state"] == "live" and held == windows and answer

    return eventually(overview)


def delete_records(bootstrap, topic):
    admin = connect(Cluster(bootstrap))
    everything = [confluent_kafka.TopicPartition(topic, p, confluent_kafka.OFFSET_END) for p in range(3)]
    for deletion in admin.delete_records(everything).values():
        deletion.result()


def test_history_survives_a_restart_and_foreign_messages_are_counted(bootstrap, unique, serve, monitors):
    cut_short = codec("drift-record").encode(record(9))[:40]
    publish(bootstrap, unique, [record(0), b"hello", None, cut_short, record(1), record(0, "other")])
    for _ in range(2):
        assert once_it_has(serve(), ranker=2, other=1)["feed"]["foreign"] == 3
        monitors.close()


def test_a_start_reads_a_bounded_tail_of_what_retention_has_left(bootstrap, unique, serve, monkeypatch):
    publish(bootstrap, unique, [record(number) for number in range(30)])
    monkeypatch.setattr(feed, "READ_BACK", 10)
    once_it_has(serve(), ranker=10)
    monkeypatch.undo()
    delete_records(bootstrap, unique)
    publish(bootstrap, unique, [record(30)])
    once_it_has(serve(), ranker=1)


def test_aborted_records_never_show(bootstrap, unique, serve):
    publish(bootstrap, unique, [])
    producer = confluent_kafka.Producer({"bootstrap.servers": bootstrap, "transactional.id": unique})
    producer.init_transactions(30)
    for model, end in (("aborted", producer.abort_transaction), ("committed", producer.commit_transaction)):
        producer.begin_transaction()
        producer.produce(unique, codec("drift-record").encode(record(0, model)), partition=0)
        producer.flush(30)
        end(30)
    once_it_has(serve(), committed=1)


def test_it_follows_new_partitions_and_a_topic_made_anew(bootstrap, unique, serve):
    publish(bootstrap, unique, [record(number) for number in range(5)])
    url, admin = serve(), connect(Cluster(bootstrap))
    once_it_has(url, ranker=5)
    ensure_partitions(admin, unique, 4)
    producer = confluent_kafka.Producer({"bootstrap.servers": bootstrap})
    producer.produce(unique, codec("drift-record").encode(record(0, "late")), partition=3)
    producer.flush(30)
    once_it_has(url, ranker=5, late=1)
    admin.delete_topics([unique])[unique].result()
    eventually(lambda: not partition_count(admin, unique))
    publish(bootstrap, unique, [record(number) for number in range(7)])
    once_it_has(url, ranker=7)


def test_a_clicked_window_comes_whole_until_retention_deletes_it(bootstrap, unique, serve):
    publish(
        bootstrap, unique, [record(n, labels=tuple(label(str(k)) for k in range(1000))) for n in range(3)]
    )
    once_it_has(url := serve(), ranker=3)
    found = json.loads(get(f"{url}api/record?model=ranker&number=1")[1])
    assert (found["window_id"], len(found["labels"])) == ("ranker:events:0:1000", 1000)
    assert "There is no store" in get(f"{url}api/explanation?model=ranker&number=1")[1]
    delete_records(bootstrap, unique)
    assert "Retention has deleted" in get(f"{url}api/record?model=ranker&number=1")[1]


def test_it_is_read_only_and_answers_to_loopback_names_only(serve):
    url = serve()
    port = urlsplit(url).port
    for host, status in {
        f"localhost:{port}": 200,
        "[::1]:80": 200,
        "example.org": 403,
        "127.0.0.1.example": 403,
    }.items():
        assert get(f"{url}api/overview", headers={"Host": host})[0] == status
    assert get(f"{url}api/overview", method="POST")[0] == 405
    assert get(f"{url}api/record?model=ranker&number=x")[0] == 400
    assert get(f"{url}api/record?model=ranker&number=0")[0] == 404
    policy = get(url)[2]["Content-Security-Policy"]
    assert policy.startswith("default-src 'none'")
    assert "unsafe" not in policy


def test_a_taken_port_is_a_clear_error(serve):
    with pytest.raises(DriftgaugeError, match=r"Cannot listen.*--port"):
        serve(port=urlsplit(serve()).port)


def test_the_command_serves_on_loopback_until_it_is_told_to_stop(bootstrap, unique):
    options = ["--bootstrap", bootstrap, "--drift-topic", unique, "--port", "0"]
    command = [sys.executable, "-m", "driftgauge", "monitor", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+/", process.stdout.readline())[0]
            assert get(f"{url}healthz")[:2] == (200, "ok")
        finally:
            process.send_signal(signal.SIGTERM)
    assert process.returncode == 0
    assert not partition_count(connect(Cluster(bootstrap)), unique)
