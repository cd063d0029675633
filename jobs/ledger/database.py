"""The runner's own SQLite file: runs, decisions, before-images, people's choices and the model's answers."""

import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from typing import Any

from sqlite_utils import Database

from jobs.core.clock import Clock
from jobs.core.errors import KeeperError
from jobs.core.files import PRIVATE_FILE
from jobs.core.volume import Volume
from jobs.ledger.answers import Answers
from jobs.ledger.archivings import Archivings
from jobs.ledger.choices import Choices
from jobs.ledger.decisions import Decisions
from jobs.ledger.readings import Readings
from jobs.ledger.runs import Runs
from jobs.ledger.schema import FORMAT, MIGRATIONS
from jobs.ledger.seen import Savings, Seen
from jobs.ledger.stores import Stores
from jobs.ledger.tables import AMONG, Meta, Tables, listed

BUSY_TIMEOUT_SECONDS = 15
_CACHES = ("seen", "owners", "answers", "review", "savings")
# Readings go by an entry's text, so they hold in any store.
_ALL_CACHES = (*_CACHES, "readings")
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB")


class Inbox(Tables):
    def claim(self, request: str, ts: str) -> bool:
        """True only the first time."""
        return bool(self.run("INSERT OR IGNORE INTO requests VALUES (?, ?)", request, ts).rowcount)

    def expire(self, ts: str) -> None:
        self.run("DELETE FROM requests WHERE ts < ?", ts)

    def add_verdict(self, request: str, ts: str, verdict: str, reason: str, label: str | None) -> None:
        self.run("INSERT OR IGNORE INTO verdicts VALUES (?, ?, ?, ?, ?)", request, ts, verdict, reason, label)

    def has_verdict(self, request: str) -> bool:
        return bool(self.value("SELECT 1 FROM verdicts WHERE request = ?", request))

    def verdicts(self, limit: int, offset: int = 0) -> list[dict[str, Any]]:
        sql = "SELECT ts, verdict, reason, label FROM verdicts ORDER BY rowid DESC LIMIT ? OFFSET ?"
        return self.rows(sql, limit, offset)


class Ledger(Tables):
    def __init__(self, db: Database) -> None:
        super().__init__(db)
        self.meta = Meta(db)
        self.runs = Runs(db)
        self.decisions = Decisions(db)
        self.choices = Choices(db)
        self.seen = Seen(db)
        self.savings = Savings(db)
        self.readings = Readings(db)
        self.answers = Answers(db)
        self.inbox = Inbox(db)
        self.archivings = Archivings(db)
        self.stores = Stores(db)

    def verify(self) -> None:
        if (verdict := self.value("PRAGMA quick_check(1)")) != "ok":
            error = sqlite3.DatabaseError(verdict)
            error.sqlite_errorname = "SQLITE_CORRUPT"
            raise error

    def turn_to(self, store: int, ts: str) -> None:
        self.stores.turn_to(store, _CACHES, ts)

    def cached_ids(self) -> set[str]:
        return set(self.column(" UNION ".join(f"SELECT memory FROM {table}" for table in _ALL_CACHES)))

    def drop_caches(self, ids: Collection[str]) -> None:
        with self.transaction():
            for table in _ALL_CACHES:
                self.run(f"DELETE FROM {table} WHERE memory {AMONG}", listed(ids))
            self.run(f"DELETE FROM review WHERE other {AMONG}", listed(ids))

    def erase(self, ids: Collection[str]) -> None:
        """Remove all text of these entries. People's choices hold none, and stay."""
        with self.transaction():
            self.drop_caches(ids)
            self.archivings.erase(ids)
            self.run(f"UPDATE decisions SET title = '' WHERE memory {AMONG}", listed(ids))
            for table in "effects", "images":
                self.run(f"DELETE FROM {table} WHERE memory {AMONG}", listed(ids))


@contextmanager
def open_ledger(volume: Volume, clock: Clock) -> Iterator[Ledger]:
    volume.prepare()
    try:
        if not volume.ledger.exists():
            volume.ledger.touch(PRIVATE_FILE)
        opened = volume.ledger.stat().st_ino
        # Not in WAL mode: the volume may be a mount on which WAL is unsafe.
        with closing(
            sqlite3.connect(volume.ledger, BUSY_TIMEOUT_SECONDS, isolation_level=None)
        ) as connection:
            db = Database(connection, execute_plugins=False)
            connection.execute("PRAGMA secure_delete=ON")
            _migrate(db, volume)
            yield Ledger(db)
    except sqlite3.Error as error:  # the store's own errors have become KeeperErrors by now
        if not _shows_damage(error):
            raise KeeperError("ledger_error", path=volume.ledger, cause=error) from error
        aside = volume.ledger.with_name(f"ledger.damaged-{clock():%Y%m%d-%H%M%S}.db")
        with volume.lock_file("ledger"):
            if volume.ledger.exists() and volume.ledger.stat().st_ino == opened:
                volume.ledger_lost.touch(PRIVATE_FILE)
                volume.ledger.replace(aside)
        raise KeeperError("ledger_damaged", path=aside) from error


def _shows_damage(error: sqlite3.Error) -> bool:
    if name := getattr(error, "sqlite_errorname", None):
        return bool(name.startswith(_DAMAGE))
    return isinstance(error, sqlite3.OperationalError)  # Python raises this one for text that is not UTF-8


def _migrate(db: Database, volume: Volume) -> None:
    (version,) = db.execute("PRAGMA user_version").fetchone()
    if version > FORMAT:
        raise KeeperError("ledger_newer", path=volume.ledger, found=version, known=FORMAT)
    if version < FORMAT:
        with volume.lock_file("ledger"):
            if not db.table_names() and volume.has_had_a_ledger():
                volume.ledger_lost.touch(PRIVATE_FILE)
            MIGRATIONS.apply(db)
    volume.note_ledger()
