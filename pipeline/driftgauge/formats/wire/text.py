"""Events as JSON objects."""

from dataclasses import dataclass

import msgspec

from driftgauge.formats.avro import MARKER
from driftgauge.formats.wire.fields import Fields
from driftgauge.formats.wire.values import Refusal

_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


@dataclass(frozen=True)
class JsonReader:
    fields: Fields
    time_unit: None = None

    def read(self, message: bytes) -> object:
        """Messages of no known framing end up here, so the refusals say what else they might be."""
        message = message.removeprefix(_BYTE_ORDER_MARK)
        if message.startswith(MARKER):
            raise Refusal("the message is Avro with an unknown fingerprint: set --event-schema to its schema")
        if not message.lstrip().startswith(b"{"):
            raise Refusal(
                "the message is neither framed Avro nor a JSON object: for bare Avro, set --event-schema"
            )
        try:
            return msgspec.json.decode(message)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise Refusal(f"the message is not valid JSON: {error}") from None
