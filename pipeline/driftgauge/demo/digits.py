"""A small network that knows nine of the ten digits, and an endless supply of inputs for it.

The images are Alpaydin and Kaynak's handwritten digits, as bundled with scikit-learn.
"""

import warnings

import numpy as np
from scipy.ndimage import map_coordinates
from sklearn.datasets import load_digits
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from driftgauge.arrays import Float32, Ints

UNSEEN = 9


class DigitsModel:
    def __init__(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)
        digits = load_digits()
        self._images = digits.images / 16
        known = self._rng.permutation(np.flatnonzero(digits.target != UNSEEN))
        training, self._clean = np.array_split(known, 2)
        self._unseen = np.flatnonzero(digits.target == UNSEEN)
        rows = self._rng.choice(training, 8_000)
        self._network = MLPClassifier((128, 64), learning_rate_init=0.004, max_iter=12, random_state=seed)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self._network.fit(self._distorted(rows), digits.target[rows])

    def serve(self, count: int, unseen_share: float = 0.0) -> tuple[Float32, Ints]:
        """Classify `count` new images. Return the last hidden layer (count, 64) and the predicted digits."""
        unseen = self._rng.random(count) < unseen_share
        rows = np.where(unseen, self._rng.choice(self._unseen, count), self._rng.choice(self._clean, count))
        images = hidden = self._distorted(rows)
        for weights, bias in zip(self._network.coefs_[:-1], self._network.intercepts_[:-1], strict=True):
            hidden = np.maximum(hidden @ weights + bias, 0)
        return hidden, self._network.predict(images)

    def _distorted(self, rows: Ints) -> Float32:
        """Each image turned, moved and made noisy at random, as (n, 64)."""
        angle, down, right = self._rng.normal(size=(3, len(rows), 1, 1)) * np.reshape(
            [0.12, 0.3, 0.3], (3, 1, 1, 1)
        )
        y, x = np.mgrid[:8, :8] - 3.5
        source = np.broadcast_arrays(
            rows[:, None, None],
            y * np.cos(angle) - x * np.sin(angle) + down + 3.5,
            y * np.sin(angle) + x * np.cos(angle) + right + 3.5,
        )
        images = map_coordinates(self._images, source, order=1, mode="grid-constant").reshape(len(rows), -1)
        noisy: Float32 = (images + self._rng.normal(0, 0.05, images.shape)).astype(np.float32)
        return noisy
