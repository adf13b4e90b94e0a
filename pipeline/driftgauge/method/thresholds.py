"""What FDD does on clean windows of any count, for the batch and for each label.

One FDD costs an eigendecomposition, a thousand times what the other signals cost. So it gets a part of the
resamples, at counts that double, and a law fitted to them gives the threshold.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from driftgauge.arrays import Float32, Float64, Ints
from driftgauge.method.baseline import Baseline
from driftgauge.method.fdd import fdd_of_rows
from driftgauge.method.laws import Curves, Law, tabulate
from driftgauge.method.resampling import draw_positions, widening, worth
from driftgauge.method.rows import Rows, by_code, code_order
from driftgauge.method.signals import OFFSETS, Signals
from driftgauge.method.sizes import MIN_EVENTS
from driftgauge.method.standard import MIN_HISTORY

BATCH = np.zeros(1, np.int64)
"""The batch's place among the curves. A label's is its code plus 1."""

_LEVELS = 18
_LARGEST_DRAW = 4096
"""Past this count FDD's bias is a clean multiple of 1 / count, and needs no draws."""
_LEAST_DRAWS = 30
_CHUNK_VALUES = 1 << 20

Draw = Callable[[tuple[int, int]], Ints]
"""The rows of (windows, count)."""


def fdd_curves(
    baseline: Baseline,
    history: Rows,
    signals: Signals,
    window: int,
    longest: int,
    resamples: int,
    random: np.random.Generator,
    progress: Callable[[int, int], None],
) -> Curves:
    """`window` is the usual count, and draws go up to `longest`.

    A label with too little baseline or history gets a curve of zeros.
    """
    total, worths = len(history), worth(history)
    first = window / 2 ** np.ceil(np.log2(max(window / MIN_EVENTS, 1)))
    counts = first * 2.0 ** np.arange(_LEVELS)
    table = np.zeros((_LEVELS, len(baseline.labels) + 1, 3))

    def plan(share: float, most: float) -> list[int]:
        """Draws per level: `most` at the level nearest the usual count, and a fifth of that elsewhere."""
        usual, reach = share * window, min(2 * share * longest, longest, _LARGEST_DRAW)
        drawn = counts[: max(2, np.searchsorted(counts, reach, side="right"))]
        nearest = np.abs(np.log(drawn / usual)).argmin()
        return [max(_LEAST_DRAWS, int(most if at == nearest else most / 5)) for at in range(len(drawn))]

    table[:, 0] = _curve(
        history.batch, baseline.batch.variances, counts, plan(1, max(resamples / 10, 200)),
        partial(_traffic, history.codes, signals, random), max(signals.block, signals.share_block), worths.sum(),
    )  # fmt: skip
    for code, own in by_code(history.codes):
        if code < len(baseline.labels) and (space := baseline.spaces[code]) and len(own) >= MIN_HISTORY:
            share = len(own) / total
            block = max(1, round(signals.block * share))
            table[:, code + 1] = _curve(
                history.local[own, : len(space.variances)], space.variances, counts,
                plan(share, resamples / 5 * min(share, 0.5)),
                partial(draw_positions, len(own), block, random=random), block, worths[own].sum(),
            )  # fmt: skip
            progress(code + 1, len(baseline.labels))
    return Curves(float(first), table)


def distances_of(rows: Float32, variances: Float64, draw: Draw, windows: int, count: int) -> Float64:
    """The FDDs of drawn windows."""
    step = max(1, _CHUNK_VALUES // (count * rows.shape[1]))
    sizes = (min(step, windows - done) for done in range(0, windows, step))
    return np.concatenate([fdd_of_rows(rows[draw((size, count))], variances) for size in sizes])


def _traffic(codes: Ints, signals: Signals, random: np.random.Generator, shape: tuple[int, int]) -> Ints:
    """Where only the labels come in bursts, the rows of each label are drawn freely."""
    if signals.block > 1 or signals.share_block == 1:
        return draw_positions(len(codes), max(signals.block, signals.share_block), shape, random)
    wanted, sizes = codes[draw_positions(len(codes), signals.share_block, shape, random)], np.bincount(codes)
    positions: Ints = code_order(codes)[(sizes.cumsum() - sizes)[wanted] + random.integers(sizes[wanted])]
    return positions


def _curve(
    rows: Float32,
    variances: Float64,
    counts: Float64,
    draws: list[int],
    draw: Draw,
    block: int,
    distinct: float,
) -> Float64:
    """(levels, 3): measured at the first levels, and carried on from there."""
    total, drawn = len(rows), len(draws)
    laws = [
        Law.of(distances_of(rows, variances, draw, windows, round(count)))
        for windows, count in zip(draws, counts.tolist(), strict=False)
    ]
    mean, deviation, skew = np.array([tabulate(law) for law in laws]).T
    sizes = np.array(draws)
    deviation = deviation * (1 + 3 / sizes) * widening(block, total) ** 0.5  # Few draws leave it in doubt.
    skew = (skew * sizes + np.average(skew, weights=sizes) * 200) / (sizes + 200)

    limit = min(float(fdd_of_rows(rows[None], variances)[0]), mean[-1])
    beyond = counts[drawn - 1] / counts[drawn:]
    # While a window has fewer rows than twice the columns, its bias falls more slowly than 1 / count.
    fall = beyond ** (1 if counts[drawn - 1] >= 2 * len(variances) else 0.75)
    mean = np.concatenate([mean, limit + (mean[-1] - limit) * fall])
    deviation = np.concatenate([deviation, deviation[-1] * np.sqrt(beyond)])
    # The history's own offset makes a window as uncertain as a shorter one.
    shorter = np.log(1 / (1 / counts + OFFSETS / distinct))
    floor = 1e-6 * (variances.sum() + limit) + 1e-30
    deviation = np.exp(np.interp(shorter, np.log(counts), np.log(deviation + floor)))
    return np.stack([mean, deviation, np.interp(shorter, np.log(counts[:drawn]), skew)], axis=1)
