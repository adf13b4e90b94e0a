"""The least that any program must do on a path: bare library calls, on input that is already in order."""

import numpy as np
from confluent_kafka import OFFSET_BEGINNING, Message, TopicPartition
from scipy.linalg import eigh

from benchmarks.harness import Timing, timed
from benchmarks.workload import Workload
from driftgauge import defaults
from driftgauge.arrays import Float32, Ints
from driftgauge.method.baseline import Baseline
from driftgauge.method.moments import Moments
from driftgauge.method.pca import to_axes
from driftgauge.streaming.reading import Poller, reader
from tools.rig import Rig


def worker(rig: Rig, workload: Workload, events: int) -> Timing:
    """Take the messages from the client, and do FDD's linear algebra."""

    def consume() -> None:
        with reader(rig.cluster) as consumer:
            consumer.assign([TopicPartition(rig.settings.topic, 0, OFFSET_BEGINNING)])
            poll, taken = Poller(consumer), 0
            while taken < events:
                taken += len(list(map(Message.value, poll())))

    size = int(workload.window)
    taking, scoring = timed(consume, events), window(workload, events // size)
    return Timing(taking.cpu + scoring.cpu / size, taking.wall + scoring.wall / size)


def window(workload: Workload, windows: int) -> Timing:
    """Projections, scatter matrices and eigenvalues. The window is the same each time, and split by label."""
    embeddings, labels = workload.draw(int(workload.window), 4)
    whole, own = (min(k, workload.dimension) for k in (defaults.COMPONENTS, defaults.LABEL_COMPONENTS))
    groups = [(embeddings, whole), *((embeddings[labels == label], own) for label in range(workload.labels))]
    rng = np.random.default_rng(0)
    spaces = [(rows, to_axes(rng.standard_normal((k, workload.dimension))), k) for rows, k in groups]

    def work() -> None:
        for rows, axes, width in spaces * windows:
            projected = (rows @ axes)[:, :width].astype(np.float64)
            np.linalg.eigvalsh(projected.T @ projected)

    return timed(work, windows)


def script(baseline: Baseline, embeddings: Float32, labels: Ints) -> Timing:
    """The same on real windows, which must be read, split by label and centred. It checks and judges nothing.

    It also leaves out the labels' offsets, so it does a little less than FDD needs.
    """
    size, whole = defaults.WINDOW, len(baseline.batch.variances)
    spaces = [
        (space.mean.astype(np.float32), np.vstack([baseline.batch.components, space.components]))
        for space in baseline.spaces
        if space
    ]
    joint = [(mean, to_axes(components), len(components)) for mean, components in spaces]

    def work() -> None:
        for start in range(0, len(labels), size):
            parts = []
            for label, (mean, axes, width) in enumerate(joint):
                rows = embeddings.take(start + np.flatnonzero(labels[start : start + size] == label), 0)
                rows -= mean
                projected = rows @ axes
                np.linalg.eigvalsh(Moments.of(projected[:, whole:width]).scatter)
                parts.append(projected[:, :whole])
            np.linalg.eigvalsh(Moments.of(*parts).scatter)

    return timed(work, len(labels) // size)


def fit(embeddings: Float32, labels: Ints) -> Timing:
    """One float64 scatter matrix per label, and the leading eigenvectors of each and of their sum."""
    groups = [embeddings[labels == label].astype(np.float64) for label in np.unique(labels)]
    size = embeddings.shape[1]

    def work() -> None:
        scatters = [rows.T @ rows for rows in groups]
        eigh(sum(scatters), subset_by_index=(size - defaults.COMPONENTS, size - 1))
        for scatter in scatters:
            eigh(scatter, subset_by_index=(size - defaults.LABEL_COMPONENTS, size - 1))

    return timed(work)
