"""The long-running process: APScheduler drives the ticks, each in a thread of its own."""

import gc
import logging
import os
import sys
import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger
from filelock import Timeout

from jobs import __version__
from jobs.core.errors import KeeperError
from jobs.core.install import in_image
from jobs.core.log import Log, file_sink, frames
from jobs.engine.keeper import Keeper
from jobs.engine.run import log_failure
from jobs.runner.ticks import Ticks
from jobs.wording.catalogue import say

# Docker sends SIGKILL after 10 s. Every write is safe to abandon, so a slow job is not waited for.
STOP_SECONDS = 3.0
PORT_RETRY_SECONDS = 15


class Every(BaseTrigger):  # type: ignore[misc]
    """Counts from now. IntervalTrigger would list every tick missed during a week's sleep."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime:
        # On round times, so that ticks share one wake-up.
        return datetime.fromtimestamp((now.timestamp() // self._seconds + 1) * self._seconds, UTC)


class _AsJsonLines(logging.Handler):
    def __init__(self, log: Log) -> None:
        super().__init__(logging.WARNING)
        self._log = log

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        level = "error" if record.levelno >= logging.ERROR else "warning"
        self._log.emit(
            "library.message",
            level,
            logger=record.name,
            message=record.getMessage(),
            trace=error and frames(error),
        )


def capture_stray_output(log: Log) -> None:
    """Warnings and crashes become JSON lines too."""

    def crashed(details: Any) -> None:
        log_crash(log, details.exc_value)

    logging.root.handlers = [_AsJsonLines(log)]
    logging.captureWarnings(True)
    # It warns at each tick that finds the last one still running, which is how a long job is meant to go.
    logging.getLogger("apscheduler.scheduler").setLevel(logging.ERROR)
    threading.excepthook = sys.unraisablehook = crashed


def log_crash(log: Log, error: BaseException) -> None:
    log.emit("runner.crashed", "error", reason=type(error).__name__, trace=frames(error))


def serve(keeper: Keeper, sample: bool = False) -> None:
    """Returns once `keeper.stopping` is set. Threads may still run, so end with `leave`."""
    keeper.volume.prepare()
    lock = keeper.volume.lock_file("serve", wait_seconds=0)
    try:
        lock.acquire()
    except Timeout:
        raise KeeperError("already_running", path=keeper.volume.root) from None
    keeper.log.sinks.append(file_sink(keeper.volume))
    ticks = Ticks(keeper)
    try:
        ticks.start()
    except KeeperError as error:
        if error.code != "ledger_damaged":
            raise
        log_failure(keeper, "ledger", error)
    ticks.board.publish()
    settings = keeper.settings
    keeper.log.emit(
        "runner.started",
        version=__version__,
        zone=str(settings.zone),
        sample=sample,
        model=settings.has_model,
    )
    if sample:
        keeper.log.emit(
            "runner.sample",
            "warning",
            message=say("en", "note.sample_in_image" if in_image() else "note.sample"),
        )

    schedule = ticks.schedule()
    if settings.http_port:
        schedule[_web_starter(ticks, sample)] = PORT_RETRY_SECONDS
    scheduler = BackgroundScheduler(
        timezone=UTC,
        executors={"default": ThreadPoolExecutor(len(schedule))},
        job_defaults={"max_instances": 1, "coalesce": True, "misfire_grace_time": None},
    )
    for tick, seconds in schedule.items():
        scheduler.add_job(tick, Every(seconds), next_run_time=datetime.now(UTC))
    gc.freeze()  # what start-up made is there to stay, so collections need not walk it
    scheduler.start()
    _wait_for_stop(keeper, scheduler)

    stopper = threading.Thread(target=scheduler.shutdown, daemon=True)
    stopper.start()
    deadline = time.monotonic() + STOP_SECONDS
    for thread in [stopper, *(thread for thread in threading.enumerate() if thread.name == "command")]:
        thread.join(max(0, deadline - time.monotonic()))
    ticks.board.stopped = True
    ticks.board.attempt("heartbeat", ticks.board.publish)
    keeper.log.emit("runner.stopped")


def leave(log: Log, code: int) -> None:
    """Exit without joining threads, and without tearing a log line."""
    log.close()
    os._exit(code)


def _wait_for_stop(keeper: Keeper, scheduler: Any) -> None:
    last = time.time()
    while not keeper.stopping.is_set():
        time.sleep(0.5)
        if time.time() < last:  # APScheduler would sleep until the clock had caught up
            for job in scheduler.get_jobs():
                job.modify(next_run_time=datetime.now(UTC))
        last = time.time()


def _web_starter(ticks: Ticks, sample: bool) -> Callable[[], None]:
    """A busy port holds up no job: it is a warning, and is tried again."""
    from jobs.web.app import start_server
    from jobs.web.context import Live

    keeper, board = ticks.keeper, ticks.board
    started = threading.Event()
    # Outside the image, `status` knows nothing of the demo's folder.
    hint = "note.sign_in_by_file" if sample and not in_image() else "note.sign_in"

    def start() -> None:
        if started.is_set():
            return
        address: dict[str, Any] = {"host": keeper.settings.http_host, "port": keeper.settings.http_port}
        try:
            start_server(Live(keeper, ticks.watch, board.status, ticks.settings_changed, board.wake))
        except (OSError, ValueError) as error:
            if board.http_problem is None:
                keeper.log.emit(
                    "http.failed", "warning", **address, message=f"{say('en', 'warning.http_down')} ({error})"
                )
            board.http_problem = {"code": "http_down"}
        else:
            started.set()
            board.http_problem = None
            keeper.log.emit(
                "http.listening", "info", **address, message=say("en", hint, path=keeper.volume.token)
            )

    return start
