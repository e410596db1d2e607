import os
import shutil
import threading
from types import SimpleNamespace

import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from agents.apps.table.config import TableConfig
from agents.apps.table.server import application, listen
from agents.apps.table.store import SessionStore
from tests.support.browser_table import Table

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_STAY_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
# The page ignores a gesture that comes soon after another. This clock moves on by `tick` at each
# reading, so no test depends on how fast the machine is.
_CLOCK = "window.tick = 2000; { let now = 0; Date.now = () => (now += window.tick); }"

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser():
    """Launch the Chromium that CHROMIUM names, or one on the PATH, or else Playwright's own."""
    path = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, _NAMES)), None)
    with sync_playwright() as playwright:
        if path is None and not shutil.which(playwright.chromium.executable_path):
            missing = "no Chromium: install it, or run `playwright install chromium`"
            (pytest.fail if os.environ.get("CI") else pytest.skip)(missing)
        browser = playwright.chromium.launch(executable_path=path, args=_STAY_OFFLINE)
        yield browser
        browser.close()


@pytest.fixture(scope="package")
def tab(browser):
    """Return the one tab that all tests use, and a list of its errors and outside requests."""
    context = browser.new_context(reduced_motion="reduce", has_touch=True)
    context.add_init_script(_CLOCK)
    page, errors = context.new_page(), []

    def on_console(message):
        is_refusal = message.text.startswith("Failed to load resource")  # As for an illegal move.
        if message.type == "error" and not is_refusal:
            errors.append(message.text)

    def on_request(request):
        if not request.url.startswith(("http://127.0.0.1:", "file:", "data:", "blob:")):
            errors.append(request.url)

    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", on_console)
    page.on("request", on_request)
    return page, errors


@pytest.fixture
def page(tab):
    """Return a blank page. An uncaught error, a refused script or an outside request fails."""
    page, errors = tab
    errors.clear()
    page.set_viewport_size({"width": 1280, "height": 800})
    page.emulate_media(reduced_motion="reduce", color_scheme="light", media="screen")
    yield page
    for other in page.context.pages[1:]:
        other.close()
    page.unroute_all()
    page.goto("about:blank")
    assert not errors


@pytest.fixture(scope="package")
def server():
    """Serve on loopback whatever application a test puts in `app`."""
    listener = listen(0)
    shared = SimpleNamespace(url=f"http://127.0.0.1:{listener.getsockname()[1]}/", compiled=set())

    async def forward(scope, receive, send):
        await shared.app(scope, receive, send)

    server = uvicorn.Server(uvicorn.Config(forward, log_level="warning", ws="none", lifespan="off"))
    thread = threading.Thread(target=server.run, args=[[listener]])
    thread.start()
    yield shared
    server.should_exit = True
    thread.join()


@pytest.fixture
def sit(page, server, tmp_path, few_hint_worlds):
    def open_table(setup=None, start=None, opponent="greedy", restart=False, reload=True, **flags):
        """Start a table. After a restart, the browser keeps its address and its storage."""
        setup = setup or start.setup
        config = TableConfig(setup, [opponent], "greedy", tmp_path / "records", seed=1, **flags)
        if start:
            deal = config.deal
            config.deal = lambda: (start.clone(), deal()[1])
        if (setup.game, setup.preset) not in server.compiled:  # No wait may include a compile.
            config.warm_up()
            server.compiled.add((setup.game, setup.preset))
        store = SessionStore(config)
        server.app = application(store)
        if not restart:
            storage = {"origin": server.url.rstrip("/"), "storageTypes": "local_storage"}
            page.context.new_cdp_session(page).send("Storage.clearDataForOrigin", storage)
            page.goto(server.url)
        elif reload:
            page.reload()
        table = Table(page, store)
        table.settle()
        return table

    return open_table
