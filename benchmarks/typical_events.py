"""How many of the events that `explain` shows are truly drifted: python -m benchmarks.typical_events DATA"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from driftgauge import api
from driftgauge.events import Batch
from driftgauge.explaining.sample import explain_windows
from driftgauge.formats.files import events_from_arrays

NEW_CLASS = ("agnews-scitech", "newsgroups-recreation", "fashion-new-class")
WINDOWS = dict.fromkeys((*NEW_CLASS, "fashion-blur"), 1000) | {"speech-accent": 250}
"""The speech stream has only 500 events."""
FIRST = 10


class UseCase:
    """Fitted on `train` and calibrated on `test`, with windows drawn from `stream` and `drift`."""

    def __init__(self, folder: Path, window: int = 1000, resamples: int = 10_000) -> None:
        self._window = window
        self._splits = {}
        for split in ("train", "test", "stream", "drift"):
            with np.load(folder / f"{split}.npz") as arrays:
                self._splits[split] = arrays["embeddings"], arrays["labels"]
        baseline = api.fit(*self._splits["train"])
        self._gauge = api.calibrate(baseline, *self._splits["test"], window=window, resamples=resamples)

    def shown(self, share: float, windows: int) -> Iterator[list[bool]]:
        """For each window, whether each event that is shown came from `drift`, in the order shown."""
        rng = np.random.default_rng(1)
        drifted = round(share * self._window)
        for _ in range(windows):
            drawn = []
            for split, count in (("drift", drifted), ("stream", self._window - drifted)):
                embeddings, labels = self._splits[split]
                rows = rng.choice(len(labels), count, replace=False)
                drawn.append((embeddings[rows], labels[rows]))
            order = rng.permutation(self._window)
            embeddings, labels = (np.concatenate(column)[order] for column in zip(*drawn, strict=True))
            batch = Batch(0, [("model", events_from_arrays(embeddings, labels))])
            [found] = explain_windows(api.score(self._gauge, embeddings, labels), [batch], self._gauge)
            yield [
                bool(order[event.offset] < drifted) for cluster in found.clusters for event in cluster.events
            ]


def precision(shown: list[list[bool]], first: int | None = FIRST) -> float:
    """A window for which nothing is shown counts as 0."""
    return float(np.mean([np.mean(events[:first]) if events else 0 for events in shown]))


def main(data: Path, windows: int = 100) -> None:
    print(
        "| Use case | First 10 events | All shown | Drifted windows with a cluster | Clean windows with one |"
    )
    print("|---|---|---|---|---|")
    for name, window in WINDOWS.items():
        case = UseCase(data / "embeddings" / name, window)
        drifted, clean = list(case.shown(0.2, windows)), list(case.shown(0, windows))
        figures = [precision(drifted), precision(drifted, None)]
        figures += [sum(map(bool, shown)) / windows for shown in (drifted, clean)]
        print(f"| `{name}` |", " | ".join(f"{figure:.0%}" for figure in figures), "|", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
