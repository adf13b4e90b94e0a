"""Small synthetic models, and their events."""

from functools import cache

import numpy as np

import driftgauge
from driftgauge.formats.wire import Encoder

EPOCH_MS = 1_700_000_000_000


def draw(count, seed, dimension=12, labels=3, shift=0.0):
    """Embeddings around one centre per label, and the labels."""
    centres = np.random.default_rng(dimension).normal(size=(labels, dimension))
    rng = np.random.default_rng(seed)
    codes = rng.integers(labels, size=count)
    noise = rng.standard_normal((count, dimension), np.float32) * np.linspace(
        1, 0.2, dimension, dtype=np.float32
    )
    return (centres[codes] + noise + shift).astype(np.float32), codes


@cache
def small_gauge(window=100, grace="0s", seed=0, dimension=12, labels=3, rows=3000, **settings):
    """Its history has an event every 10 ms."""
    baseline = driftgauge.fit(*draw(rows, (seed, 1), dimension, labels))
    times = EPOCH_MS + 10 * np.arange(rows)
    history = draw(rows, (seed, 2), dimension, labels)
    return driftgauge.calibrate(
        baseline, *history, times=times, window=window, grace=grace, resamples=500, **settings
    )


def activate(store, model, gauge):
    revision = store.save(model, gauge)
    store.activate(model, revision)
    return revision


def messages(model, embeddings, labels, times=None):
    times = EPOCH_MS + 10 * np.arange(len(labels)) if times is None else times
    encoder = Encoder(model)
    return [
        encoder.encode(*event) for event in zip(embeddings, map(int, times), map(str, labels), strict=True)
    ]
