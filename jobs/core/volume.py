"""The folder shared with the DSH plugin, and the locks kept in it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from jobs.core.errors import KeeperError
from jobs.core.files import PRIVATE_FILE, PRIVATE_FOLDER

if TYPE_CHECKING:
    from filelock import BaseFileLock

LOCK_WAIT_SECONDS = 120


class Volume:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.reminder = root / "reminder.md"
        self.memory = root / "memory.md"
        self.status = root / "status.json"
        self.masks = root / "masks.json"
        self.saved_settings = root / "settings.json"
        self.diary_changes = root / "diary-changes.json"
        self.token = root / "token"
        self.ledger = root / "ledger.db"
        self.ledger_lost = root / "ledger.lost"
        self.ledger_made = root / "ledger.made"
        self.model_exchange = root / "model"
        self.store_exchange = root / "store"
        self.requests = root / "requests"
        self.replies = root / "replies"
        self.snapshots = root / "snapshots"
        self.diary_backups = root / "diary-backups"
        self.locks = root / "locks"
        self.log = root / "logs" / "keeper.jsonl"
        self._saw_ledger = False  # all that tells, when the whole volume is deleted under `serve`

    def prepare(self) -> None:
        try:
            for folder in self.root, self.requests, self.replies, self.snapshots, self.locks, self.log.parent:
                folder.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
        except OSError as error:
            raise KeeperError("volume_unwritable", path=self.root, cause=error.strerror) from error

    def purge_snapshot(self, run: str) -> Path:
        return self.snapshots / f"purge-{run}.db"

    def note_ledger(self) -> None:
        self._saw_ledger = True
        if not self.ledger_made.exists():
            with suppress(OSError):  # a read-only volume can still be read
                self.ledger_made.touch(PRIVATE_FILE)

    def has_had_a_ledger(self) -> bool:
        return self._saw_ledger or self.ledger_made.exists() or any(self.snapshots.glob("*.db"))

    @contextmanager
    def locked(self, name: str) -> Iterator[None]:
        """Wait for a lock and hold it."""
        from filelock import Timeout

        self.prepare()
        lock = self.lock_file(name)
        try:
            lock.acquire()
        except Timeout:
            raise KeeperError("busy", name=name, seconds=LOCK_WAIT_SECONDS) from None
        try:
            yield
        finally:
            lock.release()

    def lock_file(self, name: str, wait_seconds: float = LOCK_WAIT_SECONDS) -> BaseFileLock:
        from filelock import FileLock  # slow to import, and `health` takes no lock

        return FileLock(self.locks / f"{name}.lock", timeout=wait_seconds, mode=PRIVATE_FILE)
