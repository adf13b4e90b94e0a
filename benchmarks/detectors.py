"""The detectors against their peers, and at scale. Prints Markdown.

    python -m benchmarks.detectors [peers] [scale]

The first run installs the peers into .cache/peers-detectors. Times are CPU times, on one thread.
"""

import json
import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
from functools import cache, partial
from typing import Any

import numpy as np
from scipy.stats import gaussian_kde

from benchmarks.harness import timed
from benchmarks.peering import PEERS, environment
from driftgauge.detectors import DETECTORS
from driftgauge.detectors.density import KernelDensity
from driftgauge.evaluation.studies import timing

PEER_NAMES = ("Alibi Detect", "Frouros")
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


def peers() -> None:
    sizes = timing.PAPER_SIZES
    rng = np.random.default_rng(0)
    reference = rng.standard_normal((sizes["reference"], sizes["dimension"]), np.float32)
    window = rng.standard_normal((sizes["window"], sizes["dimension"]), np.float32) + np.float32(0.05)
    ours = {name: DETECTORS[name](reference, 0) for name in ("mmd", "lsdd", "ks", "cvm")}
    theirs = run_peers("timings", ours["mmd"], reference=reference, window=window)

    header("Detector", "driftgauge", *PEER_NAMES, "Times the faster peer", "Statistics differ by")
    for name, detector in ours.items():
        seconds = timing.median_seconds(partial(detector.test, window), 9)
        results = {result["peer"]: result for result in theirs if result["detector"] == name}
        statistic = detector.test(window).statistic
        differences = [f"{abs(result['statistic'] / statistic - 1):.0e}" for result in results.values()]
        row(
            f"`{name}`",
            milliseconds(seconds),
            *(milliseconds(results[peer]["seconds"]) if peer in results else "–" for peer in PEER_NAMES),
            f"{min(result['seconds'] for result in results.values()) / seconds:.0f}",
            "see below" if name == "lsdd" else ", ".join(differences),
        )
    lsdd_agreement()


def lsdd_agreement() -> None:
    """Each library draws its own centres. Only in few dimensions do any 200 span much the same functions."""
    reference, *windows = np.split(
        np.random.default_rng(0).standard_normal((20_000, 5), np.float32), range(5_000, 20_000, 500)
    )
    lsdd = DETECTORS["lsdd"](reference, 0)
    ours = np.array([lsdd.statistic(window) for window in windows])
    theirs = run_peers("lsdd_statistics", lsdd, reference=reference, windows=windows)
    print(
        f"\nLSDD on {len(windows)} clean windows at d = 5: Alibi Detect's statistic is {np.median(theirs / ours):.2f} "
        f"of ours at the median, with a correlation of {np.corrcoef(theirs, ours)[0, 1]:.2f}."
    )


def run_peers(job: str, detector: Any, **arrays: Any) -> Any:
    """The peers get the detector's bandwidth."""
    with tempfile.NamedTemporaryFile(suffix=".npz") as file:
        np.savez(file.name, sigma=np.float32([detector.kernel.bandwidth]), **arrays)
        command = [environment("detectors"), "-P", PEERS / "detectors.py", job, file.name]
        return json.loads(subprocess.check_output(command, text=True).splitlines()[-1])


def scale() -> None:
    header("Job", "Result")
    with multiprocessing.get_context("spawn").Pool(1) as fresh:
        row("MMD, 20,000 against 20,000 rows, d = 768, 100 permutations", fresh.apply(large_mmd))

    reference, batch = np.split(np.random.default_rng(0).standard_normal((197_000, 4)), [180_000])
    fit = cache(lambda: DETECTORS["scd-bidirectional"](reference, 0))
    row("SCD, fit on 180,000 rows, d = 4", f"{timed(fit).cpu:.0f} s")
    row("SCD, a batch of 17,000, both directions", f"{timed(lambda: fit().test(batch)).cpu:.0f} s")
    half, sample = reference[:90_000], batch[:300]
    errors = KernelDensity(half).log_density(sample) - gaussian_kde(half.T).logpdf(sample.T)
    row("SCD, largest error of a log density against scipy's, 300 rows", f"{np.ptp(errors):.0e}")


def large_mmd() -> str:
    reference, window = np.random.default_rng(0).standard_normal((2, 20_000, 768), np.float32)
    seconds = timed(lambda: DETECTORS["mmd"](reference, 0).test(window)).cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    return f"{seconds:.0f} s; the process peaks at {peak:.0f} MB"


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:,.0f} ms"


def header(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    if not ONE_THREAD.items() <= os.environ.items():
        # BLAS reads these when it is loaded.
        os.execve(sys.executable, sys.orig_argv, os.environ | ONE_THREAD)
    parts = {"peers": peers, "scale": scale}
    for name in sys.argv[1:] or parts:
        parts[name]()
