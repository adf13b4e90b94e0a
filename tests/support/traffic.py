"""Synthetic embeddings with a known law: Gaussian labels whose variances fall off, as real ones do."""

import numpy as np

import driftgauge

USE_CASES = ["agnews-scitech", "newsgroups-recreation", "fashion-new-class", "fashion-blur", "speech-accent"]
"""The real ones, in the `data` fixture's folder. The first three drift by a new class."""
START = 1_700_002_800_000
"""A whole hour, in milliseconds since 1970."""


class Traffic:
    def __init__(self, dimension=32, labels=3, seed=0, shares=None):
        self.random = np.random.default_rng(seed)
        self.spread = 1 / np.sqrt(1 + np.arange(dimension) / 4)
        self.centres = self.random.normal(size=(labels, dimension)) * self.spread
        self.shares = np.full(labels, 1 / labels) if shares is None else np.array(shares)

    def __call__(self, count, shares=None):
        shares = self.shares if shares is None else shares
        return self.labelled(self.random.choice(len(shares), count, p=shares))

    def labelled(self, labels):
        noise = self.random.standard_normal((len(labels), len(self.spread)), np.float32)
        return (self.centres[labels] + noise * self.spread).astype(np.float32), labels

    def new_class(self, count, share):
        """A class between two known ones and off to one side, which the model gives their labels."""
        embeddings, labels = self(count)
        new = self.random.random(count) < share
        labels[new] = self.random.integers(2, size=new.sum())
        centre = self.centres[:2].mean(axis=0) + 0.7 * self.spread * (np.arange(len(self.spread)) % 2)
        embeddings[new] = centre + self.random.normal(size=embeddings[new].shape) * self.spread
        return embeddings, labels

    def gauge(self, window=200, history=6000, train=4000, components=16, times=None, **settings):
        baseline = driftgauge.fit(*self(train), components=components, label_components=components // 2)
        history = self(history) if isinstance(history, int) else history
        return driftgauge.calibrate(
            baseline, *history, times=times, window=window, **{"resamples": 2000} | settings
        )


def bursty_labels(random, labels, count, burst=300):
    """Label shares are drawn anew for every burst."""
    bursts = [
        random.choice(labels, burst, p=random.dirichlet([2] * labels)) for _ in range(count // burst + 1)
    ]
    return np.concatenate(bursts)[:count]


def joined(*parts):
    return tuple(np.concatenate(column) for column in zip(*parts, strict=True))


def rate(records):
    return np.mean([record.drift for record in records])


def raised(records):
    """How often an alert began."""
    return int(np.sum(np.diff([0, *(record.alert for record in records)]) == 1))
