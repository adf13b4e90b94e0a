"""The poster's data sets, each as a reference and a row of batches, and its two pairs of metrics."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from driftgauge.detectors import Preparation
from driftgauge.detectors.encoder import row_count, take
from driftgauge.errors import DriftgaugeError
from driftgauge.evaluation.studies.generators import GENERATORS
from driftgauge.formats.files import read_table
from driftgauge.formats.files.table import Chunk

SYNTHETIC = tuple(GENERATORS)
REAL = ("elect2", "weather-365", "weather-30")
_CLEAN_BATCHES = 2


@dataclass(frozen=True)
class Stream:
    """`drifting` is the study's label for each batch. A synthetic stream drifts from its third, and has none."""

    reference: Chunk
    batches: list[Chunk]
    preparation: Preparation
    drifting: tuple[bool, ...] | None = None

    def metrics(self, alarms: Sequence[bool]) -> tuple[float, float]:
        """FPR_s and Latency for a synthetic stream, FPR_rw and Accuracy for a real one."""
        fired = np.array(alarms)
        if self.drifting is not None:
            truth = np.array(self.drifting)
            return float(fired[~truth].mean()), float(fired[truth].mean())
        before, after = np.split(fired, [_CLEAN_BATCHES])
        return float(before.mean()), float(after.argmax() / (len(after) - 1)) if after.any() else 1.0


def generate(name: str, width: int, seed: int) -> Stream:
    if name not in GENERATORS:
        raise DriftgaugeError(f"{name!r} cannot be generated. Choose from {', '.join(SYNTHETIC)}.")
    return _synthetic(name, GENERATORS[name](width, seed))


def load(folder: Path, name: str) -> Stream:
    """From a folder with the study's files."""
    if name in SYNTHETIC:
        return _synthetic(name, read_table(folder / f"{name}_abrupt.csv.gz"))
    if name not in REAL:
        raise DriftgaugeError(f"There is no data set {name!r}. Choose from {', '.join(SYNTHETIC + REAL)}.")
    data_set, _, size = name.partition("-")
    reference_rows, target = (15_104, "label") if data_set == "elect2" else (6_053, "Label_Rain")
    batch_rows = int(size or 365)
    reference, batches = _split(read_table(folder / f"{data_set}.csv.gz"), reference_rows, batch_rows)
    # The study labels Elect2's short last batch, and not Weather's.
    labels = read_table(folder / "drift_labels.csv.gz")
    drifting = labels["drift"][(labels["dataset"] == data_set) & (labels["batch_size"] == batch_rows)]
    return Stream(reference, batches[: len(drifting)], Preparation(target=target), tuple(drifting == 1))


def _synthetic(name: str, table: Chunk) -> Stream:
    categorical = () if name == "sea" else ("elevel", "car", "zipcode")
    return Stream(*_split(table, 30_000, 10_000), Preparation(target="class", categorical=categorical))


def _split(table: Chunk, reference_rows: int, batch_rows: int) -> tuple[Chunk, list[Chunk]]:
    starts = range(reference_rows, row_count(table), batch_rows)
    return take(table, slice(reference_rows)), [take(table, slice(at, at + batch_rows)) for at in starts]
