"""The peers' half of benchmarks/detectors.py. It runs in their environment, and prints its result as JSON."""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from statistics import median

import numpy as np
from alibi_detect.cd import CVMDrift, KSDrift, LSDDDrift, MMDDrift
from frouros.detectors.data_drift import MMD, CVMTest, KSTest
from frouros.utils.kernels import rbf_kernel

Test = Callable[[np.ndarray], float]

SECONDS_PER_TEST = 3
"""A test is repeated until it has run this long, so a slow one runs once."""


def alibi(kind: type, reference: np.ndarray, **settings: object) -> Test:
    detector = kind(reference, p_val=0.05, **settings)
    return lambda window: np.max(detector.predict(window)["data"]["distance"])


def frouros_by_feature(kind: type, reference: np.ndarray, **settings: object) -> Test:
    detectors = [kind() for _ in reference.T]
    for detector, column in zip(detectors, reference.T, strict=True):
        detector.fit(X=np.ascontiguousarray(column))
    return lambda window: max(
        detector.compare(X=column, **settings)[0].statistic
        for detector, column in zip(detectors, window.T, strict=True)
    )


def frouros_mmd(reference: np.ndarray, sigma: float) -> Test:
    """The statistic alone. Frouros would compute it again for each of the 100 permutations."""
    detector = MMD(kernel=partial(rbf_kernel, sigma=sigma))
    detector.fit(X=reference)
    return lambda window: detector.compare(X=window)[0].distance


def lsdd_statistics(reference: np.ndarray, windows: np.ndarray, sigma: np.ndarray) -> list[float]:
    test = alibi(LSDDDrift, reference, backend="pytorch", n_kernel_centers=200, sigma=sigma)
    return [float(test(window)) for window in windows]


def timings(reference: np.ndarray, window: np.ndarray, sigma: np.ndarray) -> list[dict]:
    kernel = {"backend": "pytorch", "sigma": sigma, "n_permutations": 100}
    fits = {
        ("mmd", "Alibi Detect"): lambda: alibi(MMDDrift, reference, **kernel),
        ("mmd", "Frouros"): lambda: frouros_mmd(reference, sigma.item()),
        ("lsdd", "Alibi Detect"): lambda: alibi(
            LSDDDrift, reference, backend="pytorch", n_kernel_centers=200
        ),
        ("ks", "Alibi Detect"): lambda: alibi(KSDrift, reference),
        ("ks", "Frouros"): lambda: frouros_by_feature(KSTest, reference, method="asymp"),
        ("cvm", "Alibi Detect"): lambda: alibi(CVMDrift, reference),
        ("cvm", "Frouros"): lambda: frouros_by_feature(CVMTest, reference),
    }
    results = []
    for (detector, peer), fit in fits.items():
        test, seconds = fit(), []
        while sum(seconds) < SECONDS_PER_TEST:
            start = time.process_time()
            statistic = float(test(window))
            seconds.append(time.process_time() - start)
        results.append(
            {"detector": detector, "peer": peer, "seconds": median(seconds), "statistic": statistic}
        )
    return results


if __name__ == "__main__":
    job = {"timings": timings, "lsdd_statistics": lsdd_statistics}[sys.argv[1]]
    print(json.dumps(job(**np.load(sys.argv[2]))))
