import io
import json
from dataclasses import asdict

import fastavro
import pytest

from driftgauge.formats.avro import codec, schema_text, single_object_header
from driftgauge.method.verdict import LabelVerdict
from driftgauge.windows.record import DriftRecord
from tests.support.drift_records import label, record


@pytest.mark.parametrize("count", [0, 1, 650])
def test_records_with_recurring_labels_are_the_bytes_of_a_stock_writer(count):
    schema = json.loads(schema_text("drift-record"))
    for window in range(4):
        labels = tuple(
            label(f"猫 {n}", 1 / (1 + window))
            if n % 10 == 0
            else LabelVerdict(label=f"猫 {n}", count=window % 2, status="too_few_events")
            for n in range(count)
        )
        written, stock = record(window, labels=labels), io.BytesIO()
        fastavro.schemaless_writer(stock, schema, asdict(written))
        message = codec("drift-record").encode(written)
        assert message == single_object_header(schema) + stock.getvalue()
        assert codec("drift-record").decode(message, DriftRecord) == written
