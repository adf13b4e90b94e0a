"""Accuracy by share of drift, and its sensitivity: sections 5.2 and 5.5 of the DriftLens paper."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from driftgauge import defaults
from driftgauge.arrays import Ints
from driftgauge.detectors import DriftTest, Preparation, Reference, Rule
from driftgauge.evaluation.drawing import SHARES, Drawer, Traffic
from driftgauge.evaluation.metrics import Accuracy
from driftgauge.evaluation.protocol import Trial
from driftgauge.evaluation.splits import Splits
from driftgauge.evaluation.studies.gauges import GAUGES, fit_gauge
from driftgauge.events import Events

REFERENCE_ROWS = 5_000


@dataclass(frozen=True, kw_only=True)
class Design:
    """Each run fits and calibrates anew, and then draws `windows` at each share of drift.

    Without `components`, a gauge keeps its default number and a detector sees the whole embedding.
    """

    window: int
    traffic: Traffic
    windows: int
    runs: int
    rule: Rule
    components: int | None = None


@dataclass(frozen=True)
class Score:
    use_case: str
    window: int
    detector: str
    accuracy: Accuracy


def accuracy(detector: str, splits: Splits, design: Design) -> Accuracy:
    """Under one design, every detector sees the same windows."""
    shares = np.repeat(SHARES, design.windows).tolist()
    runs = []
    for run in range(design.runs):
        rule = replace(design.rule, seed=design.rule.seed + run)
        flag = _gauge_flags if detector in GAUGES else _detector_flags
        drawer = Drawer(splits, design.traffic, rule.seed)
        flags = flag(detector, splits, replace(design, rule=rule), drawer, shares)
        runs.append(np.reshape(flags, (len(SHARES), -1)))
    return Accuracy.of(list(np.hstack(runs)))


def variations(design: Design, values: Mapping[str, Sequence[Any]]) -> Iterator[tuple[str, Any, Design]]:
    """The design with one setting changed at a time: its components, or a field of its rule."""
    for name, steps in values.items():
        for value in steps:
            change = {name: value}
            if name != "components":
                change = {"rule": replace(design.rule, **change)}
            yield name, value, replace(design, **change)


def _gauge_flags(
    name: str, splits: Splits, design: Design, drawer: Drawer, shares: list[float]
) -> list[bool]:
    components = design.components or defaults.COMPONENTS
    gauge = fit_gauge(name, splits.train, splits.test, design.window, design.rule, components)
    return [verdict.drift for verdict in Trial(gauge, drawer).verdicts(shares)]


def _detector_flags(
    name: str, splits: Splits, design: Design, drawer: Drawer, shares: list[float]
) -> list[bool]:
    known = splits.train.embeddings[_reference_rows(splits.train, design)]
    reference = Reference.fit(known, splits.test.embeddings, Preparation(components=design.components))
    test, pool = DriftTest(name, reference, design.rule), reference.encoder.encode(drawer.events.embeddings)
    return [test.test_encoded(pool[drawer.draw(design.window, share)]).drift for share in shares]


def _reference_rows(train: Events, design: Design) -> Ints:
    """A sample without replacement that is mixed as the traffic is. The rarest label caps a balanced one."""
    rng = np.random.default_rng(design.rule.seed)
    strata = train.labels.astype(str) if design.traffic == "balanced" else np.zeros(len(train))
    groups = [np.flatnonzero(strata == stratum) for stratum in np.unique(strata)]
    each = min(REFERENCE_ROWS // len(groups), *map(len, groups))
    return np.concatenate([rng.choice(group, each, replace=False) for group in groups])
