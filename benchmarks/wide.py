"""The worker on other shapes of traffic, beside the user's loop. The loop always uses count windows."""

import os
from collections.abc import Iterator
from functools import partial

from benchmarks import floor
from benchmarks.harness import OURS, Result, compare, timed
from benchmarks.stage import staged
from benchmarks.workload import Workload

CASES = {
    **{f"d = {size:,}": Workload(dimension=size) for size in (64, 384, 1536, 4608)},
    "no labels": Workload(labels=0),
    **{f"{labels:,} labels": Workload(labels=labels) for labels in (100, 1000)},
    **{f"windows of {size:,}": Workload(window=size) for size in (100, 10_000)},
    "time windows": Workload(window="1s"),
    "200 models": Workload(models=200),
    "registry framing": Workload(framing="registry"),
    "a team's schema": Workload(framing="foreign"),
    "JSON": Workload(framing="json"),
}


def measure(bootstrap: str) -> Iterator[Result]:
    """CASE=TEXT keeps the cases whose name holds that text."""
    for name, workload in CASES.items():
        if os.environ.get("CASE", "") not in name:
            continue
        # Every model closes a window in each round.
        least = workload.models * (workload.window if isinstance(workload.window, int) else 1000)
        events = 20_000 if workload.framing == "json" else min(200_000, 60_000 * 768 // workload.dimension)
        with staged(bootstrap, workload) as stage:
            stage.start_worker()
            stage.ours(max(least, 10_000))
            contenders = {
                OURS: partial(stage.ours, max(least, events)),
                "loop": partial(stage.peer, "loop", max(least, 10_000, 40 * workload.labels), "sklearn"),
            }
            if workload.dimension != Workload.dimension:
                contenders["floor"] = partial(floor.worker, stage.rig, workload, events)
            yield compare(f"Worker, {name}", "event", contenders)
            if workload.models > 1:
                scrape = partial(timed, partial(stage.rig.workers[0].get, "/metrics"))
                yield compare(f"Scrape, {name}", "scrape", {OURS: scrape})
