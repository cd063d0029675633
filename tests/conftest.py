import pytest
from hypothesis import HealthCheck, settings

from tests.support.model_server import ModelServer
from tests.support.world import World

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="run the fault tests at full length")


@pytest.fixture
def long(request):
    return request.config.getoption("--long")


@pytest.fixture
def world(tmp_path, monkeypatch):
    made = World(tmp_path, monkeypatch)
    yield made
    made.close()


@pytest.fixture
def model(world):
    server = ModelServer()
    world.set(llm_base_url=server.url)
    yield server
    server.close()
