"""Requests to the plugin, as files in the volume. plugin/store-worker.js explains the tickets."""

import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import Field, ValidationError
from sqlite_utils import Database

from jobs.core.errors import KeeperError
from jobs.core.files import replace_bytes
from jobs.mneme.access import wire
from jobs.mneme.access.report import FORMAT, Message, is_gone, read_report
from jobs.mneme.connection import connect, fault
from jobs.mneme.writing.operations import Batch, Receipt

# A copy never changes, so SQLite takes no lock on it and any file share can carry it.
COPY_OPTIONS = "mode=ro&immutable=1"
LIFETIME_SECONDS = 60.0
_POLL_SECONDS = 0.003
_LOOK_SECONDS = 0.1
_TRIES = 20
_ERROR_BY_REFUSAL = {
    "missing": "store_missing",
    "replaced": "store_replaced",
    "other_session": "dsh_closed",
    "expired": "plugin_slow",
    "outdated": "plugin_slow",
}

T = TypeVar("T")


class Copy(Message):
    name: Annotated[str, Field(pattern=r"^[\w-]+\.(copy|whole)$")]
    inode: int
    bytes: int
    without: list[str] = Field(default_factory=list)  # the tables whose rows are left out


class _Answer(Message):
    session: str
    turn: int
    now_ms: int
    refused: str | None = None
    cause: str | None = None
    sqlite: int | None = None
    made: Copy | None = Field(None, alias="copy")
    outcomes: list[str | None] = Field(default_factory=list)
    held_ms: float = 0


class Link:
    def __init__(self, folder: Path, store_path: Path) -> None:
        self.folder = folder
        self._store_path = store_path
        self._ticket: dict[str, object] = {}
        self._clock_offset_ms = 0.0

    def read(self, whole: bool = False) -> tuple[Copy, Database]:
        """A current copy, opened. No batch that was sent before this can still be applied."""
        for _ in range(_TRIES):
            answer = self._ask("whole" if whole else "read", b"{}")
            if (copy := answer.made) is None:
                raise self._failure(answer)
            if self._await(partial(self._has_arrived, copy)):
                try:
                    return copy, connect(self.folder / copy.name, COPY_OPTIONS)
                except KeeperError:
                    if (self.folder / copy.name).exists():
                        raise
        raise KeeperError("plugin_slow")

    def commit(self, batch: Batch, inode: int) -> Receipt:
        for _ in range(_TRIES):
            expires_ms = (time.monotonic() + LIFETIME_SECONDS) * 1000 + self._clock_offset_ms
            request = {"format": FORMAT, "expiresMs": expires_ms, "inode": str(inode), **self._ticket}
            data = wire.to_bytes(request | {"batch": wire.encode(batch)})
            if len(data) > wire.MAX_BATCH_BYTES:
                if len(batch.units) == 1:
                    return Receipt(["too_large_to_send"], 0)
                return self.commit(replace(batch, units=batch.units[: len(batch.units) // 2]), inode)
            answer = self._ask("commit", data)
            if answer.refused != "outdated":  # someone else's read came between, and nothing was applied
                break
        if len(answer.outcomes) != len(batch.units):
            raise self._failure(answer)
        return Receipt(answer.outcomes, answer.held_ms / 1000)

    def _has_arrived(self, copy: Copy) -> bool | None:
        """False if it never will, because another reader's copy has replaced it."""
        with suppress(OSError):
            return (self.folder / copy.name).stat().st_size == copy.bytes or None
        return (
            False
            if any(other.name > copy.name for other in self.folder.glob(f"*{Path(copy.name).suffix}"))
            else None
        )

    def _ask(self, kind: str, data: bytes) -> _Answer:
        request = self.folder / f"{uuid.uuid4().hex}.{kind}"
        reply = request.with_suffix(".answer")
        replace_bytes(request, data)
        try:
            answer = self._await(lambda: _read_answer(reply))
        finally:
            for path in request, reply:
                with suppress(OSError):
                    path.unlink()
        self._ticket = {"session": answer.session, "turn": answer.turn}
        # An expiry is given by the plugin's clock, which a virtual machine's need not match.
        self._clock_offset_ms = answer.now_ms - time.monotonic() * 1000
        return answer

    def _await(self, look: Callable[[], T | None]) -> T:
        began = checked = time.monotonic()
        while (found := look()) is None:
            time.sleep(_POLL_SECONDS)
            if (now := time.monotonic()) - checked < _LOOK_SECONDS:
                continue
            checked = now
            report = read_report(self.folder)
            if report is None or is_gone(self.folder, report):
                if (found := look()) is None:
                    raise KeeperError("dsh_closed")
                break
            if now - began > LIFETIME_SECONDS + report.patience_seconds:
                raise KeeperError("plugin_slow")
        return found

    def _failure(self, answer: _Answer) -> KeeperError:
        if answer.sqlite is not None:
            return fault(self._store_path, answer.sqlite)
        code = _ERROR_BY_REFUSAL.get(answer.refused or "", "plugin_refused")
        path = self._store_path.parent if code == "store_missing" else self._store_path
        return KeeperError(code, path=path, cause=answer.cause or answer.refused)


def _read_answer(path: Path) -> _Answer | None:
    try:
        return _Answer.model_validate_json(path.read_bytes())
    except (OSError, ValidationError):  # not there yet, or not all of it
        return None
