import errno
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.model_server import Loopback, ModelServer
from tests.support.plugin import Plugin
from tests.support.world import ROOT, World

# Hundreds of tests start the command, and each start would compile all its modules anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# These run with the store opened directly, and again through the plugin. The second list does so with --long.
BOTH_WAYS = (
    "mneme/test_store.py",
    "mneme/test_writes.py",
    "purge/test_purge.py",
    "purge/test_kept.py",
    "undo/",
    "edit/",
)
BOTH_WAYS_WHEN_LONG = (
    "triage/test_job.py",
    "triage/test_parts.py",
    "review/test_suggesting.py",
    "runner/test_tools.py",
    "mneme/test_mirror.py",
    "persona/",
    "erase/",
    "backup/",
    "engine/test_clock.py",
    "engine/test_failures.py",
    "engine/test_order.py",
)


def pytest_configure(config):
    config.addinivalue_line("markers", "direct_only: is about opening the store ourselves")
    # No test may depend on this machine's language, or on a real install or store.
    for name in [name for name in os.environ if "MNEME_" in name or name in ("DSH_HOME", "LANGUAGE")]:
        del os.environ[name]
    os.environ["LC_ALL"] = "C.UTF-8"


def pytest_generate_tests(metafunc):
    names = BOTH_WAYS + (BOTH_WAYS_WHEN_LONG if metafunc.config.getoption("--long") else ())
    is_listed = metafunc.definition.path.relative_to(ROOT / "tests").as_posix().startswith(names)
    if (
        is_listed
        and "world" in metafunc.fixturenames
        and not metafunc.definition.get_closest_marker("direct_only")
    ):
        metafunc.parametrize("way", ["direct", "plugin"])


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="run the fault tests at full length")


@pytest.fixture
def long(request):
    return request.config.getoption("--long")


@pytest.fixture
def way():
    return "direct"


@pytest.fixture
def world(tmp_path, monkeypatch, way):
    made = World(tmp_path, monkeypatch)
    if way == "plugin":
        made.set(store_access="plugin")
        made.plugins.append(Plugin(made.data, made.store.folder).start())
    yield made
    made.close()


@pytest.fixture
def model(world):
    server = ModelServer()
    world.set(llm_base_url=server.url)
    yield server
    server.close()


@pytest.fixture
def pings():
    server = Loopback()
    yield server
    server.close()


@pytest.fixture
def refusing_renames(monkeypatch):
    """Call it, and each file's first rename into the folder fails, as while a Windows scanner has it open."""

    def start(folder):
        real, refused = Path.replace, set()

        def replace(draft, target):
            if target.is_relative_to(folder) and target not in refused:
                refused.add(target)
                raise PermissionError(errno.EACCES, "in use")
            return real(draft, target)

        monkeypatch.setattr(Path, "replace", replace)
        return refused

    return start


@pytest.fixture
def start_plugin(world):
    def start(memory=None, leads=True, **options):
        world.plugins.append(Plugin(world.data, memory or world.store.folder, **options).start(leads))
        return world.plugins[-1]

    return start
