"""A bounded number of rows from a source of any length."""

from collections.abc import Iterable

import numpy as np

from driftgauge.arrays import Float64
from driftgauge.detectors.encoder import row_count
from driftgauge.formats.files.table import Chunk


def keep(chunks: Iterable[Chunk], limit: int, rng: np.random.Generator | None) -> tuple[Chunk, int]:
    """A uniform sample or, without `rng`, the last rows; in their order. Also how many rows there were."""
    parts: list[Chunk] = []
    merits: list[Float64] = []
    seen = held = 0
    for chunk in chunks:
        rows = row_count(chunk)
        parts.append(chunk)
        merits.append(rng.random(rows) if rng else np.arange(seen, seen + rows, dtype=np.float64))
        seen, held = seen + rows, held + rows
        if held > 2 * limit:
            best, merit = _best(parts, merits, limit)
            parts, merits, held = [best], [merit], limit
    return _best(parts, merits, limit)[0], seen


def _best(parts: list[Chunk], merits: list[Float64], limit: int) -> tuple[Chunk, Float64]:
    merit = np.concatenate(merits)
    rows = np.sort(merit.argsort()[-limit:])
    return {name: np.concatenate([part[name] for part in parts])[rows] for name in parts[0]}, merit[rows]
