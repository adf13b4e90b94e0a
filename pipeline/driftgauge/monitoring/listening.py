"""Opens a server's port, on the caller's event loop or on one of its own."""

import asyncio
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from aiohttp import web

from driftgauge.errors import DriftgaugeError


async def listen(runner: web.AppRunner, host: str, port: int, remedy: str) -> int:
    """Returns the port, which the system picks where it is 0."""
    try:
        await web.TCPSite(runner, host, port).start()
    except OSError as error:
        raise DriftgaugeError(f"Cannot listen on {host}:{port}: {error.strerror}. {remedy}") from error
    return int(runner.addresses[0][1])


@contextmanager
def serving(app: web.Application, host: str, port: int) -> Iterator[int]:
    """Run the application on an event loop of its own, and give its port."""
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, name="monitor", daemon=True)
    thread.start()
    # A request that its browser has given up leaves the explanations' queue.
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1, handler_cancellation=True)

    async def start() -> int:
        await runner.setup()
        return await listen(runner, host, port, "Choose another --host or --port.")

    try:
        yield asyncio.run_coroutine_threadsafe(start(), loop).result()
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
