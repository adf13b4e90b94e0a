"""A small model whose drifted events are known: they come from a blob that its baseline never saw."""

import numpy as np

from driftgauge import api
from driftgauge.formats.store import Store
from tests.support.streams import activate

DIMENSION = 16


def traffic(seed, count, drifted=0.0, labels=("cat", "dog")):
    """Embeddings, labels and ids. Drifted events have the first label, and ids that begin with "new"."""
    rng = np.random.default_rng(seed)
    new = rng.random(count) < drifted
    codes = np.where(new, 0, rng.integers(len(labels), size=count))
    embeddings = rng.normal(size=(count, DIMENSION)).astype(np.float32)
    embeddings[:, 0] += 4 * codes
    embeddings[new, 1:5] += 3
    ids = np.array([f"{'new' if is_new else 'old'}-{seed}-{row}" for row, is_new in enumerate(new)])
    return embeddings, np.array(labels)[codes], ids


def calibrated(folder, model, labels=("cat", "dog"), window=500, **settings):
    """A store in which the model is active. Its history has 50 events a second."""
    baseline = api.fit(*traffic(1, 3000, labels=labels)[:2])
    times = 1_780_000_000_000 + 20 * np.arange(6000)
    gauge = api.calibrate(
        baseline, *traffic(2, 6000, labels=labels)[:2], times=times, window=window, resamples=1000, **settings
    )
    store = Store(folder)
    activate(store, model, gauge)
    return store
