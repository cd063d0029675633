import os

import pytest
from click.testing import CliRunner

from jobs.cli.commands.init import init_command
from tests.support.stores import MnemeStore


class Home:
    """A new user's home folder, with nothing of ours set, and no service manager."""

    def __init__(self, world, monkeypatch):
        self.root = world.root / "我的 家"
        self.root.mkdir()
        for name in [name for name in os.environ if name.startswith(("KEEPER_", "XDG_", "DSH_HOME"))]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("HOME", str(self.root))
        self.programs = world.root / "bin"
        self.programs.mkdir()
        monkeypatch.setenv("PATH", f"{self.programs}{os.pathsep}{os.environ['PATH']}")
        self.program("systemctl", "exit 1")
        self.patch = self.root / ".dsh/cordis.patch.yml"
        self.data = world.data = self.root / ".dsh/keeper"

    def program(self, name, script):
        (self.programs / name).write_text(f"#!/bin/sh\n{script}\n", "utf-8")
        (self.programs / name).chmod(0o755)

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    def store(self, folder=".dsh/memory"):
        (self.root / folder).parent.mkdir(parents=True, exist_ok=True)
        return MnemeStore(self.root / folder)

    def files(self):
        return {path: path.is_file() and path.read_bytes() for path in self.root.rglob("*")}

    def init(self, *arguments, answers=None, code=0):
        text = None if answers is None else "".join(f"{answer}\n" for answer in answers)
        result = CliRunner().invoke(init_command, arguments, input=text)
        assert result.exit_code == code, result.output
        return result.output


@pytest.fixture
def home(world, monkeypatch):
    return Home(world, monkeypatch)
