"""Faust as its docs show it: a topic, an agent and `take`. Windows live in memory."""

import asyncio
import json
import uuid

import common
import faust
from common import job

score, decode, tally = common.authors_scorer(), common.decoder(), common.Tally()


async def main() -> None:
    app = faust.App(
        uuid.uuid4().hex, broker=f"kafka://{job.bootstrap}", web_enabled=False, topic_disable_leader=True
    )
    events, output = (app.topic(name, value_serializer="raw") for name in (job.topic, job.output))

    @app.agent(events)
    async def measure_drift(stream: faust.Stream) -> None:
        async for values in stream.take(job.window, within=60):
            distances = score(*common.columns([decode(value) for value in values]))
            await output.send(value=json.dumps(distances, default=str).encode())
            tally.scored(len(values))

    await app.start()
    await asyncio.Event().wait()


asyncio.run(main())
