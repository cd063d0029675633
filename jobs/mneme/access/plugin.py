"""A store that only the plugin opens. Reads come from its copy, and writes go to it as batches."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from sqlite_utils import Database

from jobs.core.errors import KeeperError
from jobs.mneme.access.link import COPY_OPTIONS, Copy, Link
from jobs.mneme.connection import connect
from jobs.mneme.rows import Row
from jobs.mneme.store import Store
from jobs.mneme.writing.operations import Batch, Receipt


class PluginStore(Store):
    """It reads a working copy, which lacks the rows of mneme's logs, until something asks for those."""

    def __init__(self, path: Path, folder: Path) -> None:
        self._link = Link(folder, path)
        self._behind = self._is_whole = False
        self._copy, db = self._link.read()
        self.copied_at = datetime.now(UTC)
        with _closing_on_failure(db):
            super().__init__(path, db, self._copy.inode)

    @property
    def db(self) -> Database:
        if self._behind:
            self.refresh()
        return self._db

    @db.setter
    def db(self, db: Database) -> None:
        self._db = db

    def query(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        self._cover(sql)
        return super().query(sql, parameters)

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> Iterator[Row]:
        self._cover(sql)
        return super().rows(sql, parameters)

    def include_logs(self) -> None:
        if self._copy.without:
            self._is_whole = self._behind = True

    def back_up(self, target: Path) -> None:
        was_whole = self._is_whole
        self.include_logs()
        try:
            super().back_up(target)
        finally:
            self._is_whole, self._behind = was_whole, True

    def close(self) -> None:
        self._let_go(keeping=None)

    def refresh(self) -> None:
        copy, db = self._link.read(self._is_whole)
        self._let_go(keeping=copy)
        self._copy, self._db, self._behind, self.copied_at = copy, db, False, datetime.now(UTC)
        if copy.inode != self.identity:
            self._behind = True
            raise KeeperError("store_replaced", path=self.path)

    def commit(self, batch: Batch) -> Receipt:
        self._behind = True  # first, since a batch with no answer may have been applied
        if batch.scrub:
            (self._link.folder / "compacted").unlink(missing_ok=True)
        receipt = self._link.commit(batch, self.identity)
        if batch.scrub:
            self._is_whole = False  # an erasure commits many times, and a whole copy can be large
            self.refresh()  # the old copy holds the text
        return receipt

    def _cover(self, sql: str) -> None:
        """A query that names a log would find it empty in the working copy."""
        if any(table in sql for table in self._copy.without):
            self.include_logs()

    def _let_go(self, keeping: Copy | None) -> None:
        self._db.conn.close()
        if self._copy.name.endswith(".whole") and self._copy != keeping:
            with suppress(OSError):  # the plugin removes it later
                (self._link.folder / self._copy.name).unlink()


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
