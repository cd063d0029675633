import json

import pytest

from tests.support.world import free_port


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
