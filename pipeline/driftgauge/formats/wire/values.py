"""What an event's model, label, id and embedding may be, whichever way they were read."""

import struct
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from driftgauge.arrays import Float32
from driftgauge.errors import DriftgaugeError
from driftgauge.events import Reason, label_text
from driftgauge.limits import MAX_DIMENSION, MAX_ID_LENGTH, MAX_NAME_LENGTH


class Refusal(DriftgaugeError):
    """One event cannot be used. Its neighbours can."""

    def __init__(self, detail: str, reason: Reason = "undecodable") -> None:
        super().__init__(detail)
        self.reason = reason

    def bare(self) -> "Refusal":
        """A copy to keep. The traceback of a raised one, or of its cause, holds a whole batch in memory."""
        return Refusal(str(self), self.reason)


# A refusal is never cached, so only short names take up room.
@lru_cache(maxsize=2**14, typed=True)
def model_text(value: object) -> str:
    if value is None or not (text := checked_text("model", value, MAX_NAME_LENGTH)):
        raise Refusal("the event names no model: set --model-field, or give one with --event-model")
    return text


@lru_cache(maxsize=2**14, typed=True)
def checked_label(value: object) -> str | None:
    return None if is_missing(value) else label_text(checked_text("label", value, MAX_NAME_LENGTH))


def is_missing(value: object) -> bool:
    return value is None or value != value


def id_text(value: object) -> str | None:
    """An id that is not text, such as a UUID's 16 bytes, is shown in hexadecimal."""
    if type(value) is str and value.isascii() and len(value) <= MAX_ID_LENGTH:
        return value
    if isinstance(value, bytes):
        try:
            return id_text(value.decode())
        except UnicodeDecodeError:
            return id_text(value.hex())
    return None if is_missing(value) else checked_text("id", value, MAX_ID_LENGTH)


def checked_text(role: str, value: object, limit: int) -> str:
    try:
        text = value.decode() if isinstance(value, bytes) else str(value)
        text.encode()
    except UnicodeError:
        raise Refusal(f"the {role} is not valid UTF-8") from None
    if len(text) > limit:
        raise Refusal(f"the {role} has {len(text):,} characters, and the limit is {limit:,}", "limit")
    return text


def check_dimension(dimension: int) -> None:
    if dimension == 0:
        raise Refusal("the embedding is empty")
    if dimension > MAX_DIMENSION:
        detail = f"the embedding has {dimension:,} dimensions, and the limit is {MAX_DIMENSION:,}"
        raise Refusal(detail, "limit")


def vector(value: object) -> Float32:
    """A decoded list as a (1, d) matrix."""
    if value is None:
        raise Refusal("the embedding is null or missing: if it has another name, set --embedding-field")
    if not isinstance(value, list):
        raise Refusal("the embedding is not an array")
    check_dimension(len(value))
    if (floats := packed(value)) is None:
        raise Refusal("the embedding holds a null or another item that is not a number")
    return floats[None]


def packed(numbers: Sequence[Any]) -> Float32 | None:
    """None unless every item is a number or a boolean. This is several times faster than `np.array`."""
    try:
        return np.frombuffer(_floats(len(numbers)).pack(*numbers), np.float32)
    except (struct.error, OverflowError):
        return None


@lru_cache(maxsize=64)
def _floats(count: int) -> struct.Struct:
    """`struct.pack` would copy its arguments once more."""
    return struct.Struct(f"{count}f")
