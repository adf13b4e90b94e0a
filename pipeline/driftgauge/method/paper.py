"""The thresholds of DriftLens (Greco et al. 2024, section 4.3.2), for reproduction.

Windows have equal label counts. A threshold is the largest FDD that is left when the top share alpha is
dropped, whatever the count of the window that it is applied to.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from driftgauge.arrays import Float64, Ints
from driftgauge.errors import DriftgaugeError
from driftgauge.method.baseline import Baseline
from driftgauge.method.laws import Curves
from driftgauge.method.rows import Rows, by_code
from driftgauge.method.settings import CalibrationSettings
from driftgauge.method.thresholds import distances_of


def draw_balanced(members: list[Ints], random: np.random.Generator, shape: tuple[int, int]) -> Ints:
    """The rows of (windows, count), with replacement and equally many from each list of `members`.

    Where the count does not divide, the first lists give one more.
    """
    windows, count = shape
    sizes = np.bincount(np.arange(count) % len(members), minlength=len(members))
    return np.hstack([random.choice(own, (windows, size)) for own, size in zip(members, sizes, strict=True)])


def paper_curves(
    baseline: Baseline,
    history: Rows,
    window: int,
    settings: CalibrationSettings,
    random: np.random.Generator,
    progress: Callable[[int, int], None],
) -> Curves:
    """Curves with no deviation, so that each of their quantiles is the threshold."""
    members = dict(by_code(history.codes))
    each = window // len(members)
    if each < 2:
        raise DriftgaugeError(
            f"The paper's balanced windows need 2 events for each of {len(members):,} labels. "
            f"Use windows of {2 * len(members):,} or more, or the default method."
        )
    table = np.zeros((1, len(baseline.labels) + 1, 3))
    draw = partial(draw_balanced, list(members.values()), random)
    distances = distances_of(history.batch, baseline.batch.variances, draw, settings.resamples, window)
    table[0, 0, 0] = _trimmed_maximum(distances, settings.alpha)
    for code, space in enumerate(baseline.spaces):
        if space and code in members:
            rows, draw = (
                history.local[:, : len(space.variances)],
                partial(draw_balanced, [members[code]], random),
            )
            distances = distances_of(rows, space.variances, draw, settings.resamples, each)
            table[0, code + 1, 0] = _trimmed_maximum(distances, settings.alpha)
        progress(code + 1, len(baseline.spaces))
    return Curves(window, table)


def _trimmed_maximum(distances: Float64, alpha: float) -> float:
    return max(float(np.sort(distances)[::-1][int(alpha * len(distances))]), 1e-30)
