"""The DriftLens authors' code, on arrays."""

import numpy as np
from common import Stopwatch, authors_lens, job, load

lens, fitting = authors_lens()
if job.step == "fit":
    fitting.report(1)
embeddings, labels = load("history")
watch = Stopwatch()
if job.step == "window":
    parts = len(labels) // job.window
    for window in zip(np.split(embeddings, parts), np.split(labels, parts), strict=True):
        lens.compute_window_distribution_distances(*window)
    watch.report(parts)
lens.random_sampling_threshold_estimation(lens.label_list, embeddings, labels, 150, 75, job.window, job.drawn)
watch.report(job.drawn / job.resamples)
