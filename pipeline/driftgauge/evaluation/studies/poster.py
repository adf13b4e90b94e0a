"""The protocol of K. Kanniainen, "Evaluating Data Distribution Based Concept Drift Detectors" (2023)."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from driftgauge.detectors import DriftTest, Preparation, Reference, Rule
from driftgauge.detectors.encoder import Scaling, row_count, take
from driftgauge.evaluation.studies.gauges import GAUGES, gauge_alarms
from driftgauge.evaluation.studies.streams import REAL, SYNTHETIC, Stream, generate, load


@dataclass(frozen=True)
class Cell:
    """One cell of the poster's table: the configuration behind it, and the pair that it prints."""

    data_set: str
    detector: str
    published: tuple[float, float]
    scaling: Scaling = "none"
    ignore: tuple[str, ...] = ()


_PCA, _STAT, _SCD = "syncstream-pca-signed", "syncstream-stat", "scd"
_CONSTANT = ("vicprice", "vicdemand")
PUBLISHED = (
    Cell("sea", _PCA, (0, 0.25)),
    Cell("sea", _STAT, (0, 0)),
    Cell("sea", _SCD, (0, 0)),
    Cell("agraw1", _PCA, (0, 1)),
    Cell("agraw1", _STAT, (0, 1)),
    Cell("agraw1", _SCD, (0, 0)),
    Cell("agraw1", "scd-inverted", (0, 0)),
    Cell("agraw2", _PCA, (0, 1)),
    Cell("agraw2", _STAT, (0, 0.25)),
    Cell("agraw2", _SCD, (0, 0)),
    Cell("agraw2", "scd-inverted", (0, 0)),
    Cell("elect2", _PCA, (0.48, 0.54), ignore=_CONSTANT),
    Cell("elect2", _STAT, (1, 0.93), ignore=_CONSTANT),
    Cell("elect2", _SCD, (1, 1)),
    Cell("weather-30", _PCA, (0.90, 0.96), "minmax"),
    Cell("weather-365", _STAT, (0.53, 0.61)),
    Cell("weather-365", _SCD, (0.37, 0.52), "minmax"),
)
_WEATHER_RUNS = 10
"""SCD halves the reference at random, and the poster's Weather cell is a mean of this many runs."""


def alarms(detector: str, stream: Stream, rule: Rule) -> list[bool]:
    """A calibration takes the last third of the reference as its history."""
    cut = 2 * row_count(stream.reference) // 3
    history = take(stream.reference, slice(cut, None))
    calibrated = detector in GAUGES or rule.threshold == "calibrated"
    fitted_on = take(stream.reference, slice(cut)) if calibrated else stream.reference
    reference = Reference.fit(fitted_on, history, stream.preparation)
    if detector in GAUGES:
        return gauge_alarms(detector, reference, list(map(reference.encoder.encode, stream.batches)), rule)
    test = DriftTest(detector, reference, rule)
    return [test.test(batch).drift for batch in stream.batches]


def compare(
    folder: Path | None,
    data_sets: Sequence[str],
    detectors: Sequence[str],
    rule: Rule,
    width: int,
    preparation: Mapping[str, Any],
) -> Iterator[tuple[str, str, tuple[float, float]]]:
    """Each data set, detector and pair of metrics. Without a folder, the streams are generated.

    `preparation` holds the fields of `Preparation` that differ from each stream's own.
    """
    for name in data_sets or (SYNTHETIC + REAL if folder else SYNTHETIC):
        stream = load(folder, name) if folder else generate(name, width, rule.seed)
        stream = replace(stream, preparation=replace(stream.preparation, **preparation))
        for detector in detectors:
            yield name, detector, stream.metrics(alarms(detector, stream, rule))


def reproduce(folder: Path, seed: int) -> Iterator[tuple[Cell, tuple[float, float]]]:
    """Each published cell, and what the same configuration scores here."""
    streams = cache(lambda name: load(folder, name))
    for cell in PUBLISHED:
        stream = streams(cell.data_set)
        stream = replace(stream, preparation=_as_in_the_study(stream.preparation, cell))
        runs = _WEATHER_RUNS if (cell.data_set, cell.detector) == ("weather-365", _SCD) else 1
        rules = [Rule(threshold="published", seed=seed + run) for run in range(runs)]
        first, second = np.mean(
            [stream.metrics(alarms(cell.detector, stream, rule)) for rule in rules], axis=0
        )
        yield cell, (float(first), float(second))


def _as_in_the_study(preparation: Preparation, cell: Cell) -> Preparation:
    return replace(preparation, categories="target", scaling=cell.scaling, ignore=cell.ignore)
