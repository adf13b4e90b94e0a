"""Events as Kafka messages: our own Avro schema, a team's own, or JSON."""

from driftgauge.formats.wire.decoder import Decoder
from driftgauge.formats.wire.encoder import Encoder
from driftgauge.formats.wire.fields import Fields
from driftgauge.formats.wire.framing import Envelope
from driftgauge.formats.wire.schema import SchemaText

__all__ = ["Decoder", "Encoder", "Envelope", "Fields", "SchemaText"]
