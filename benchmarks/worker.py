"""The worker with its defaults, beside what a user would build, and beside the floor."""

from collections.abc import Iterator
from functools import partial

from benchmarks import floor
from benchmarks.harness import OURS, Result, compare
from benchmarks.stage import staged
from benchmarks.workload import Workload

EVENTS = 300_000
PEER_EVENTS = 20_000


def measure(bootstrap: str) -> Iterator[Result]:
    with staged(bootstrap, Workload()) as stage, staged(bootstrap, Workload(method="paper")) as plain:
        for one in (stage, plain):
            one.start_worker()
            one.ours(20_000)
        contenders = {
            OURS: partial(stage.ours, EVENTS),
            "driftgauge, FDD only": partial(plain.ours, EVENTS),
            "floor": partial(floor.worker, stage.rig, stage.workload, EVENTS),
            "loop, authors' code": partial(stage.peer, "loop", PEER_EVENTS),
            "loop, scikit-learn and sqrtm": partial(stage.peer, "loop", PEER_EVENTS, "sklearn"),
            "Faust, authors' code": partial(stage.peer, "faust_app", PEER_EVENTS),
            "Quix Streams, authors' code": partial(stage.peer, "quix_app", PEER_EVENTS),
        }
        yield compare("Worker", "event", contenders, repeats=9)
