import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from driftgauge.formats.store import Store
from driftgauge.formats.wire import Decoder
from driftgauge.monitoring.server import running_monitor
from driftgauge.streaming.settings import Cluster
from tests.support.needs import need


@pytest.fixture(scope="module")
def browser():
    """Not for the session: Playwright holds this thread's event loop for as long as it runs."""
    need(shutil.which("chromium"), "the browser tests need chromium")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    """A tab whose console must stay free of errors. A test that expects one takes it out of `page.errors`."""
    with browser.new_context(viewport={"width": 1440, "height": 900}, timezone_id="UTC") as context:
        page = context.new_page()
        page.errors = []
        page.on("console", lambda line: line.type in ("error", "warning") and page.errors.append(line.text))
        page.on("pageerror", lambda error: page.errors.append(str(error)))
        yield page
        assert page.errors == []


@pytest.fixture
def monitors():
    """Closing it stops the monitors that `serve` has started."""
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def serve(monitors, bootstrap, unique, tmp_path):
    """Start a monitor on the drift topic named `unique`, and return its URL."""

    def start(port=0, address=bootstrap):
        store = Store(tmp_path / "store")
        return monitors.enter_context(
            running_monitor(Cluster(address), store, Decoder(), drift_topic=unique, port=port)
        )

    return start
