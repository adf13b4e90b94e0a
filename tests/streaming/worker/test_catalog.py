"""A worker against a store that is damaged or too full, and against a storm of bad records."""

import signal
import time

from confluent_kafka import Producer
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource

from driftgauge.cli.logs import LINES_PER_MINUTE
from tests.support.commands import eventually
from tests.support.streams import activate, draw, messages, small_gauge

DAMAGE = {
    "corrupt": lambda data, manifest, pointer: data.write_bytes(data.read_bytes()[:-8] + b"flipped!"),
    "half-written": lambda data, manifest, pointer: data.write_bytes(data.read_bytes()[:500]),
    "no-data": lambda data, manifest, pointer: data.unlink(),
    "half-manifest": lambda data, manifest, pointer: manifest.write_text('{"format": 1, "mod'),
    "no-manifest": lambda data, manifest, pointer: manifest.unlink(),
}


def files_of(rig, model):
    """Of its second revision."""
    store = rig.folder / "store"
    [folder], [pointer] = store.glob(f"models/{model}-*"), store.glob(f"active/{model}-*")
    return folder / "data" / rig.store.info(model, 2).baseline, folder / "revisions" / "2.json", pointer


def scored(rig, models):
    """Send each model one window, and give the revisions that scored them."""
    start = rig.replay().stretches[0].stop
    rig.send(message for model in models for message in messages(model, *draw(100, 0)))
    rig.catch_up()
    return {r.model: r.revision for r in rig.records() if r.last_offset >= start}


def started(rig, **options):
    worker = rig.start_worker(**options)
    eventually(lambda: worker.get("/readyz"))
    return worker


def unreadable(worker):
    return {sample.labels["model"] for sample in worker.series("baseline_unreadable")}


def test_a_damaged_revision_leaves_the_last_good_one_in_service_even_after_a_restart(rig):
    for model in DAMAGE:
        activate(rig.store, model, small_gauge())
    worker = started(rig)
    assert scored(rig, DAMAGE) == dict.fromkeys(DAMAGE, 1)
    worker.process.send_signal(signal.SIGSTOP)  # So that it never sees the new revisions whole.
    for model, damage in DAMAGE.items():
        activate(rig.store, model, small_gauge(seed=1))
        damage(*files_of(rig, model))
    worker.process.send_signal(signal.SIGCONT)
    eventually(lambda: unreadable(worker) == DAMAGE.keys())
    assert scored(rig, DAMAGE) == dict.fromkeys(DAMAGE, 1)
    assert {line["model"] for line in worker.logged("the active revision is unreadable")} == DAMAGE.keys()

    worker.stop()
    worker = started(rig)
    assert scored(rig, DAMAGE) == dict.fromkeys(DAMAGE, 1)
    assert unreadable(worker) == DAMAGE.keys()
    for model in DAMAGE:
        rig.store.roll_back(model)
    eventually(lambda: not unreadable(worker))
    assert not rig.dead_letters()


def test_a_lost_pointer_is_no_retirement_and_events_wait_for_a_model_with_nothing_readable(rig):
    for model in ("lost", "lost", "ruined", "ruined"):
        activate(rig.store, model, small_gauge())
    files_of(rig, "lost")[2].unlink()
    files_of(rig, "ruined")[0].unlink()  # Both revisions share it.
    worker = started(rig)
    assert scored(rig, ["lost"]) == {"lost": 2}
    rig.send(messages("ruined", *draw(100, 0)))
    assert "no readable revision" in eventually(lambda: worker.logged("waiting"))[0]["error"]
    assert unreadable(worker) == {"lost", "ruined"}
    activate(rig.store, "ruined", small_gauge(seed=1))
    rig.catch_up()
    assert {record.model: record.revision for record in rig.records()} == {"lost": 2, "ruined": 3}


def test_scoring_goes_on_without_the_store_even_after_a_failed_transaction(rig):
    activate(rig.store, "m", small_gauge())
    worker = started(rig)
    assert scored(rig, "m") == {"m": 1}
    (rig.folder / "store").rename(rig.folder / "away")
    eventually(lambda: worker.series("store_up")[0].value == 0)
    limit_records_to(rig, 100)
    rig.send(messages("m", *draw(100, 0)))
    eventually(lambda: worker.logged("transaction failed; restoring"))
    limit_records_to(rig, 1_000_000)
    rig.catch_up()
    assert [record.first_offset for record in rig.records()] == [0, 100]
    (rig.folder / "away").rename(rig.folder / "store")
    eventually(lambda: worker.metric("store_up"))


def limit_records_to(rig, size):
    def applied():
        return rig.admin.describe_configs([topic])[topic].result()[entry.name].value == entry.value

    entry = ConfigEntry("max.message.bytes", str(size), incremental_operation=AlterConfigOpType.SET)
    topic = ConfigResource("topic", rig.settings.drift_topic, incremental_configs=[entry])
    rig.admin.incremental_alter_configs([topic])[topic].result()
    eventually(applied)


def test_models_past_the_limit_become_dead_letters_and_hold_up_nothing(rig):
    for model in "abc":
        activate(rig.store, model, small_gauge())
    worker = started(rig, module="tests.support.small_worker", MAX_MODELS="2")
    assert scored(rig, "ab") == {"a": 1, "b": 1}
    assert scored(rig, ["c", "unknown", "a"]) == {"a": 1}
    letters = rig.dead_letters()
    assert [(letter.model, letter.reason) for letter in letters] == [("c", "limit")] * 100
    assert "at most 2 models" in letters[0].detail
    assert worker.metric("dead_letters_total", reason="limit") == 100
    assert not worker.logged("waiting")

    rig.store.retire("b")
    eventually(lambda: not worker.series("fdd", model="b"))
    assert scored(rig, "c") == {"c": 1}

    # A worker that takes over more models than it has room for still loses none of their open windows.
    rig.send(message for model in "ac" for message in messages(model, *draw(50, 0)))
    rig.catch_up()
    worker.stop()
    started(rig, module="tests.support.small_worker", MAX_MODELS="1")
    assert scored(rig, "ac") == {"a": 1, "c": 1}
    assert len(rig.dead_letters()) == 100


def test_a_storm_of_bad_records_does_not_flood_the_log(rig):
    activate(rig.store, "m", small_gauge())
    worker = rig.start_worker("--commit-interval", "10ms")
    producer = Producer(rig.cluster.config())
    sent, began = 0, time.time()
    # Each transaction has one line to tell, so the storm lasts for more of them than two minutes may log.
    while worker.metric("transactions_total") < 4 * LINES_PER_MINUTE:
        for _ in range(20):
            for _ in range(10):
                producer.produce(rig.settings.topic, b"bad %d" % sent)
                sent += 1
            producer.flush()
    rig.catch_up()
    assert worker.metric("dead_letters_total") == sent
    minutes = time.time() // 60 - began // 60 + 1
    lines = worker.logged("dead letters")
    assert LINES_PER_MINUTE <= len(lines) <= minutes * LINES_PER_MINUTE
    assert len(worker.log.splitlines()) < len(lines) + 10
    assert lines[0].items() >= {"partition": 0, "offset": 0, "reason": "undecodable"}.items()
