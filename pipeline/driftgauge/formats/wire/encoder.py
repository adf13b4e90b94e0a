"""Writes events in the layout of schemas/event.avsc, with the floats copied and not encoded one by one."""

from functools import lru_cache

from driftgauge.arrays import Float32
from driftgauge.formats.avro import codec
from driftgauge.formats.wire import values

_NULL, _STRING, _END_OF_ARRAY = b"\x00", b"\x02", b"\x00"


class Encoder:
    """Encodes one model's events. `prefix` is the framing: Avro's single-object header unless given."""

    def __init__(self, model: str, prefix: bytes | None = None) -> None:
        self._head = (codec("event").header if prefix is None else prefix) + _string(values.model_text(model))

    def encode(self, embedding: Float32, time: int, label: object = None, id: object = None) -> bytes:
        """`embedding` is (d,), and `time` is in milliseconds. Raises `Refusal` where a decoder would."""
        text = values.id_text(id)
        return b"".join(
            (
                self._head,
                _time(time),
                _NULL if text is None else _STRING + _string(text),
                _label_and_count(label, len(embedding)),
                embedding.astype("<f4", copy=False).tobytes(),
                _END_OF_ARRAY,
            )
        )


@lru_cache(maxsize=2**14, typed=True)
def _label_and_count(label: object, dimension: int) -> bytes:
    values.check_dimension(dimension)
    text = values.checked_label(label)
    return (_NULL if text is None else _STRING + _string(text)) + _long(dimension)


@lru_cache(maxsize=16, typed=True)
def _time(time: int) -> bytes:
    return _long(values.milliseconds(time, values.MILLISECOND))


def _string(text: str) -> bytes:
    data = text.encode()
    return _long(len(data)) + data


def _long(number: int) -> bytes:
    """Avro's varint, for a number that is not negative."""
    number <<= 1
    groups = []
    while number > 0x7F:
        groups.append(number & 0x7F | 0x80)
        number >>= 7
    groups.append(number)
    return bytes(groups)
