"""What the peers share: their job, a stopwatch, decoding, and two ways to score a window."""

import io
import json
import os
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import fastavro
import numpy as np
from scipy.linalg import sqrtm
from sklearn.decomposition import PCA

Scorer = Callable[[np.ndarray, np.ndarray], dict]

job = SimpleNamespace(**json.loads(sys.argv[1]))


class Stopwatch:
    def __init__(self) -> None:
        self.cpu, self.wall = time.process_time(), time.perf_counter()

    def report(self, units: float) -> None:
        """Print the time per unit and leave at once: shutting a framework down is no part of the figure."""
        spent = time.process_time() - self.cpu, time.perf_counter() - self.wall
        print(json.dumps([seconds / units for seconds in spent]), flush=True)
        os._exit(0)


class Tally:
    """Times the job's events, after the first window has warmed everything up."""

    def __init__(self) -> None:
        self.watch, self.events = None, 0

    def scored(self, events: int) -> None:
        if self.watch is None:
            time.sleep(1)  # The client fills its queue far beyond what is timed, which must not be counted.
            self.watch = Stopwatch()
            return
        self.events += events
        if self.events >= job.events:
            self.watch.report(self.events)


def load(name: str) -> tuple[np.ndarray, np.ndarray | None]:
    saved = np.load(f"{name}.npz")
    return saved["embeddings"], saved.get("labels")


def decoder() -> Callable[[bytes], dict]:
    if job.framing == "json":
        return json.loads
    schema = fastavro.parse_schema(job.schema)
    return lambda value: fastavro.schemaless_reader(io.BytesIO(value[job.prefix :]), schema)


def columns(events: list[dict]) -> tuple[np.ndarray, np.ndarray]:
    embeddings = np.array([event["embedding"] for event in events], np.float32)
    return embeddings, np.array([int(event["label"] or 0) for event in events])


def authors_lens() -> tuple[Any, Stopwatch]:
    from driftlens.driftlens import DriftLens

    embeddings, labels = load("train")
    lens = DriftLens()
    watch = Stopwatch()
    lens.estimate_baseline(embeddings, labels, sorted(set(labels.tolist())), 150, 75)
    return lens, watch


def authors_scorer() -> Scorer:
    return authors_lens()[0].compute_window_distribution_distances


def sklearn_scorer() -> Scorer:
    """As the authors' code, but it copes with no labels, and a rare label waits until it has 20 events."""

    def gaussian(rows: np.ndarray, components: int) -> tuple[PCA, np.ndarray]:
        pca = PCA(min(components, *rows.shape), random_state=0).fit(rows)
        return pca, np.cov(pca.transform(rows), rowvar=False)

    def fdd(pca: PCA, covariance: np.ndarray, rows: np.ndarray) -> float:
        rows = pca.transform(rows)
        own, mean = np.cov(rows, rowvar=False), rows.mean(axis=0)
        return float(mean @ mean + np.trace(covariance + own - 2 * sqrtm(covariance @ own).real))

    def score(embeddings: np.ndarray, labels: np.ndarray) -> dict:
        own = {}
        for label in np.unique(labels) if by_label else []:
            waiting[label].append(embeddings[labels == label])
            if sum(map(len, waiting[label])) >= 20:
                own[str(label)] = fdd(*by_label[label], np.concatenate(waiting.pop(label)))
        return {"batch": fdd(*batch, embeddings), "labels": own}

    train, train_labels = load("train")
    batch, waiting = gaussian(train, 150), defaultdict(list)
    names = [] if train_labels is None else np.unique(train_labels)
    by_label = {label: gaussian(train[train_labels == label], 75) for label in names}
    return score
