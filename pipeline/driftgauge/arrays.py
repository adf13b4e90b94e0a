"""Names for the array types that the code passes around."""

from typing import Any, TypeAlias

import numpy as np

Float16: TypeAlias = np.ndarray[Any, np.dtype[np.float16]]
Float32: TypeAlias = np.ndarray[Any, np.dtype[np.float32]]
Float64: TypeAlias = np.ndarray[Any, np.dtype[np.float64]]
Ints: TypeAlias = np.ndarray[Any, np.dtype[np.int64]]
Mask: TypeAlias = np.ndarray[Any, np.dtype[np.bool_]]
Texts: TypeAlias = np.ndarray[Any, np.dtype[np.object_]]
"""Each item is a `str` or None."""
