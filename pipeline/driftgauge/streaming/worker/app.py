"""The Faust app: a poll's messages pass through three agents, which build windows, score them and commit.

confluent-kafka does the Kafka I/O, and the agents get whole batches through channels. Their steps block, so
the app needs an event loop of its own. docs/architecture.md gives the reasons.
"""

import asyncio
import gc
import logging
import threading
from collections.abc import AsyncIterable, Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, cast

import faust
from mode import CrashingSupervisor

from driftgauge.streaming.reading import POLL_MESSAGES, Delivery
from driftgauge.streaming.worker.engine import Engine

REFRESH_SECONDS = 2.0


@dataclass
class Turn:
    """One poll on its way through the agents. The next waits for it, so no rebalance falls in between."""

    deliveries: dict[int, Delivery]
    done: asyncio.Future[None] = field(default_factory=lambda: asyncio.get_running_loop().create_future())


class _ChannelsOnly(faust.App.BootStrategy):  # type: ignore[valid-type,misc]
    enable_kafka = False
    enable_web = False


class _App(faust.App):
    BootStrategy = _ChannelsOnly

    async def on_first_start(self) -> None:
        """Faust would make folders for tables. There are none, and the working folder may be read-only."""


async def run_worker(engine: Engine, stop: threading.Event) -> None:
    """Work until `stop` is set, then commit and leave the group. An agent's exception ends the worker."""
    loop = asyncio.get_running_loop()
    # The broker's URL only selects a transport. It is never dialled.
    app = _App(
        "driftgauge", broker="confluent://", store="memory://", agent_supervisor=CrashingSupervisor, loop=loop
    )
    polled, windowed, scored = (cast(Any, app.channel()) for _ in range(3))  # Typed for events only.

    async def step(turn: Turn, work: Callable[[], None], onward: Any) -> None:
        try:
            work()
        except Exception as error:
            turn.done.set_exception(error)
            return
        if onward is not None:
            await onward.put(turn)
        else:
            turn.done.set_result(None)

    @app.agent(polled)
    async def build_windows(turns: AsyncIterable[Turn]) -> None:
        async for turn in turns:
            await step(turn, partial(engine.build_windows, turn.deliveries), windowed)

    @app.agent(windowed)
    async def score_windows(turns: AsyncIterable[Turn]) -> None:
        async for turn in turns:
            await step(turn, engine.score_windows, scored if engine.commit_due else None)

    @app.agent(scored)
    async def emit_records(turns: AsyncIterable[Turn]) -> None:
        async for turn in turns:
            await step(turn, engine.commit, None)
            gc.collect(1)  # A cycle of a few objects can hold large arrays.

    # A poll's messages are freed within its turn. By default they would set off a collection every 700.
    gc.set_threshold(3 * POLL_MESSAGES[1])
    threading.Thread(target=_keep_fresh, args=(engine, stop), name="driftgauge-store", daemon=True).start()
    app.log.logger.setLevel(logging.WARNING)
    await app.start()
    app.flow_control.resume()
    try:
        while not stop.is_set():
            turn = Turn(engine.poll())
            if turn.deliveries or engine.commit_due:
                await polled.put(turn)
                await turn.done
        engine.close()
    finally:
        stop.set()
        await app.stop()


def _keep_fresh(engine: Engine, stop: threading.Event) -> None:
    engine.catalog.refresh()
    while not stop.wait(REFRESH_SECONDS):
        engine.catalog.refresh()
