"""Windows drawn from the history, in blocks as long as its bursts and cycles (Künsch 1989)."""

from collections.abc import Iterator

import numpy as np

from driftgauge.arrays import Float32, Float64, Ints, Mask
from driftgauge.method.laws import Law
from driftgauge.method.rows import Rows

FIRST_COUNT = 16

_MOST_COPIES = 10
"""A value that is more frequent than this is a feature of the traffic, not a gap in what is known of it."""
_EVIDENCE = 3.3
"""In standard deviations: how surely the history must show an order."""
_REACH = 4
"""A block is this many times the longest stretch that resembles its neighbour."""
_SHORT = 1_000
"""A history this short can show that there are bursts, but not how far they go."""
_UNRESOLVED = 6.0
"""How much more than a history shows may bursts vary that are about as long as it is."""


def worth(history: Rows) -> Float64:
    """What each event tells of its traffic: 1, or a share of that where its embedding comes several times."""
    _, which, copies = np.unique(history.energy, axis=0, return_inverse=True, return_counts=True)
    worths: Float64 = 1 / copies[which].clip(max=_MOST_COPIES)
    return worths


def without_repeats(history: Rows) -> Mask:
    """All events, but only the first of an embedding that is a feature of the traffic."""
    _, first, which, copies = np.unique(
        history.energy, axis=0, return_index=True, return_inverse=True, return_counts=True
    )
    kept: Mask = copies[which] <= _MOST_COPIES
    kept[first] = True
    return kept


def block_length(parts: list[Float32]) -> int:
    """1 where no part's rows (n, columns) depend on their order, else a power of two, at most n / 4."""
    total, longest = len(parts[0]), 0
    for part in parts:
        sums, length = part - part.mean(axis=0), 1
        while len(sums) >= 16:
            # Without order these products are as likely negative as positive, whatever the rows' law.
            products = np.vecdot(sums[1:], sums[:-1]).astype(np.float64)
            if products.sum() > _EVIDENCE * np.linalg.norm(products) + 1e-6 * total:
                longest = max(longest, length)
            sums, length = sums[:-1:2] + sums[1::2], 2 * length
    return min(max(_REACH * longest, FIRST_COUNT), longest_block(total)) if longest else 1


def longest_block(total: int) -> int:
    return 1 << (total // 4).bit_length() - 1


def outlasts(rows: Float32, block: int) -> bool:
    """Whether the history's halves, quarters or eighths differ by more than blocks of this length explain."""
    if block > 1 and len(rows) < _SHORT:
        return True
    covariance = _spread(rows, len(rows) // block)
    if covariance.trace() < 1e-6:
        return False
    return any(
        Law.of_squares(covariance, pieces - 1).z(_spread(rows, pieces).trace() * (pieces - 1)) > _EVIDENCE
        for pieces in (2, 4, 8)
    )


def widening(block: int, total: int, unresolved: bool = False) -> float:
    """A history of few blocks understates their variance by about this factor, or may do so by chance."""
    return (1 + 3 * block / total) * (_UNRESOLVED if unresolved else 1)


def draw_positions(total: int, block: int, shape: tuple[int, int], random: np.random.Generator) -> Ints:
    """The rows of (windows, count)."""
    windows, count = shape
    starts = random.integers(total, size=(windows, -(-count // block), 1))
    return (starts + np.arange(min(block, count))).reshape(windows, -1)[:, :count] % total


def draw_means(
    rows: Float32, block: int, wider: float, windows: int, random: np.random.Generator
) -> Iterator[Float32]:
    """Deviations (windows, columns) of window means from the history's, at FIRST_COUNT × 1, 2, 4...

    The variance that order adds counts `wider` times. Past the block's length two windows make one of the
    next size, so no level costs more than the first.
    """
    total, count = len(rows), FIRST_COUNT
    means: Float32
    if block == 1:
        means = np.zeros((windows, rows.shape[1]), np.float32)
        for positions in draw_positions(total, 1, (count, windows), random):
            means += rows[positions] / count
    else:
        running = np.concatenate([rows[:1], rows, rows[:block]])
        running -= rows.mean(axis=0, dtype=np.float64)
        variances = np.einsum("ij,ij->j", running, running) / len(running)
        np.cumsum(running, axis=0, out=running)
        starts = random.integers(total, size=windows)
        while True:
            means = running[starts + count] - running[starts]
            means /= count
            ordered = (1 - variances / count / (means.var(axis=0) + 1e-20)).clip(0, 1)
            means *= np.sqrt(1 + (wider - 1) * ordered) / np.sqrt(1 - count / total, dtype=np.float32)
            if count >= block:
                break
            yield means
            count *= 2
    means -= means.mean(axis=0)
    while True:
        yield means
        means = (means + means[random.permutation(windows)]) * np.float32(0.5)


def _spread(rows: Float32, pieces: int) -> Float64:
    """The covariance of the sums of equal pieces, per row."""
    length = len(rows) // pieces
    sums = rows[: pieces * length].reshape(pieces, length, -1).sum(axis=1, dtype=np.float64)
    covariance: Float64 = np.atleast_2d(np.cov(sums.T)) / length
    return covariance
