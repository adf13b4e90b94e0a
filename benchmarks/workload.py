"""Synthetic traffic of a chosen shape, and the baseline that goes with it."""

import io
import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count, cycle
from typing import Any, Literal

import fastavro
import numpy as np

import driftgauge
from driftgauge.arrays import Float32, Ints
from driftgauge.formats.avro import codec
from driftgauge.formats.wire import Encoder
from driftgauge.method.gauge import Gauge
from driftgauge.method.settings import Method

EPOCH_MS = 1_700_000_000_000
POOL = 10_000
"""Distinct events that traffic goes round."""


def foreign_schema(items: object = "float") -> dict[str, Any]:
    fields = {
        "id": "string",
        "tags": {"type": "map", "values": "string"},
        "embedding": ["null", {"type": "array", "items": items}],
        "scores": {"type": "array", "items": "float"},
        "label": "string",
        "model": "string",
        "timestamp": "long",
    }
    return {
        "type": "record",
        "name": "Prediction",
        "fields": [{"name": k, "type": v} for k, v in fields.items()],
    }


@dataclass(frozen=True)
class Workload:
    """An event every millisecond. With a registry, the schema has id 1."""

    dimension: int = 768
    labels: int = 3
    window: int | str = 1000
    models: int = 1
    framing: Literal["own", "registry", "foreign", "json"] = "own"
    method: Method = "default"

    def draw(self, rows: int, seed: int) -> tuple[Float32, Ints | None]:
        """Clusters with a spectrum that falls off, as real embeddings have."""
        centres = np.random.default_rng(0).standard_normal((self.labels or 1, self.dimension), np.float32)
        rng = np.random.default_rng(seed)
        codes = rng.integers(len(centres), size=rows)
        embeddings = rng.standard_normal((rows, self.dimension), np.float32)
        embeddings += centres[codes]
        embeddings /= np.sqrt(np.arange(1, self.dimension + 1, dtype=np.float32))
        return embeddings, codes if self.labels else None

    def training(self) -> tuple[Float32, Ints | None]:
        return self.draw(max(10_000, 100 * self.labels), 1)

    def gauge(self) -> Gauge:
        baseline = driftgauge.fit(*self.training())
        history = self.draw(rows := max(20_000, 100 * self.labels), 2)
        times = EPOCH_MS + np.arange(rows)
        settings = {"window": self.window, "grace": "100ms", "resamples": 1000, "method": self.method}
        return driftgauge.calibrate(baseline, *history, times=times, **settings)

    @cached_property
    def names(self) -> list[str]:
        return [f"model-{number}" for number in range(self.models)]

    @property
    def schema(self) -> object:
        return foreign_schema() if self.framing == "foreign" else codec("event").schema

    @property
    def prefix(self) -> bytes:
        return {"own": codec("event").header, "json": b""}.get(self.framing, b"\0\0\0\0\1")

    def messages(self) -> Iterator[bytes]:
        """Endless, with the models interleaved one event at a time."""
        embeddings, codes = self.draw(POOL + 7, 3)  # The 7 gives each model all the rows in turn.
        labels = [None] * len(embeddings) if codes is None else list(map(str, codes))
        rows = list(zip(embeddings, labels, strict=True))
        if self.framing in ("foreign", "json"):
            return cycle([self._written(*row) for row in rows])
        encoders = cycle([Encoder(name, self.prefix) for name in self.names])
        return (
            encoder.encode(vector, time, label, f"request-{time}")
            for encoder, (vector, label), time in zip(encoders, cycle(rows), count(EPOCH_MS))
        )

    def _written(self, vector: Float32, label: str | None) -> bytes:
        event = {"id": "request", "tags": {"region": "eu"}, "embedding": vector.tolist(), "label": label}
        event |= {"model": self.names[0], "timestamp": EPOCH_MS, "scores": [0.7, 0.2, 0.1]}
        if self.framing == "json":
            return json.dumps(event).encode()
        buffer = io.BytesIO()
        fastavro.schemaless_writer(buffer, foreign_schema(), event)
        return self.prefix + buffer.getvalue()
