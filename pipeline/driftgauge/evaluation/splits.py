"""A use case: four disjoint sets of one model's events."""

from dataclasses import dataclass
from pathlib import Path

from driftgauge.errors import DriftgaugeError
from driftgauge.events import Events, screen
from driftgauge.formats.files import Columns, read_events

_NAMES = ("train", "test", "stream", "drift")


@dataclass(frozen=True)
class Splits:
    """Fit on `train` and calibrate on `test`. `stream` is clean traffic, and `drift` is mixed into it."""

    train: Events
    test: Events
    stream: Events
    drift: Events


def load_splits(folder: Path, columns: Columns | None = None, model: str | None = None) -> Splits:
    """Read train.*, test.*, stream.* and drift.*, in any format that `fit` reads."""
    splits: list[Events] = []
    for name in _NAMES:
        paths = list(folder.glob(f"{name}.*"))
        if len(paths) != 1:
            raise DriftgaugeError(
                f"{folder} has {len(paths)} files named {name}.*. It needs one each of {', '.join(_NAMES)}, "
                "such as train.npz."
            )
        events = Events.join(list(read_events(paths[0], columns or Columns(), model)))
        _, rejects = screen("", events, splits[0].dimension if splits else events.dimension)
        if rejects:
            raise DriftgaugeError(
                f"{paths[0]}, row {rejects[0].offset + 1:,}: {rejects[0].detail}. Mend or remove such rows."
            )
        splits.append(events)
    return Splits(*splits)
