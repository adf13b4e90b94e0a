"""Drift detectors that compare rows with rows, for embeddings and for tables. See docs/detectors.md."""

from driftgauge.detectors.encoder import Preparation
from driftgauge.detectors.protocol import Detector, Outcome
from driftgauge.detectors.reference import Reference
from driftgauge.detectors.registry import DETECTORS
from driftgauge.detectors.testing import DriftTest, Rule, fit_detector

__all__ = [
    "DETECTORS",
    "Detector",
    "DriftTest",
    "Outcome",
    "Preparation",
    "Reference",
    "Rule",
    "fit_detector",
]
