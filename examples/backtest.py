"""What the three model examples share: from extracted batches to drift records."""

import sys
from collections.abc import Iterable

import numpy as np

import driftgauge
from driftgauge.arrays import Float32, Texts
from driftgauge.extraction import Extracted


def backtest(usual: Iterable[Extracted], changed: Iterable[Extracted], window: int) -> None:
    """Fit and calibrate on usual inputs, then score two more windows of them and the changed ones."""
    embeddings, labels = _join(usual)
    training, history, later = np.split(np.arange(len(labels)), [len(labels) // 2 - window, -2 * window])

    baseline = driftgauge.fit(embeddings[training], labels[training])
    gauge = driftgauge.calibrate(baseline, embeddings[history], labels[history], window=window)

    before = driftgauge.score(gauge, embeddings[later], labels[later])
    after = driftgauge.score(gauge, *_join(changed))
    for inputs, records in (("usual", before), ("changed", after)):
        for record in records:
            print(
                f"{inputs:8} {record.count} events  fdd {record.fdd:8.2f}  "
                f"threshold {record.threshold:8.2f}  drift {record.drift}  {record.cause or ''}"
            )
    if any(record.alert for record in before) or not all(record.drift for record in after):
        sys.exit("Expected no alert on the usual inputs, and drift on the changed ones.")


def _join(batches: Iterable[Extracted]) -> tuple[Float32, Texts]:
    embeddings, labels = zip(*((batch.embeddings, batch.labels) for batch in batches), strict=True)
    return np.concatenate(embeddings), np.concatenate(labels)
