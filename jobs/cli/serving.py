"""Starting the runner, for `serve` and `demo`. All that they print is JSON lines."""

import os
import platform
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack

from jobs.cli.console import print_line
from jobs.core.errors import KeeperError, as_keeper_error
from jobs.setup.plugin_files import has_copy, write_copy
from jobs.wording.problems import describe_error

_TRIMMABLE_HEAP = {"PYTHONMALLOC": "malloc", "MALLOC_ARENA_MAX": "1"}


def _restart_with_a_trimmable_heap() -> None:
    """Python's own allocator keeps what a large pass has used. The choice can only be made at start-up."""
    if platform.libc_ver()[0] == "glibc" and "PYTHONMALLOC" not in os.environ:
        os.execve(sys.executable, sys.orig_argv, os.environ | _TRIMMABLE_HEAP)


def run_until_stopped(prepare_sample: Callable[[ExitStack], None] | None = None) -> None:
    _restart_with_a_trimmable_heap()
    stopping = threading.Event()
    # Before the slow imports, so that an early stop is clean too.
    for number in signal.SIGTERM, signal.SIGINT:
        signal.signal(number, lambda *_: stopping.set())
    from jobs.core.log import Log
    from jobs.engine.keeper import Keeper
    from jobs.runner import serve as runner
    from jobs.settings.load import load

    log, code = Log(print_line), 0
    runner.capture_stray_output(log)
    try:
        with ExitStack() as cleanup:
            if prepare_sample:
                prepare_sample(cleanup)
            keeper = Keeper(load(), log, stopping=stopping)
            if has_copy(keeper.volume.root):  # after an upgrade, DSH's next start loads this release's
                write_copy(keeper.volume.root)
            runner.serve(keeper, sample=prepare_sample is not None)
    except (KeeperError, OSError) as error:
        known = as_keeper_error(error)
        log.emit("runner.failed", "error", reason=known.code, message=describe_error(known, "en"))
        code = known.exit_code
    except Exception as error:
        runner.log_crash(log, error)
        code = 1
    runner.leave(log, code)
