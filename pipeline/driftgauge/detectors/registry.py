"""The detectors by name. A line here puts a detector in the commands, the studies and the shared tests.

Each one imports plain `scipy`, whose parts then load on first use: scipy.stats alone takes half a second.
"""

from collections.abc import Callable
from functools import partial

from driftgauge.detectors.cvm import CramerVonMises
from driftgauge.detectors.ks import KolmogorovSmirnov
from driftgauge.detectors.lsdd import LSDD
from driftgauge.detectors.mmd import MMD
from driftgauge.detectors.protocol import Detector, Matrix
from driftgauge.detectors.scd import SCD
from driftgauge.detectors.syncstream_pca import SyncStreamPCA
from driftgauge.detectors.syncstream_stat import SyncStreamStat
from driftgauge.errors import DriftgaugeError

Fit = Callable[[Matrix, int], Detector]
"""From a reference and a seed."""

DETECTORS: dict[str, Fit] = {
    "mmd": MMD,
    "lsdd": LSDD,
    "ks": KolmogorovSmirnov,
    "cvm": CramerVonMises,
    "syncstream-pca": SyncStreamPCA,
    "syncstream-pca-signed": partial(SyncStreamPCA, keep_sign=True),
    "syncstream-stat": SyncStreamStat,
    "scd": SCD,
    "scd-bidirectional": partial(SCD, bidirectional=True),
    "scd-inverted": partial(SCD, inverted=True),
}


def detector_named(name: str) -> Fit:
    if name not in DETECTORS:
        raise DriftgaugeError(f"There is no detector {name!r}. Choose from {', '.join(DETECTORS)}.")
    return DETECTORS[name]
