"""Writes events in the layout of schemas/event.avsc, with the floats copied and not encoded one by one."""

from functools import lru_cache

from driftgauge.arrays import Float32
from driftgauge.formats.avro import codec
from driftgauge.formats.wire import values
from driftgauge.formats.wire.times import checked_time

_NULL, _STRING, _END_OF_ARRAY = b"\x00", b"\x02", b"\x00"


class Encoder:
    """Encodes one model's events. `prefix` is the framing: Avro's single-object header unless given."""

    def __init__(self, model: str, prefix: bytes | None = None) -> None:
        name = values.model_text(model).encode()
        self._head = (codec("event").header if prefix is None else prefix) + _long(len(name)) + name

    def encode(self, embedding: Float32, time: int, label: object = None, id: object = None) -> bytes:
        """`embedding` is (d,), and `time` is in milliseconds. Raises `Refusal` where a decoder would."""
        return b"".join(
            (
                self._head,
                _long(checked_time(time)),
                _optional_string(values.id_text(id)),
                _label_and_count(label, len(embedding)),
                embedding.astype("<f4", copy=False).tobytes(),
                _END_OF_ARRAY,
            )
        )


@lru_cache(maxsize=2**14, typed=True)
def _label_and_count(label: object, dimension: int) -> bytes:
    values.check_dimension(dimension)
    return _optional_string(values.checked_label(label)) + _long(dimension)


def _optional_string(text: str | None) -> bytes:
    if text is None:
        return _NULL
    data = text.encode()
    return _STRING + _long(len(data)) + data


@lru_cache(maxsize=256)
def _long(number: int) -> bytes:
    """Avro's varint, for a number that is not negative."""
    number <<= 1
    groups = []
    while number > 0x7F:
        groups.append(number & 0x7F | 0x80)
        number >>= 7
    groups.append(number)
    return bytes(groups)
