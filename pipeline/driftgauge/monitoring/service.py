"""A worker with its HTTP endpoints: /metrics, /healthz and /readyz, and nothing else."""

import asyncio
import logging
import threading

import numpy as np
from aiohttp import web
from prometheus_client import CollectorRegistry, ProcessCollector
from prometheus_client.aiohttp import make_aiohttp_handler

from driftgauge.formats.store import Store
from driftgauge.formats.wire import Decoder
from driftgauge.monitoring.collector import WorkerCollector
from driftgauge.monitoring.listening import listen
from driftgauge.streaming.worker.app import run_worker
from driftgauge.streaming.worker.catalog import Catalog
from driftgauge.streaming.worker.engine import Engine
from driftgauge.streaming.worker.settings import WorkerSettings
from driftgauge.streaming.worker.status import Status

log = logging.getLogger(__name__)


def serve_worker(
    settings: WorkerSettings, store: Store, decoder: Decoder, host: str, port: int, stop: threading.Event
) -> None:
    """Block until `stop` is set and the worker has left its group."""
    status, catalog = Status(settings.stale_seconds), Catalog(store)

    def work() -> None:
        asyncio.run(run_worker(Engine(settings, catalog, decoder, status), stop))

    async def main() -> None:
        runner = web.AppRunner(_endpoints(settings.topic, status, catalog), access_log=None)
        await runner.setup()
        try:
            bound = await listen(runner, host, port, "Give each worker its own --metrics-port.")
            log.info("serving metrics", extra={"host": host, "port": bound})
            await asyncio.to_thread(work)  # This loop stays free to answer scrapes.
        finally:
            await runner.cleanup()

    # Once a block this large is freed, glibc keeps smaller ones, and a poll's arrays cause no page faults.
    np.empty(31 << 20, np.uint8)
    asyncio.run(main())


def _endpoints(topic: str, status: Status, catalog: Catalog) -> web.Application:
    registry = CollectorRegistry()
    registry.register(WorkerCollector(topic, status, catalog))
    ProcessCollector(registry=registry)

    async def healthz(_request: web.Request) -> web.Response:
        return web.Response(text="stuck\n", status=503) if status.stuck else web.Response(text="ok\n")

    async def readyz(_request: web.Request) -> web.Response:
        ready = status.ready and catalog.store_seen and not status.stuck
        return web.Response(text="ok\n") if ready else web.Response(text="waiting; see the log\n", status=503)

    app = web.Application()
    app.router.add_get("/metrics", make_aiohttp_handler(registry))
    app.router.add_get("/healthz", healthz)
    app.router.add_get("/readyz", readyz)
    return app
