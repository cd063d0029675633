import json
import subprocess
from pathlib import Path

import pytest

from jobs.brief.index import read_index
from jobs.brief.job import build_brief
from tests.support.plugin import node


class Sessions:
    def __init__(self, world):
        command = [
            node(),
            "--no-warnings",
            Path(__file__).with_name("session_host.mjs"),
            world.data,
            world.store.folder,
        ]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
        )

    def step(self, message="", session=None, **header):
        """The texts that the plugin adds, by kind. With no `session`, a new one opens."""
        news = self._ask(session=session, header=header, message=message)
        return {part["sections"][0]["name"].removeprefix("keeper-"): part["text"] for part in news}

    def heard(self, message="", session=None, **header):
        return "\n".join(self.step(message, session, **header).values())

    def find(self, query, **header):
        return self._ask(find=query, header=header)

    def _ask(self, **request):
        print(json.dumps(request), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())


@pytest.fixture
def plugin(world):
    sessions = Sessions(world)
    yield sessions
    sessions.process.communicate()


@pytest.fixture
def build(world):
    def built(**settings):
        keeper = world.keeper(**settings)
        build_brief(keeper)
        return read_index(keeper.volume)

    return built
