import json
import threading

import pytest
from playwright.sync_api import sync_playwright
from werkzeug.serving import make_server

from jobs.diary.watch import DiaryWatch
from jobs.web.app import create_app
from jobs.web.context import Live
from jobs.web.token import read_token
from jobs.wording.catalogue import explain
from tests.support.visitor import Visitor
from tests.support.world import free_port, program


@pytest.fixture
def open_page(world, monkeypatch):
    """Starts `serve`, and returns its address and the sign-in link that `status` prints."""

    def start():
        monkeypatch.delenv("KEEPER_DEBOUNCE_MS")
        server = world.serve(
            http_port=(port := free_port()), trigger_threshold_count=999, trigger_threshold_chars=10**9
        )
        server.wait("http.listening")
        return f"http://127.0.0.1:{port}", json.loads(world.cli("status", "--json"))["page"]

    return start


@pytest.fixture
def site(world):
    """Serves the page from this process, with no scheduler, and returns its address and sign-in link."""
    servers = []

    def start():
        keeper = world.keeper()
        keeper.volume.prepare()
        app = create_app(Live(keeper, DiaryWatch(keeper), dict, lambda: None))
        servers.append(server := make_server("127.0.0.1", 0, app, threaded=True))
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        return address, f"{address}/sign-in?token={read_token(keeper.volume)}"

    yield start
    for server in servers:
        server.shutdown()
    assert not world.logged(reason="internal")
    # Codes that are computed escape test_wording.py, which reads the source.
    decided = {(line["reason"], line["action"]) for line in world.logged("decision")}
    assert [reason for reason, action in decided if explain("zh", reason, action) == reason] == []


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"))
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        context.set_default_timeout(15_000)
        yield context.new_page()


@pytest.fixture
def visit_runner(open_page, page):
    """Starts `serve`, and signs in to its page in Chromium."""

    def start():
        address, link = open_page()
        page.goto(link)
        return Visitor(page, address)

    return start


@pytest.fixture
def visit(site, page):
    """Signs in to the page in Chromium, and opens a path."""

    def start(path="/"):
        address, link = site()
        page.goto(link)
        visitor = Visitor(page, address)
        visitor.open(path)
        return visitor

    return start
