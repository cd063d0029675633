"""A store that only the plugin opens. Reads come from its copy, and writes go to it as batches."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from sqlite_utils import Database

from jobs.core.errors import KeeperError
from jobs.mneme.access.link import COPY_OPTIONS, Link
from jobs.mneme.connection import connect
from jobs.mneme.store import Store
from jobs.mneme.writing.operations import Batch, Receipt


class PluginStore(Store):
    def __init__(self, path: Path, folder: Path) -> None:
        self._link = Link(folder, path)
        self._behind = False
        copy, db = self._link.read()
        self.copied_at = datetime.now(UTC)
        with _closing_on_failure(db):
            super().__init__(path, db, copy.inode)

    @property
    def db(self) -> Database:
        if self._behind:
            self.refresh()
        return self._db

    @db.setter
    def db(self, db: Database) -> None:
        self._db = db

    def close(self) -> None:
        self._db.conn.close()

    def refresh(self) -> None:
        copy, db = self._link.read()
        if copy.inode != self.identity:
            db.conn.close()
            raise KeeperError("store_replaced", path=self.path)
        self.close()
        self._db, self._behind, self.copied_at = db, False, datetime.now(UTC)

    def commit(self, batch: Batch) -> Receipt:
        self._behind = True  # first, since a batch with no answer may have been applied
        if batch.scrub:
            (self._link.folder / "compacted").unlink(missing_ok=True)
        receipt = self._link.commit(batch, self.identity)
        if batch.scrub:
            self.refresh()  # the old copy holds the text
        return receipt


class _LastCopy(Store):
    stale = True

    def __init__(self, path: Path, copy: Path) -> None:
        self.copied_at = datetime.fromtimestamp(copy.stat().st_mtime, UTC)
        db = connect(copy, COPY_OPTIONS)
        with _closing_on_failure(db):
            super().__init__(path, db, identity=0)

    def commit(self, batch: Batch) -> Receipt:
        raise KeeperError("dsh_closed")


def open_last_copy(path: Path, folder: Path) -> Store:
    for copy in sorted(folder.glob("*.copy"), reverse=True):  # each name begins with its time
        with suppress(FileNotFoundError):
            return _LastCopy(path, copy)
    raise KeeperError("dsh_closed")


@contextmanager
def _closing_on_failure(db: Database) -> Iterator[None]:
    try:
        yield
    except BaseException:
        db.conn.close()
        raise
