import pytest

from tests.support.dsh import Dsh


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")  # shared, since DSH unpacks itself into each new one


@pytest.fixture
def dsh(world, home):
    made = Dsh(world, home)
    yield made
    made.chat.close()
