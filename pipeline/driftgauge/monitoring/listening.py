"""Opens a server's port."""

from aiohttp import web

from driftgauge.errors import DriftgaugeError


async def listen(runner: web.AppRunner, host: str, port: int, remedy: str) -> int:
    """Returns the port, which the system picks where it is 0."""
    try:
        await web.TCPSite(runner, host, port).start()
    except OSError as error:
        raise DriftgaugeError(f"Cannot listen on {host}:{port}: {error.strerror}. {remedy}") from error
    return int(runner.addresses[0][1])
