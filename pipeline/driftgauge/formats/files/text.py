"""Text files, gzipped or not."""

import codecs
import gzip
import re
from pathlib import Path
from typing import IO

from driftgauge.errors import DriftgaugeError

MISSING = re.compile(r"(?i)^(|na|nan|n/a|null|none|#n/a|<na>|\\N)$")
"""How programs spell an empty cell."""


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def open_text(path: Path, encoding: str) -> IO[str]:
    """A byte-order mark is dropped, and every line ends in a line feed."""
    try:
        codec = codecs.lookup(encoding).name
    except LookupError:
        raise DriftgaugeError(f"There is no encoding {encoding!r}. Try --encoding utf-8 or cp1252.") from None
    opener = gzip.open if is_gzipped(path) else open
    return opener(path, "rt", encoding="utf-8-sig" if codec == "utf-8" else codec)
