"""SyncStream's rank test: Shao, Ahmadi and Kramer (2014), as Kanniainen (2023) ran it."""

import numpy as np
import scipy

from driftgauge.detectors.protocol import Matrix, Outcome
from driftgauge.detectors.ranks import Places, RankDetector, squared_placements

P_VALUE = 0.01


class SyncStreamStat(RankDetector):
    """|W|: Brunner and Munzel's generalised Wilcoxon statistic, summed over the features.

    Shifts in opposite directions cancel, and the published rule takes the features to be independent.
    """

    def test(self, window: Matrix) -> Outcome:
        statistic = self.statistic(window)
        return Outcome(
            statistic, float(-scipy.special.ndtri(P_VALUE / 2)), float(2 * scipy.special.ndtr(-statistic))
        )

    def from_places(self, below: Places, up_to: Places) -> float:
        n, m = self.rows, below.shape[1]
        # A row's pooled rank less its own rank is its placement: the other sample's rows below it, ties half.
        window = (below + up_to) / 2
        window_means = window.mean(axis=1)
        reference_means = m * (1 - window_means / n)
        reference_squares = squared_placements(np.sort(np.hstack([below, up_to])), n) / 4

        reference_variance = (reference_squares - n * reference_means**2).sum() / (n - 1)
        window_variance = window.var(axis=1, ddof=1).sum()
        variance = (n + m) * (reference_variance / m + window_variance / n)
        rank_difference = (reference_means - window_means + (n - m) / 2).sum()
        # Samples that do not overlap have no variance. The floor is what one overlapping pair would give.
        floor = 2 * (n + m) / (n * m)
        return float(abs(rank_difference) * np.sqrt(n * m / (n + m) / max(variance, floor)))
