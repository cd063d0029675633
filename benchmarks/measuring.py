"""Running dsh-keeper on scratch folders, and reporting figures beside their goals."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from jobs.core.log import Log
from jobs.engine.keeper import Keeper
from jobs.settings.load import load
from tests.support.world import Server, free_port

COMMAND = [sys.executable, "-m", "jobs"]


def report(name: str, value: float, unit: str, limit: float | None = None, at_least: bool = False) -> None:
    verdict = ""
    if limit is not None:
        met = value >= limit if at_least else value <= limit
        verdict = f"goal {limit:.3g}: {'met' if met else 'MISSED'}"
    print(f"{name:62}{value:9.3f} {unit:4}{verdict}", flush=True)


def configure(folder: Path, **settings: object) -> Keeper:
    """Point this process and its children at `folder`."""
    for name in [name for name in os.environ if name.startswith("KEEPER_")]:
        del os.environ[name]
    folder.mkdir(exist_ok=True)
    os.environ["TZ"] = "UTC"
    (folder / "keeper.yml").touch()
    places = {"config": folder / "keeper.yml", "memory_dir": folder / "memory", "data_dir": folder / "keeper"}
    os.environ.update(
        {f"KEEPER_{k.upper()}": str(v) for k, v in (places | {"http_port": free_port()} | settings).items()}
    )
    return Keeper(load(), Log())


@dataclass(frozen=True)
class Cost:
    cpu_seconds: float
    wall_seconds: float
    peak_mb: float


def run_command(*arguments: str) -> Cost:
    # Through a small parent: a child starts with the peak memory of the process that forked it.
    script = (
        "import json, resource, subprocess, sys, time; began = time.monotonic();"
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
        "use = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(json.dumps([use.ru_utime + use.ru_stime, time.monotonic() - began, use.ru_maxrss / 1024]))"
    )
    return Cost(*json.loads(subprocess.check_output([sys.executable, "-c", script, *COMMAND, *arguments])))


@contextmanager
def serving(folder: Path) -> Iterator[tuple[Server, psutil.Process]]:
    server = Server([*COMMAND, "serve"], folder / "out.jsonl")
    try:
        server.wait("http.listening")
        time.sleep(3)
        yield server, psutil.Process(server.process.pid)
    finally:
        began = time.monotonic()
        server.stop()
        report("  SIGTERM to exit", time.monotonic() - began, "s", 5)


def cpu_seconds(process: psutil.Process) -> float:
    return float(sum(process.cpu_times()[:2]))
