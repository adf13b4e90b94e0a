"""One hot model on two partitions, with one worker and with two. Compare the wall times."""

from collections.abc import Iterator
from functools import partial

from benchmarks.harness import OURS, Result, compare
from benchmarks.stage import staged
from benchmarks.workload import Workload

EVENTS = 400_000


def measure(bootstrap: str) -> Iterator[Result]:
    with staged(bootstrap, Workload(), partitions=2) as stage:
        for title in ("One worker", "Two workers"):
            stage.start_worker("--commit-interval", "100ms")  # Wall time is only seen at a commit.
            stage.ours(10_000)
            yield compare(f"{title}, two partitions", "event", {OURS: partial(stage.ours, EVENTS)})
