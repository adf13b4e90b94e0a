from collections import Counter, defaultdict
from itertools import pairwise
from time import time_ns

import numpy as np
import pytest

import driftgauge
from driftgauge.events import Batch, Events, label_column
from driftgauge.formats.checkpoint import Checkpoint
from driftgauge.limits import MAX_OPEN_WINDOWS, MAX_UNKNOWN_LABELS
from driftgauge.windows.backtest import backtest, only
from driftgauge.windows.partition import PartitionWindows
from driftgauge.windows.record import WindowId
from driftgauge.windows.revision import Revision, RevisionId
from driftgauge.windows.state import rebuild, take_changes
from tests.support.equality import assert_equal_runs
from tests.support.streams import EPOCH_MS, draw, small_gauge

NOW = EPOCH_MS + 10**9
YEAR_MS = 365 * 86_400_000


def revision_of(model, number):
    """Each model changes its kind or size of window with its second revision, and one its method."""
    first, second = {"count": (100, 70), "time": ("2s", "3s"), "mixed": ("2s", 100)}[model]
    method = {"method": "paper"} if (model, number) == ("mixed", 2) else {}
    gauge = small_gauge(first if number == 1 else second, "500ms", seed=number, **method)
    return Revision(RevisionId(number), gauge)


def never_swapped(model, _offset):
    return revision_of(model, 1) if model != "stranger" else None


def unruly_log(seed, count=6000):
    """Interleaved models with a drift, gaps in offsets, disorder, stragglers, NaN and unknown labels."""
    rng = np.random.default_rng(seed)
    embeddings, labels = draw(count, seed)
    embeddings[count // 2 : 3 * count // 4] += 0.5
    embeddings[rng.random(count) < 0.003, 0] = np.nan
    labels = np.where(rng.random(count) < 0.01, rng.integers(3, 9, count), labels)
    times = EPOCH_MS + 10 * np.arange(count) + rng.integers(-300, 300, count)
    times += rng.choice([0, -5_000, 20_000, 5 * YEAR_MS], count, p=[0.97, 0.025, 0.003, 0.002])
    models = rng.choice(["count", "time", "mixed", "stranger"], count)
    return models, Events(embeddings, label_column(labels), np.cumsum(rng.integers(1, 3, count)), times)


def batches(log, cuts):
    models, events = log
    for start, stop in pairwise([0, *sorted(cuts), len(events)]):
        names, part = models[start:stop], events[start:stop]
        yield Batch(0, [(str(name), part[names == name]) for name in np.unique(names)])


def run(log, cuts=(), baselines=never_swapped, restore_after=lambda: False):
    """Checkpoint after every batch, as a compacted topic would keep it, and sometimes restore from that."""
    windows, checkpoint, topic = PartitionWindows("t", 0, baselines), Checkpoint("t", {}), {}
    records, rejects = [], []
    for batch in batches(log, cuts):
        outcome = windows.add(batch, NOW)
        records += windows.score(outcome.closed)
        rejects += outcome.rejects
        topic.update(checkpoint.update(take_changes(windows)))
        if restore_after():
            checkpoint = Checkpoint("t", {key: (value, 0.0) for key, value in topic.items() if value})
            windows, lost = rebuild(
                "t", 0, baselines, checkpoint.state, lambda m, r: revision_of(m, r.number).gauge
            )
            assert not lost
    records += windows.score(windows.close_early("end"))
    return records, sorted(rejects, key=lambda reject: reject.offset)


@pytest.mark.parametrize("seed", range(4))
def test_windows_depend_neither_on_batching_nor_on_restores(seed):
    rng, log = np.random.default_rng(seed), unruly_log(seed)
    swap = rng.integers(1000, 8000)

    def swapped(model, offset):
        return revision_of(model, 1 + (offset >= swap)) if model != "stranger" else None

    # A worker takes up a revision between two batches.
    between = {int(np.searchsorted(log[1].offsets, swap))}
    whole, whole_rejects = run(log, between, swapped)
    cuts = between | set(rng.integers(1, 6000, 40 * 2**seed).tolist())
    pieces, piece_rejects = run(log, cuts, swapped, restore_after=lambda: rng.random() < 0.3)
    assert_equal_runs(pieces, whole)
    assert piece_rejects == whole_rejects
    assert {record.revision for record in whole} == {1, 2}
    assert any(record.alert for record in whole)
    assert any(record.late for record in whole)


@pytest.mark.parametrize("seed", range(3))
def test_closed_windows_may_wait_for_later_batches_before_they_are_scored(seed):
    log, cuts = unruly_log(seed), range(200, 6000, 200)
    windows = PartitionWindows("t", 0, never_swapped)
    closed = [one for batch in batches(log, cuts) for one in windows.add(batch, NOW).closed]
    assert_equal_runs(windows.score([*closed, *windows.close_early("end")]), run(log, cuts)[0])


@pytest.mark.parametrize("seed", range(3))
def test_windows_hold_the_events_that_a_plain_loop_gives_them(seed):
    models, events = log = unruly_log(seed)
    clock, previous = -np.inf, -np.inf
    slots, counted = defaultdict(list), []
    for model, vector, offset, time in zip(
        models, events.embeddings, events.offsets, events.times, strict=True
    ):
        if time < NOW:
            clock, previous = max(clock, min(previous, time)), time
        start = time // 2000 * 2000
        if model == "count" and np.isfinite(vector).all():
            counted.append(offset)
        elif model == "time" and np.isfinite(vector).all() and time < NOW and start + 2500 > clock:
            slots[start].append(offset)

    records, _ = run(log, range(500, 6000, 500))
    found = {
        m: {(r.first_offset, r.last_offset, r.count) for r in records if r.model == m}
        for m in ("count", "time")
    }
    chunks = [counted[start : start + 100] for start in range(0, len(counted), 100)]
    assert found["count"] == {(chunk[0], chunk[-1], len(chunk)) for chunk in chunks}
    assert found["time"] == {(slot[0], slot[-1], len(slot)) for slot in slots.values()}


@pytest.mark.parametrize("window", [70, 1000, 9000, "7s"])
def test_long_arrays_are_scored_as_one_batch_would_be(window):
    gauge, (embeddings, labels) = small_gauge(window, dimension=400), draw(10_000, 3, 400)
    embeddings[1234, 5], times = np.nan, EPOCH_MS + 10 * np.arange(10_000)
    with pytest.warns(UserWarning, match="Left out 1 rows"):
        records = driftgauge.score(gauge, embeddings, labels, times=times)
    batch = Batch(0, [("model", Events(embeddings, label_column(labels), np.arange(10_000), times))])
    whole = backtest("array", [batch], only("model", Revision(RevisionId(0), gauge)), lambda rejects: None)
    assert_equal_runs(records, list(whole))
    assert sum(record.count for record in records) == 9_999


def timed(times):
    return driftgauge.score(
        small_gauge("1s", "200ms"), *draw(len(times), 0), times=EPOCH_MS + np.array(times)
    )


def test_an_event_within_the_grace_period_counts_and_a_later_one_is_late():
    records = timed([*range(0, 1150, 10), 500, *range(1150, 1300, 10), 600, 700, *range(1300, 2500, 10)])
    assert [(r.count, r.late, r.closed_by) for r in records] == [
        (101, 0, "time"),
        (100, 2, "time"),
        (50, 0, "end"),
    ]
    assert [r.start_time - EPOCH_MS for r in records] == [0, 1000, 2000]


def test_one_event_dated_ahead_neither_closes_nor_starves_the_others():
    records = timed([*range(0, 500, 10), YEAR_MS, *range(500, 3000, 10)])
    assert [(r.count, r.late) for r in records] == [(100, 0), (100, 0), (100, 0), (1, 0)]
    assert (records[-1].status, records[-1].fdd) == ("too_few_events", None)


def test_a_run_of_events_from_the_future_is_refused_and_leaves_the_clock_alone():
    with pytest.warns(UserWarning, match="Left out 50 rows.*future"):
        records = timed([*range(0, 500, 10), *[30 * YEAR_MS] * 50, *range(500, 2000, 10)])
    assert [(r.count, r.late) for r in records] == [(100, 0), (100, 0)]


def test_a_producer_with_a_fast_clock_does_not_make_the_others_late():
    now = time_ns() // 10**9 * 1000 - EPOCH_MS
    ahead = range(now + 1_800_000, now + 1_800_050)
    with pytest.warns(UserWarning, match="Left out 50 rows.*future"):
        records = timed([*range(now, now + 500, 10), *ahead, *range(now + 500, now + 2000, 10)])
    assert [(r.count, r.late) for r in records] == [(100, 0), (100, 0)]


def test_open_windows_are_bounded():
    times = np.zeros(2 * (MAX_OPEN_WINDOWS + 5), int)
    times[1::2] = 1000 * np.arange(1, MAX_OPEN_WINDOWS + 6)
    with pytest.warns(UserWarning, match="Left out 6 rows.*windows open"):
        assert len(timed(times)) == MAX_OPEN_WINDOWS


def test_scoring_arrays_warns_once_for_each_reason_at_the_callers_line():
    embeddings, labels = draw(600, 0)
    embeddings[[3, 500]] = np.nan
    times = np.where(np.arange(600) < 590, EPOCH_MS, time_ns() // 10**6 + YEAR_MS)
    with pytest.warns(UserWarning, match="Left out") as caught:
        driftgauge.score(small_gauge("2s", "500ms"), embeddings, labels, times=times)
    assert [str(one.message).split(", first")[0] for one in caught] == ["Left out 2 rows", "Left out 10 rows"]
    assert {one.filename for one in caught} == {__file__}


def test_time_windows_need_times():
    with pytest.raises(driftgauge.DriftgaugeError, match="no times"):
        driftgauge.score(small_gauge("1s", "200ms"), *draw(50, 0))


def test_unknown_labels_are_named_up_to_a_limit_and_all_count():
    embeddings, _ = draw(1000, 0)
    (record,) = driftgauge.score(
        small_gauge(1000, rows=6000), embeddings, [f"new-{n % 500}" for n in range(1000)]
    )
    unknown = [entry for entry in record.labels if entry.status == "unknown_label"]
    assert record.count == 1000
    assert Counter((entry.count, entry.fdd) for entry in unknown) == {(2, None): MAX_UNKNOWN_LABELS}


def test_a_window_whose_revision_is_gone_is_reported():
    windows = PartitionWindows("t", 0, never_swapped)
    windows.add(Batch(0, [("count", unruly_log(0)[1][:30])]), NOW)
    restored, (lost,) = rebuild("t", 0, never_swapped, take_changes(windows), lambda *_: None)
    assert (lost.reason, lost.model) == ("baseline_lost", "count")
    assert restored.models["count"].open == []


@pytest.mark.parametrize("model", ["plain", "a:b/c%20 猫\n"])
@pytest.mark.parametrize("resets", [0, 2])
def test_a_window_id_reads_back(model, resets):
    window = WindowId(model, "my:file.csv", 3, 17, resets)
    assert WindowId.parse(str(window)) == window
