import numpy as np
import pytest

from driftgauge.errors import DriftgaugeError
from driftgauge.formats.avro import codec
from driftgauge.monitoring import history as limits
from driftgauge.monitoring.heads import read_head
from driftgauge.monitoring.history import CHUNK, KEPT_LABELS, History, Place
from tests.support.drift_records import START, label, record

MINUTE = 60_000


def standing(*written, now):
    history = History()
    for minutes, item in written:
        history.add(item, Place(0, 0, START + round(minutes * MINUTE)))
    [model] = history.overview(START + now * MINUTE)
    return model["state"], model["stale"]


def test_the_worst_partition_speaks_for_the_model():
    alerting, healthy = record(0, alert=True), record(0, partition=1)
    assert standing((0, alerting), (0, healthy), now=1) == ("alert", False)
    assert standing((0, alerting), (0, healthy), (1, record(1)), now=1) == ("healthy", False)


def test_a_partition_that_the_model_left_stops_speaking():
    later = [(minute, record(minute, partition=1)) for minute in range(10)]
    assert standing((0, record(0, alert=True)), *later, now=10) == ("healthy", False)


def test_staleness_follows_the_models_own_pace():
    hourly = [(60 * hour, record(hour)) for hour in range(3)]
    assert standing(*hourly, now=120 + 200) == ("healthy", False)
    assert standing(*hourly, now=120 + 400) == ("healthy", True)
    assert standing((0, record(0)), (0.1, record(1)), now=3) == ("healthy", True)
    assert standing((0, record(0, end_time=START + 60 * MINUTE)), now=61) == ("healthy", False)


@pytest.mark.parametrize("seed", range(3))
def test_the_newest_windows_stay_findable_within_the_limits(monkeypatch, seed):
    monkeypatch.setattr(limits, "MAX_MODEL_WINDOWS", 2 * CHUNK)
    monkeypatch.setattr(limits, "MAX_WINDOWS", 4 * CHUNK)
    monkeypatch.setattr(limits, "MAX_MODELS", 5)
    history, places = History(), {}
    for offset, draw in enumerate(np.random.default_rng(seed).geometric(0.6, 12 * CHUNK).tolist()):
        name = f"model-{draw}"
        history.add(record(offset, name), Place(draw, offset, START))
        places[name, history.models[name].end - 1] = (draw, offset)
        assert len(history.models) <= 5
        assert sum(map(len, history.models.values())) <= 4 * CHUNK
    assert history.models["model-1"].first > 0
    for name, model in history.models.items():
        assert len(model) < 3 * CHUNK
        assert history.place(name, model.first - 1) is history.place(name, model.end) is None
        assert all(history.place(name, n) == places[name, n] for n in range(model.first, model.end))


@pytest.mark.parametrize("count", [0, 1, KEPT_LABELS, 1000])
def test_a_head_is_the_record_with_its_first_labels(count):
    labels = tuple(label(f"label {number}", 1 / (1 + number)) for number in range(count))
    message = codec("drift-record").encode(record(7, labels=labels, distances={"mahalanobis": 2.0}))
    assert read_head(message) == record(7, labels=labels[:KEPT_LABELS], distances={"mahalanobis": 2.0})


def test_a_damaged_message_is_refused_or_read_but_never_crashes():
    message, rng = codec("drift-record").encode(record(7)), np.random.default_rng(0)
    refused = 0
    for _ in range(2000):
        damaged = bytearray(message)
        at = rng.integers(10, len(message))
        damaged[at : at + rng.integers(1, 12)] = rng.bytes(rng.integers(12))
        try:
            History().add(read_head(bytes(damaged)), Place(0, 0, START))
        except DriftgaugeError:
            refused += 1
    assert refused > 1000
