"""Windows drawn from the history, in blocks as long as its bursts and cycles (Künsch 1989)."""

from collections.abc import Iterator

import numpy as np

from driftgauge.arrays import Float32, Float64, Ints
from driftgauge.method.rows import Rows

FIRST_COUNT = 16

_MOST_COPIES = 10
"""A value that is more frequent than this is a feature of the traffic, not a gap in what is known of it."""
_EVIDENCE = 3.3
"""In standard deviations: how surely neighbouring stretches must resemble each other."""
_REACH = 4
"""A block is this many times the longest stretch that resembles its neighbour."""


def worth(history: Rows) -> Float64:
    """What each event tells of its traffic: 1, or a share of that where its embedding comes several times."""
    _, which, copies = np.unique(history.energy, axis=0, return_inverse=True, return_counts=True)
    worths: Float64 = 1 / copies[which].clip(max=_MOST_COPIES)
    return worths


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
    return min(max(_REACH * longest, FIRST_COUNT), 1 << (total // 4).bit_length() - 1) if longest else 1


def widening(block: int, total: int) -> float:
    """A history of few blocks understates their deviation by about this factor, or may do so by chance."""
    return float(np.sqrt(1 + 3 * block / total))


def draw_positions(total: int, block: int, shape: tuple[int, int], random: np.random.Generator) -> Ints:
    """The rows of (windows, count)."""
    windows, count = shape
    starts = random.integers(total, size=(windows, -(-count // block), 1))
    return (starts + np.arange(min(block, count))).reshape(windows, -1)[:, :count] % total


def draw_means(rows: Float32, block: int, windows: int, random: np.random.Generator) -> Iterator[Float32]:
    """Deviations (windows, columns) of window means from the history's, at FIRST_COUNT × 1, 2, 4...

    Past the block's length two windows make one of the next size, so no level costs more than the first.
    """
    total, count, mean = len(rows), FIRST_COUNT, rows.mean(axis=0, dtype=np.float64).astype(np.float32)
    if block == 1:
        means = sum(rows[column] for column in draw_positions(total, 1, (count, windows), random)) / count
    else:
        running = np.concatenate([rows[:1], rows, rows[:block]]) - mean
        np.cumsum(running, axis=0, out=running)
        starts = random.integers(total, size=windows)
        while count < block:
            yield (running[starts + count] - running[starts]) / count * widening(block, total)
            count *= 2
        means = (running[starts + count] - running[starts]) / count * widening(block, total)
    means -= np.mean(means, axis=0)
    while True:
        yield np.asarray(means)
        means = (means + np.asarray(means)[random.permutation(windows)]) / 2
