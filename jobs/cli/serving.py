"""`serve` and `demo`. All that they print is JSON lines."""

from __future__ import annotations

import os
import platform
import shutil
import signal
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import click

from jobs.cli.console import print_line
from jobs.core.errors import KeeperError, UsageError, as_keeper_error
from jobs.wording.problems import describe_error

if TYPE_CHECKING:
    from jobs.settings.load import Configuration

# All else in the environment could point the demo at something real.
_KEPT_IN_DEMO = ("KEEPER_LANGUAGE", "KEEPER_HTTP_HOST", "KEEPER_HTTP_PORT", "KEEPER_HTTP_ALLOWED_HOSTS")
_TRIMMABLE_HEAP = {"PYTHONMALLOC": "malloc", "MALLOC_ARENA_MAX": "1"}


@click.command()
def serve() -> None:
    """Run the scheduler until it is stopped."""
    _run(lambda _: _configuration(), sample=False)


@click.command()
@click.option(
    "--at", type=click.Path(path_type=Path), help="A folder to create for the sample, and remove after."
)
def demo(at: Path | None) -> None:
    """Serve a built-in sample store and diary from throwaway storage, with no model."""

    def prepare(cleanup: ExitStack) -> Configuration:
        from jobs.core.clock import system_clock
        from jobs.demo.sample import write_sample

        if at and at.exists():
            raise UsageError("demo_folder_exists", path=at)
        root = at.absolute() if at else Path(tempfile.mkdtemp(prefix="dsh-keeper-demo-"))
        root.mkdir(exist_ok=True)
        cleanup.callback(shutil.rmtree, root, ignore_errors=True)
        for name in [name for name in os.environ if name.startswith("KEEPER_") and name not in _KEPT_IN_DEMO]:
            del os.environ[name]
        places = {
            "MEMORY_DIR": "memory",
            "DIARY_DIR": "diary",
            "DATA_DIR": "keeper",
            "STATE_FILE": "keeper/state.json",
            "CONFIG": "keeper.yml",
        }
        os.environ.update({f"KEEPER_{name}": str(root / place) for name, place in places.items()})
        os.environ["DSH_KEEPER_DEMO"] = "1"  # the sign-in page must say where this token is
        (root / "keeper.yml").touch()
        configuration = _configuration()
        write_sample(root / "memory", root / "diary", system_clock().astimezone(configuration.settings.zone))
        return configuration

    _run(prepare, sample=True)


def _configuration() -> Configuration:
    from jobs.settings.load import load

    return load()


def _restart_with_a_trimmable_heap() -> None:
    """Python's own allocator keeps what a large pass has used. The choice can only be made at start-up."""
    if platform.libc_ver()[0] == "glibc" and "PYTHONMALLOC" not in os.environ:
        os.execve(sys.executable, sys.orig_argv, os.environ | _TRIMMABLE_HEAP)


def _run(prepare: Callable[[ExitStack], Configuration], sample: bool) -> None:
    _restart_with_a_trimmable_heap()
    stopping = threading.Event()
    # Before the slow imports, so that an early stop is clean too.
    for number in signal.SIGTERM, signal.SIGINT:
        signal.signal(number, lambda *_: stopping.set())
    from jobs.core.log import Log
    from jobs.engine.keeper import Keeper
    from jobs.runner import serve as runner

    log, code = Log(print_line), 0
    runner.capture_stray_output(log)
    try:
        with ExitStack() as cleanup:
            runner.serve(Keeper(prepare(cleanup), log, stopping=stopping), sample)
    except (KeeperError, OSError) as error:
        known = as_keeper_error(error)
        log.emit("runner.failed", "error", reason=known.code, message=describe_error(known, "en"))
        code = known.exit_code
    except Exception as error:
        runner.log_crash(log, error)
        code = 1
    runner.leave(log, code)


COMMANDS = [serve, demo]
