import numpy as np
import pytest

from driftgauge import score
from driftgauge.events import Batch
from driftgauge.formats.files import events_from_arrays
from driftgauge.formats.packing import pack, unpack
from driftgauge.windows.backtest import backtest, only
from driftgauge.windows.partition import PartitionWindows
from driftgauge.windows.revision import Revision, RevisionId
from driftgauge.windows.state import PART_TYPES, rebuild, take_changes
from tests.support.equality import assert_equal_runs
from tests.support.traffic import Traffic, rate


@pytest.fixture(scope="module")
def thousand():
    traffic = Traffic(dimension=96, labels=1000)
    return traffic, traffic.gauge(100, history=30_000, train=30_000, components=24, resamples=1000)


def test_a_rare_label_is_scored_on_exactly_the_events_that_waited():
    traffic = Traffic(shares=[0.6, 0.37, 0.03])
    gauge = traffic.gauge(100)
    embeddings, labels = traffic(20_000)
    first, scorings = 0, 0
    for record in score(gauge, embeddings, labels):
        (rare,) = (label for label in record.labels if label.label == "2")
        waited = first + np.flatnonzero(labels[first : record.last_offset + 1] == 2)
        assert (rare.status, rare.scored) == (
            ("scored", len(waited)) if len(waited) >= 20 else ("too_few_events", 0)
        )
        if rare.scored:
            alone = score(gauge, embeddings[waited], labels[waited])[0].labels[0]
            assert (rare.fdd, rare.threshold) == pytest.approx((alone.fdd, alone.threshold), rel=1e-5)
            first, scorings = record.last_offset + 1, scorings + 1
    assert scorings > 20


def test_a_thousand_labels_are_each_monitored_in_small_records(thousand):
    traffic, gauge = thousand
    embeddings, labels = traffic(50_000)
    embeddings[labels == 7] += 3 * traffic.spread
    records = score(gauge, embeddings, labels)
    scored = [label for record in records for label in record.labels if label.status == "scored"]
    assert len({label.label for label in scored}) > 980
    assert [label.drift for label in scored if label.label == "7"] in ([True], [True] * 2, [True] * 3)
    assert sum(label.drift for label in scored if label.label != "7") <= 3
    assert np.mean([label.fdd > label.threshold for label in scored]) <= 0.02
    assert rate(records) <= 0.03
    assert max(len(record.labels) for record in records) <= 100


def test_waiting_events_survive_checkpoints_that_stay_well_below_the_input(thousand):
    traffic, gauge = thousand
    stream = traffic(30_000)
    events, baselines = events_from_arrays(*stream), only("model", Revision(RevisionId(0), gauge))
    batches = [Batch(0, [("model", events[start : start + 100])]) for start in range(0, len(events), 100)]
    windows, written, stored, size, records = PartitionWindows("array", 0, baselines), {}, {}, 0, []
    for batch in batches:
        records += windows.score(windows.add(batch, 0).closed)
        state = take_changes(windows)
        for name, part in state["model"].items():
            if written.get(name) is not part:
                stored[name] = pack(part)
                size += len(stored[name]) * (name.kind != "record")
        written = state["model"]
        if batch is batches[250]:
            parts = {name: unpack(stored[name], PART_TYPES[name.kind]) for name in written}
            windows, _ = rebuild("array", 0, baselines, {**state, "model": parts}, lambda *_: gauge)
    assert records == list(backtest("array", batches, baselines, print))
    assert_equal_runs(records, score(gauge, *stream))
    assert size < 0.75 * events.embeddings.nbytes
