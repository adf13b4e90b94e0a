"""Frozen dataclasses of numbers, text and arrays, as MessagePack. Reading runs no code from the data."""

from typing import Any, TypeVar

import msgspec
import numpy as np

from driftgauge.errors import DriftgaugeError

T = TypeVar("T")


def pack(value: object) -> bytes:
    return msgspec.msgpack.encode(value, enc_hook=_from_numpy)


def unpack(data: bytes | memoryview, kind: type[T]) -> T:
    """Rebuild a value of this type. Its arrays are read-only."""
    try:
        return msgspec.msgpack.decode(data, type=kind, dec_hook=_to_numpy)
    except msgspec.DecodeError as error:
        raise DriftgaugeError(f"not a valid {kind.__name__}: {error}") from error


def _from_numpy(value: Any) -> object:
    if isinstance(value, np.generic):
        return value.item()
    if not isinstance(value, np.ndarray) or value.dtype.hasobject:
        raise TypeError(f"cannot pack {type(value).__name__}")
    return value.dtype.str, value.shape, value.ravel().view(np.uint8).data


def _to_numpy(_kind: type, value: Any) -> object:
    dtype, shape, data = value
    return np.frombuffer(data, dtype).reshape(shape)
