"""A model server that publishes as it predicts. Run: uvicorn examples.server:app"""

import os
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated, Any

from fastapi import Body, FastAPI, Request

from driftgauge import Producer, defaults
from examples.reviews import load_classifier


@asynccontextmanager
async def lifespan(_app: FastAPI) -> AsyncIterator[dict[str, Any]]:
    bootstrap = os.environ.get("DRIFTGAUGE_BOOTSTRAP", defaults.BOOTSTRAP)
    topic = os.environ.get("DRIFTGAUGE_TOPIC", defaults.EVENTS_TOPIC)
    with Producer("sentiment", bootstrap, topic) as producer:
        yield {"classify": load_classifier(), "producer": producer}


app = FastAPI(lifespan=lifespan)


@app.post("/predict")
def predict(
    request: Request, texts: Annotated[list[str], Body(min_length=1, max_length=256)]
) -> list[dict[str, str]]:
    batch = request.state.classify(texts)
    ids = [uuid.uuid4().hex for _ in texts]
    # This neither waits nor raises, so trouble with Kafka never reaches the caller.
    request.state.producer.send_batch(batch.embeddings, batch.labels, ids)
    return [{"id": id, "label": label} for id, label in zip(ids, batch.labels, strict=True)]
