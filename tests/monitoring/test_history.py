import numpy as np
import pytest

from driftgauge.formats.heads import Head
from driftgauge.monitoring import history as limits
from driftgauge.monitoring.history import CHUNK, History, Place
from tests.support.drift_records import START, record

MINUTE = 60_000


def standing(*written, now):
    history = History()
    for minutes, item in written:
        history.add(Head.of(item), Place(0, 0, START + round(minutes * MINUTE)))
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
        history.add(Head.of(record(offset, name)), Place(draw, offset, START))
        places[name, history.models[name].end - 1] = (draw, offset)
        assert len(history.models) <= 5
        assert sum(map(len, history.models.values())) <= 4 * CHUNK
    assert history.models["model-1"].first > 0
    for name, model in history.models.items():
        assert len(model) < 3 * CHUNK
        assert history.place(name, model.first - 1) is history.place(name, model.end) is None
        assert all(history.place(name, n) == places[name, n] for n in range(model.first, model.end))
