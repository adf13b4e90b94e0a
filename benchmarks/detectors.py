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
import time

import numpy as np
from scipy.stats import gaussian_kde

from benchmarks.peering import PEERS, environment
from driftgauge.detectors import DETECTORS
from driftgauge.detectors.density import KernelDensity
from driftgauge.evaluation.studies import timing

ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


def peers():
    sizes = timing.PAPER_SIZES
    rng = np.random.default_rng(0)
    reference = rng.standard_normal((sizes["reference"], sizes["dimension"]), np.float32)
    window = rng.standard_normal((sizes["window"], sizes["dimension"]), np.float32) + np.float32(0.05)
    ours = {name: DETECTORS[name](reference, 0) for name in ("mmd", "lsdd", "ks", "cvm")}
    theirs = run_peers(reference=reference, window=window, sigma=np.float32([ours["mmd"].kernel.bandwidth]))

    header(
        "Detector", "driftgauge", "Alibi Detect", "Frouros", "Times the faster peer", "Statistics differ by"
    )
    for name, detector in ours.items():
        seconds = timing.median_seconds(lambda detector=detector: detector.test(window), 9)
        results = {result["peer"]: result for result in theirs if result["detector"] == name}
        statistic = detector.test(window).statistic
        difference = max(abs(result["statistic"] / statistic - 1) for result in results.values())
        row(
            f"`{name}`",
            milliseconds(seconds),
            *(
                milliseconds(results[peer]["seconds"]) if peer in results else "–"
                for peer in ("Alibi Detect", "Frouros")
            ),
            f"{min(result['seconds'] for result in results.values()) / seconds:.1f}",
            "other centres" if name == "lsdd" else f"{difference:.0e}",
        )


def run_peers(**arrays):
    python = environment("detectors")
    with tempfile.NamedTemporaryFile(suffix=".npz") as file:
        np.savez(file.name, **arrays)
        output = subprocess.check_output([python, "-P", PEERS / "detectors.py", file.name], text=True)
    return [json.loads(line) for line in output.splitlines()]


def scale():
    header("Job", "Result")
    with multiprocessing.get_context("spawn").Pool(1) as fresh:
        row("MMD, 20,000 against 20,000 rows, d = 768, 100 permutations", fresh.apply(large_mmd))

    reference, batch = np.split(np.random.default_rng(0).standard_normal((197_000, 4)), [180_000])
    scd, fitting = timed(lambda: DETECTORS["scd-bidirectional"](reference, 0))
    row("SCD, fit on 180,000 rows, d = 4", f"{fitting:.0f} s")
    row("SCD, a batch of 17,000, both directions", f"{timed(lambda: scd.test(batch))[1]:.0f} s")
    half, sample = reference[:90_000], batch[:300]
    errors = KernelDensity(half).log_density(sample) - gaussian_kde(half.T).logpdf(sample.T)
    row("SCD, largest error of a log density against scipy's, 300 rows", f"{np.ptp(errors):.0e}")


def large_mmd():
    reference, window = np.random.default_rng(0).standard_normal((2, 20_000, 768), np.float32)
    seconds = timed(lambda: DETECTORS["mmd"](reference, 0).test(window))[1]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    return f"{seconds:.0f} s; the process peaks at {peak:.0f} MB"


def timed(work):
    start = time.process_time()
    return work(), time.process_time() - start


def milliseconds(seconds):
    return f"{seconds * 1e3:,.0f} ms"


def header(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    if not ONE_THREAD.items() <= os.environ.items():
        # BLAS reads these when it is loaded.
        os.execve(sys.executable, sys.orig_argv, os.environ | ONE_THREAD)
    parts = {"peers": peers, "scale": scale}
    for name in sys.argv[1:] or parts:
        parts[name]()
