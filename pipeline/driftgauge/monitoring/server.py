"""The monitor's web server. It only reads: from the drift topic, the events' topic and the store."""

import asyncio
import ipaddress
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import lru_cache

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from driftgauge import defaults
from driftgauge.errors import DriftgaugeError, Unavailable
from driftgauge.explaining.findings import Explanation
from driftgauge.explaining.topic import TopicWindows
from driftgauge.formats.store import Store
from driftgauge.formats.wire import Decoder
from driftgauge.monitoring.feed import Feed
from driftgauge.monitoring.listening import serving
from driftgauge.monitoring.page import render_page, security_policy
from driftgauge.streaming.settings import Cluster

_KEPT_EXPLANATIONS = 64


@contextmanager
def running_monitor(
    cluster: Cluster,
    store: Store,
    decoder: Decoder,
    *,
    drift_topic: str = defaults.DRIFT_TOPIC,
    host: str = defaults.HOST,
    port: int = defaults.MONITOR_PORT,
) -> Iterator[str]:
    """Serve from background threads, and give the page's URL. Port 0 picks a free one."""
    with ExitStack() as stack:
        feed = Feed(cluster, drift_topic)
        feed.start()
        stack.callback(feed.stop)
        routes = _Routes(feed, store, TopicWindows(cluster, decoder))
        stack.callback(routes.close)
        port = stack.enter_context(serving(routes.application(loopback=_is_loopback(host)), host, port))
        yield f"http://{f'[{host}]' if ':' in host else host}:{port}/"


class _Routes:
    def __init__(self, feed: Feed, store: Store, windows: TopicWindows) -> None:
        self._feed = feed
        self._store = store
        self._windows = windows
        self._explain_once = lru_cache(_KEPT_EXPLANATIONS)(self._explain)
        # Explanations take turns, so that eager clicking costs neither memory nor a record's quick answer.
        self._explainer = ThreadPoolExecutor(1, "explain")
        self._fetcher = ThreadPoolExecutor(2, "fetch")

    def application(self, *, loopback: bool) -> web.Application:
        app = web.Application(middlewares=[_own_host_only, _errors] if loopback else [_errors])
        app.router.add_get("/", self._page)
        app.router.add_get("/healthz", self._health)
        app.router.add_get("/api/overview", self._overview)
        app.router.add_get("/api/chunks", self._chunks)
        app.router.add_get("/api/record", self._record)
        app.router.add_get("/api/explanation", self._explanation)
        app.on_response_prepare.append(_add_headers)
        return app

    def close(self) -> None:
        for pool in (self._explainer, self._fetcher):
            pool.shutdown(wait=False, cancel_futures=True)

    async def _page(self, _request: web.Request) -> web.Response:
        return web.Response(text=render_page(), content_type="text/html")

    async def _health(self, _request: web.Request) -> web.Response:
        """Healthy without Kafka too: a restart would not bring it back, and the page says what is wrong."""
        if not self._feed.is_alive():
            raise web.HTTPServiceUnavailable(text="The drift topic's reader has stopped.")
        return web.Response(text="ok")

    async def _overview(self, request: web.Request) -> web.Response:
        await self._health(request)
        now = time.time_ns() // 1_000_000
        with self._feed.lock:
            history = self._feed.history
            models = history.overview(now, request.query.get("model"))
        return _json({"epoch": history.epoch, "now": now, "feed": self._feed.status, "models": models})

    async def _chunks(self, request: web.Request) -> web.Response:
        with self._feed.lock:
            chunks = self._feed.history.chunks(*_model_and(request, "start"))
        return _json(chunks)

    async def _record(self, request: web.Request) -> web.Response:
        return await _json_from(self._fetcher, self._feed.fetch, *self._place(request))

    async def _explanation(self, request: web.Request) -> web.Response:
        epoch = self._feed.history.epoch
        return await _json_from(self._explainer, self._explain_once, epoch, *self._place(request))

    def _explain(self, _epoch: str, partition: int, offset: int) -> Explanation:
        record = self._feed.fetch(partition, offset)
        return self._windows.explain(record, self._store.gauge(record.model, record.revision))

    def _place(self, request: web.Request) -> tuple[int, int]:
        with self._feed.lock:
            place = self._feed.history.place(*_model_and(request, "number"))
        if place is None:
            raise web.HTTPNotFound(text="The monitor no longer holds this window.")
        return place


def _model_and(request: web.Request, number: str) -> tuple[str, int]:
    try:
        return request.query["model"], int(request.query[number])
    except (KeyError, ValueError):
        raise web.HTTPBadRequest(text=f"Give model, and {number} as a whole number.") from None


def _json(value: object) -> web.Response:
    return web.Response(body=msgspec.json.encode(value), content_type="application/json")


async def _json_from(
    pool: ThreadPoolExecutor, job: Callable[..., object], *arguments: object
) -> web.Response:
    return _json(await asyncio.wrap_future(pool.submit(job, *arguments)))


@web.middleware
async def _errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except DriftgaugeError as error:
        return web.Response(text=str(error), status=503 if isinstance(error, Unavailable) else 404)


@web.middleware
async def _own_host_only(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Otherwise any web site could read the monitor, by pointing a name of its own at 127.0.0.1."""
    host = request.host.partition("]")[0][1:] if request.host[:1] == "[" else request.host.partition(":")[0]
    if not _is_loopback(host):
        raise web.HTTPForbidden(text="This monitor answers to localhost only. See its --host option.")
    return await handler(request)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


async def _add_headers(_request: web.Request, response: web.StreamResponse) -> None:
    response.headers["Content-Security-Policy"] = f"{security_policy(live=True)}; frame-ancestors 'none'"
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Referrer-Policy"] = "no-referrer"
    response.headers["Cache-Control"] = "no-store"
