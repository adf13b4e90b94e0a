"""Arrow's columns as NumPy's, for the formats that pyarrow reads."""

import numpy as np
import pyarrow as pa

from driftgauge.formats.files.table import Column, objects


def is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def to_numpy(array: pa.Array) -> Column:
    kind = array.type
    if is_list(kind) and _is_rectangular(array):
        return to_numpy(array.flatten()).reshape(len(array), -1)
    if pa.types.is_timestamp(kind):
        counts = np.array(array.cast(pa.int64()).to_pylist(), object)
        return counts.astype(f"datetime64[{kind.unit}]")
    # Integers with gaps stay objects, since floats would round a long id.
    if pa.types.is_floating(kind) or (pa.types.is_integer(kind) and not array.null_count):
        return _numbers(array)
    return objects(array.to_pylist())


def _is_rectangular(array: pa.Array) -> bool:
    if array.null_count or not len(array):
        return False
    if isinstance(array.type, pa.FixedSizeListType):
        return True
    lengths = np.diff(_numbers(array.offsets))
    return bool(lengths[0] and (lengths == lengths[0]).all())


def _numbers(array: pa.Array) -> Column:
    """Arrow's own `to_numpy` imports pandas where it is installed, which takes longer than a small file."""
    return array.to_numpy(zero_copy_only=False) if array.null_count else np.from_dlpack(array)
