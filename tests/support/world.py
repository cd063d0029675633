"""One user's folders and settings, and the ways to run dsh-keeper on them."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

import pytest

from jobs.core.log import Log
from jobs.engine.keeper import Keeper
from jobs.settings.load import load
from jobs.wording.problems import describe_error
from tests.support.stores import MnemeStore

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"
COMMAND = [sys.executable, "-m", "jobs"]


def wait_for(condition, seconds=40):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)
    return found


def saying(pattern):
    """For `pytest.raises(check=...)`: the error, in English, matches."""
    return lambda error: bool(re.search(pattern, describe_error(error, "en")))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def program(name):
    if path := shutil.which(name):
        return path
    return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")


def needs_shared(path):
    if not (SHARED / path).exists():
        pytest.skip(f"../shared/{path} is absent")
    return SHARED / path


@cache
def documented_events():
    """Each event in docs/log.md, with the fields that its lines may have."""
    fields, events = re.split("^## Events", (ROOT / "docs/log.md").read_text("utf-8"), flags=re.MULTILINE)

    def cells(text):
        rows = (line.split("|")[1:3] for line in text.splitlines() if line.startswith("| `"))
        return [[re.findall(r"`([\w.]+)`", re.sub(r"\(.*?\)", "", cell)) for cell in row] for row in rows]

    common = {name for names, _ in cells(fields) for name in names}
    return {event: common | set(own) for names, own in cells(events) for event in names}


def check_documented(lines):
    for line in lines:
        assert {"ts", "level", "event"} <= line.keys() <= documented_events()[line["event"]], line


class Clock:
    """The real time, moved by an offset."""

    def __init__(self):
        self.offset = timedelta()
        self.frozen = None

    def __call__(self):
        return (self.frozen or datetime.now(UTC)) + self.offset

    def set(self, text):
        self.frozen, self.offset = datetime.fromisoformat(text).astimezone(UTC), timedelta()

    def advance(self, **amount):
        self.offset += timedelta(**amount)


class Server:
    """A real process whose stdout must be JSON lines."""

    def __init__(self, command, output, **options):
        self.output, self.errors = output, output.with_suffix(".err")
        with output.open("wb") as out, self.errors.open("wb") as err:
            self.process = subprocess.Popen(command, stdout=out, stderr=err, **options)

    def lines(self, event=None, **fields):
        lines = [json.loads(line) for line in self.output.read_bytes().split(b"\n")[:-1]]
        return matching(lines, event, fields)

    def wait(self, event, **fields):
        return wait_for(lambda: self.lines(event, **fields))[-1]

    def stop(self):
        self.process.terminate()
        return self.process.wait(20)


def matching(lines, event, fields):
    return [line for line in lines if event in (None, line["event"]) and fields.items() <= line.items()]


class World:
    def __init__(self, root, monkeypatch):
        self.root, self._monkeypatch = root, monkeypatch
        self.data, self.diary = root / "keeper", root / "我的 日记"
        self.state = root / ".dsh-diary-relation-check" / "state.json"
        self.clock, self.lines, self.servers, self.plugins = Clock(), [], [], []
        for name in [
            name for name in os.environ if name.startswith("KEEPER_") or name.lower().endswith("_proxy")
        ]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("TZ", "UTC")
        monkeypatch.setenv("DSH_HOME", str(root / ".dsh"))
        monkeypatch.setenv("XDG_CONFIG_HOME", str(root / ".config"))
        monkeypatch.chdir(root)
        self.set(data_dir=self.data, memory_dir=root / "记忆 库", http_port=0, debounce_ms=200, cache_ms=100)
        self.store = MnemeStore(root / "记忆 库")

    def set(self, /, **settings):
        for name, value in settings.items():
            self._monkeypatch.setenv("TZ" if name == "tz" else f"KEEPER_{name.upper()}", str(value))

    def use_schema(self, schema):
        shutil.rmtree(self.store.folder)
        self.store = MnemeStore(self.store.folder, schema)

    def write_diary(self, *names, text="一些事。", at=None):
        self.diary.mkdir(exist_ok=True)
        self.set(diary_dir=self.diary)
        for name in names:
            (self.diary / name).write_text(text, "utf-8")
            moment = (datetime.fromisoformat(at) if at else self.clock()).timestamp()
            os.utime(self.diary / name, (moment, moment))

    def keeper(self, /, **settings):
        self.set(**settings)
        log = Log(lambda text: self.lines.extend(map(json.loads, text.split("\n"))), clock=self.clock)
        return Keeper(load(), log, self.clock)

    def logged(self, event=None, **fields):
        return matching(self.lines, event, fields)

    def text(self, name):
        return (self.data / name).read_text("utf-8") if (self.data / name).exists() else ""

    def cli(self, *arguments, code=0):
        done = subprocess.run(
            [*COMMAND, *arguments], capture_output=True, text=True, stdin=subprocess.DEVNULL
        )
        assert done.returncode == code and "Traceback" not in done.stderr, done.stdout + done.stderr
        return done.stdout + done.stderr if code else done.stdout

    def start(self, *arguments, **options):
        self.servers.append(
            Server([*COMMAND, *arguments], self.root / f"out{len(self.servers)}.jsonl", **options)
        )
        return self.servers[-1]

    def serve(self, **settings):
        self.set(**settings)
        server = self.start("serve")
        server.wait("runner.started")
        return server

    def close(self):
        for plugin in self.plugins:
            plugin.kill()
        for server in self.servers:
            server.process.kill()
            server.process.wait()
        for server in self.servers:
            check_documented(server.lines())
            assert not server.lines("runner.crashed") and not server.lines(reason="internal")
        check_documented(self.lines)
