"""Whole commands as a user runs them, start-up included, at a usual size and at ten times that."""

import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from benchmarks.harness import OURS, Result, Timing, compare
from benchmarks.stage import save, staged
from benchmarks.workload import Workload

USUAL = 20_000


def measure(bootstrap: str) -> Iterator[Result]:
    with staged(bootstrap, workload := Workload()) as stage:
        rig, model = stage.rig, ("--model", workload.names[0])

        def command(title: str, *arguments: object, repeats: int = 3) -> Result:
            peaks: list[int] = []
            result = compare(title, "run", {OURS: partial(_run, arguments, rig.environment, peaks)}, repeats)
            return Result(f"{title} ({max(peaks) >> 10} MB)", "run", result.timings)

        yield command("--help", "--help", repeats=9)
        save(rig.folder / "small", *workload.draw(2000, 1))
        yield command("score, 2,000 rows", "score", rig.folder / "small.npz", *model, repeats=9)
        sent = 0
        for rows in (USUAL, 10 * USUAL):
            save(path := rig.folder / "rows.npz", *workload.draw(rows, 2))
            rig.send(islice(workload.messages(), rows - sent))
            sent = rows
            yield command(f"score, {rows:,} rows", "score", path, *model)
            yield command(f"score, replay of {rows:,}", "score", rig.url, *model)
            yield command(
                f"calibrate, {rows:,} rows", "calibrate", path, *model, "--revision=active", "--no-activate"
            )
            yield command(f"fit, {rows:,} rows", "fit", path, *model)


def _run(arguments: tuple[object, ...], environment: dict[str, str], peaks: list[int]) -> Timing:
    """Adds the run's peak memory, in KB, to `peaks`."""
    # A child inherits its parent's peak, so a small process stands in between.
    command = [sys.executable, "-S", "-c", _MEASURE, Path(sys.executable).with_name("driftgauge"), *arguments]
    output = subprocess.check_output(list(map(str, command)), env={**os.environ, **environment}, text=True)
    cpu, wall, peak = map(float, output.split())
    peaks.append(int(peak))
    return Timing(cpu, wall)


_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, time.perf_counter() - start, used.ru_maxrss)
"""
