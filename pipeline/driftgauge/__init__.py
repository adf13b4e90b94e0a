"""Real-time drift detection for model embeddings. docs/python.md describes these names."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from driftgauge.api import calibrate, fit, score
    from driftgauge.errors import DriftgaugeError
    from driftgauge.formats.store import Store
    from driftgauge.streaming.producer import Producer
    from driftgauge.windows.record import DriftRecord

__all__ = ["DriftRecord", "DriftgaugeError", "Producer", "Store", "calibrate", "fit", "score"]

# Imported on first use: a model server needs no scipy, and scoring needs no Kafka.
_MODULES = {
    "DriftRecord": "windows.record",
    "DriftgaugeError": "errors",
    "Producer": "streaming.producer",
    "Store": "formats.store",
    "calibrate": "api",
    "fit": "api",
    "score": "api",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
