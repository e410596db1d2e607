import os
import shutil
import threading

import pytest
import uvicorn
from playwright.sync_api import sync_playwright

from agents.apps.table.config import TableConfig
from agents.apps.table.server import application
from agents.apps.table.serving import listen
from agents.apps.table.store import SessionStore
from tests.support.browser_table import Table

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_STAY_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


@pytest.fixture(scope="module")
def browser():
    """The Chromium that CHROMIUM names, or one on the PATH, or else Playwright's own."""
    path = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, _NAMES)), None)
    with sync_playwright() as playwright:
        if path is None and not shutil.which(playwright.chromium.executable_path):
            missing = "no Chromium: install it, or run `playwright install chromium`"
            (pytest.fail if os.environ.get("CI") else pytest.skip)(missing)
        browser = playwright.chromium.launch(executable_path=path, args=_STAY_OFFLINE)
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    """A page on which an uncaught error, a refused script or an outside request fails the test."""
    context = browser.new_context(
        viewport={"width": 1280, "height": 800}, reduced_motion="reduce", has_touch=True
    )
    page, faults = context.new_page(), []
    page.set_default_timeout(30_000)

    def on_console(message):
        is_refusal = message.text.startswith("Failed to load resource")  # As of an illegal move.
        if message.type == "error" and not is_refusal:
            faults.append(message.text)

    def on_request(request):
        if not request.url.startswith(("http://127.0.0.1:", "file:", "data:", "blob:")):
            faults.append(request.url)

    page.on("pageerror", faults.append)
    page.on("console", on_console)
    page.on("request", on_request)
    yield page
    context.close()
    assert not faults


@pytest.fixture
def sit(page, tmp_path):
    servers = []

    def stop_all():
        for server, thread, _ in servers:
            server.should_exit = True
            thread.join()

    def open_table(setup=None, start=None, opponent="greedy", restart=False, reload=True, **terms):
        """A restart serves on the last server's port."""
        if restart:
            stop_all()
        host = TableConfig(
            setup or start.setup, [opponent], "greedy", tmp_path / "records", seed=1, **terms
        )
        if start:
            deal = host.deal
            host.deal = lambda: (start.clone(), deal()[1])
        host.warm_up()
        room, listener = SessionStore(host), listen(servers[-1][2] if restart else 0)
        server = uvicorn.Server(uvicorn.Config(application(room), log_level="warning", ws="none"))
        port = listener.getsockname()[1]
        servers.append((server, threading.Thread(target=server.run, args=[[listener]]), port))
        servers[-1][1].start()
        if not restart:
            page.goto(f"http://127.0.0.1:{port}/")
        elif reload:
            page.reload()
        table = Table(page, room)
        table.settle()
        return table

    yield open_table
    stop_all()
