from driftgauge.events import Batch
from driftgauge.formats.checkpoint import Checkpoint
from driftgauge.formats.files import events_from_arrays
from driftgauge.streaming.worker.task import Task
from driftgauge.windows.backtest import only
from driftgauge.windows.partition import PartitionWindows
from driftgauge.windows.revision import Revision, RevisionId
from tests.support.streams import EPOCH_MS, draw, small_gauge


def test_windows_that_wait_to_be_scored_keep_their_ids_and_order_through_a_reset():
    windows = PartitionWindows("t", 0, only("m", Revision(RevisionId(1), small_gauge())))
    task = Task(windows, Checkpoint("t", {}), None, 0)
    task.closed += windows.add(Batch(0, [("m", events_from_arrays(*draw(250, 0)))]), EPOCH_MS).closed
    assert not task.worth_scoring
    task.reset(0)
    task.score()
    assert [record.window_id for record in task.work.records] == ["m:t:0:0", "m:t:0:100", "m:t:0:200"]
