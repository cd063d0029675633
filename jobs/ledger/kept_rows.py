"""Entries' rows, without vectors, in two files beside the ledger. Neither depends on it.

removed.db has those that have left the store, for good. present.db has those that are there, in case one vanishes.
"""

import base64
import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from sqlite_utils import Database

from jobs.core.errors import KeeperError
from jobs.core.files import PRIVATE_FILE
from jobs.core.memory import Memory
from jobs.core.volume import Volume
from jobs.ledger.database import BUSY_TIMEOUT_SECONDS
from jobs.ledger.tables import AMONG, Meta, Tables, listed
from jobs.mneme.rows import MalformedRow, Row, to_memory
from jobs.mneme.snapshot import among

REMOVED_FILE = "removed.db"
PRESENT_FILE = "present.db"
_FORMAT = 1
_REMOVED_TABLES = """
CREATE TABLE IF NOT EXISTS removed (
    memory TEXT PRIMARY KEY, why TEXT NOT NULL, removed_at TEXT NOT NULL, run_id TEXT, store_id TEXT,
    is_back INTEGER NOT NULL, entry TEXT NOT NULL, referring TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS removed_by_state ON removed (is_back, memory, run_id);
CREATE TABLE IF NOT EXISTS snapshots_read (name TEXT PRIMARY KEY);
"""
_PRESENT_TABLES = """
CREATE TABLE IF NOT EXISTS present (memory TEXT PRIMARY KEY, version TEXT NOT NULL, entry TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
"""
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


@dataclass(frozen=True)
class RemovedEntry:
    row: Row
    why: Literal["purged", "vanished", "replaced"]  # the last: along with its whole store
    removed_at: str  # for a vanished entry, when that was noticed
    run: str | None  # the purge
    store: str | None  # the ledger's name for the store that it left
    references: Mapping[str, list[Row]]  # rows of mneme's other tables that went with it

    @cached_property
    def memory(self) -> Memory:
        return to_memory(self.row | {"stub": self.row.get("_full_content") is not None})

    @property
    def is_readable(self) -> bool:
        try:
            return bool(self.memory)
        except MalformedRow:
            return False


class RemovedRows(Tables):
    """Only `erase` deletes a row here. One whose entry is in the store again is marked, since a store can be put back."""

    def keep(self, entries: Iterable[RemovedEntry], replacing: bool = True) -> None:
        self.run_each(
            f"INSERT OR {'REPLACE' if replacing else 'IGNORE'} INTO removed VALUES (?, ?, ?, ?, ?, 0, ?, ?)",
            (
                (e.row["id"], e.why, e.removed_at, e.run, e.store, _dump(e.row), _dump(e.references))
                for e in entries
            ),
        )

    def entries(self, ids: Collection[str] | None = None, since: str = "") -> list[RemovedEntry]:
        """Those that are not back in the store, newest first."""
        condition, parameters = among("memory", ids)
        sql = f"""SELECT entry, why, removed_at, run_id, store_id, referring FROM removed
                  WHERE NOT is_back AND removed_at >= ? AND {condition} ORDER BY removed_at DESC, rowid"""
        return [
            RemovedEntry(_load(entry), why, removed_at, run, store, _load(referring))
            for entry, why, removed_at, run, store, referring in self.run(sql, since, *parameters)
        ]

    def ids_beginning(self, prefix: str) -> list[str]:
        return self.column("SELECT memory FROM removed WHERE NOT is_back AND instr(memory, ?) = 1", prefix)

    def purges(self) -> set[str]:
        """The runs that have an entry to bring back."""
        return set(self.column("SELECT DISTINCT run_id FROM removed WHERE NOT is_back AND run_id NOTNULL"))

    def mark_back(self, ids: Collection[str] | None, present: Collection[str]) -> None:
        condition, parameters = among("memory", ids)
        marks = self.run(f"SELECT memory, is_back FROM removed WHERE {condition}", *parameters)
        if wrong := [key for key, mark in marks if mark != (key in present)]:
            self.run(f"UPDATE removed SET is_back = NOT is_back WHERE memory {AMONG}", listed(wrong))

    def verify(self) -> None:
        if self.value("PRAGMA quick_check(1)") != "ok":
            error = sqlite3.DatabaseError()
            error.sqlite_errorcode = sqlite3.SQLITE_CORRUPT
            raise error

    def take_in(self, other: Path) -> None:
        """Add another such file's entries. Of two records of one entry, the later stays."""
        self.run("ATTACH ? AS other", str(other))
        self.run("""REPLACE INTO removed SELECT * FROM other.removed AS theirs WHERE NOT EXISTS
                    (SELECT 1 FROM main.removed WHERE memory = theirs.memory AND removed_at >= theirs.removed_at)""")

    def snapshots_read(self) -> set[str]:
        return set(self.column("SELECT name FROM snapshots_read"))

    def note_snapshot(self, name: str) -> None:
        self.run("INSERT OR IGNORE INTO snapshots_read VALUES (?)", name)


class PresentRows(Tables):
    @property
    def meta(self) -> Meta:
        return Meta(self.db)

    def versions(self, ids: Collection[str] | None = None) -> dict[str, str]:
        """In the order in which the entries were first seen."""
        condition, parameters = among("memory", ids)
        return dict(
            self.run(f"SELECT memory, version FROM present WHERE {condition} ORDER BY rowid", *parameters)
        )

    def keep(self, rows: Iterable[Row], versions: Mapping[str, str]) -> None:
        sql = """INSERT INTO present VALUES (?, ?, ?)
                 ON CONFLICT DO UPDATE SET version = excluded.version, entry = excluded.entry"""
        self.run_each(sql, ((row["id"], versions[row["id"]], _dump(row)) for row in rows))

    def rows_of(self, ids: Collection[str]) -> list[Row]:
        return list(map(_load, self.column(f"SELECT entry FROM present WHERE memory {AMONG}", listed(ids))))

    def drop(self, ids: Collection[str]) -> None:
        self.run(f"DELETE FROM present WHERE memory {AMONG}", listed(ids))


@contextmanager
def open_removed(volume: Volume, creating: bool = False) -> Iterator[RemovedRows]:
    """A missing file reads as an empty one. Do not use the ledger inside: its faults would pass for this file's."""
    path = volume.root / REMOVED_FILE
    with _opened(path, _REMOVED_TABLES, creating) as db:
        yield RemovedRows(db)


@contextmanager
def open_present(volume: Volume) -> Iterator[PresentRows]:
    with _opened(volume.root / PRESENT_FILE, _PRESENT_TABLES, creating=True) as db:
        yield PresentRows(db)


@contextmanager
def _opened(path: Path, tables: str, creating: bool) -> Iterator[Database]:
    if creating and not path.exists():
        path.touch(PRIVATE_FILE)
    try:
        # Not in WAL mode: the volume may be a mount on which WAL is unsafe.
        target = path if path.exists() else ":memory:"
        with closing(sqlite3.connect(target, BUSY_TIMEOUT_SECONDS, isolation_level=None)) as connection:
            (found,) = connection.execute("PRAGMA user_version").fetchone()
            if found > _FORMAT:
                raise KeeperError("ledger_newer", path=path, found=found, known=_FORMAT)
            connection.execute("PRAGMA secure_delete=ON")
            if not found:
                connection.executescript(f"BEGIN IMMEDIATE; {tables} PRAGMA user_version = {_FORMAT}; COMMIT")
            yield Database(connection, execute_plugins=False)
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF not in _DAMAGE:
            raise KeeperError("copies_error", path=path, cause=error) from error
        aside = path.with_name(f"{path.stem}.damaged-{path.stat().st_mtime_ns}.db")
        path.replace(aside)
        raise KeeperError(f"{path.stem}_damaged", path=aside) from error


def _blob_as_json(blob: bytes) -> dict[str, str]:
    return {"base64": base64.b64encode(blob).decode()}


def _blob_from_json(value: dict[str, Any]) -> Any:
    return base64.b64decode(value["base64"]) if len(value) == 1 and "base64" in value else value


_dump = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=_blob_as_json).encode
_load = json.JSONDecoder(object_hook=_blob_from_json).decode
