"""JSON log lines. They leave the machine, so they hold ids and codes, never memory or diary text."""

import json
import logging
import threading
import traceback
from collections.abc import Callable, Iterable
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import Any

from jobs.core.clock import Clock, system_clock, to_iso
from jobs.core.files import PRIVATE_FILE
from jobs.core.volume import Volume

LOG_FILE_BYTES = 5_000_000
OLD_LOG_FILES = 3

Sink = Callable[[str], None]
_encode = json.JSONEncoder(ensure_ascii=False, default=str).encode


class Log:
    def __init__(self, *sinks: Sink, clock: Clock = system_clock) -> None:
        self.sinks = list(sinks)
        self._clock = clock
        self._lock = threading.RLock()
        self._failing: set[Sink] = set()

    def emit(self, event: str, level: str = "info", **fields: Any) -> None:
        self.emit_all(event, level, [fields])

    def emit_all(self, event: str, level: str, records: Iterable[dict[str, Any]]) -> None:
        head = {"ts": to_iso(self._clock()), "level": level, "event": event}
        lines = [_encode(head | {k: v for k, v in fields.items() if v is not None}) for fields in records]
        if not lines:
            return
        with self._lock:
            for sink in self.sinks:
                self._send(sink, "\n".join(lines))

    def close(self) -> None:
        """Wait briefly for a line that is being written, and let no other begin."""
        self._lock.acquire(timeout=1)

    def _send(self, sink: Sink, text: str) -> None:
        try:
            sink(text)
        except OSError as error:  # a full disk or a closed pipe must not stop a job half-way
            if sink not in self._failing:
                self._failing.add(sink)
                self.emit("log.failed", "warning", message=error.strerror)
        else:
            self._failing.discard(sink)


def frames(error: BaseException) -> list[str]:
    """Where an error arose, without the values that a traceback's message might quote."""
    stack = traceback.extract_tb(error.__traceback__)
    return [f"{Path(frame.filename).name}:{frame.lineno} {frame.name}" for frame in stack]


class _RaisingHandler(RotatingFileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        raise  # the default prints to stderr and carries on


def file_sink(volume: Volume) -> Sink:
    """Appends to the volume's rotated log, which `serve` and commands share."""

    def append(text: str) -> None:
        with volume.lock_file("log", wait_seconds=5):
            volume.log.touch(PRIVATE_FILE)
            handler = _RaisingHandler(
                volume.log, "a", LOG_FILE_BYTES, OLD_LOG_FILES, "utf-8", errors="backslashreplace"
            )
            try:
                handler.emit(logging.makeLogRecord({"msg": text}))
            finally:
                handler.close()

    return append
