"""Looking at the store's files, and what may be done to it only while no other program has it open."""

import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from jobs.core.errors import KeeperError
from jobs.core.files import signature
from jobs.mneme.connection import connect, naming_faults
from jobs.mneme.store import Store, open_store
from jobs.mneme.writing.executor import quoted

# Long enough to outlast another of our own threads that is reading.
_WAIT_MS = 300
# A file this fresh could be written again without its time changing.
FRESH_NS = 50_000_000
# As in plugin/store-copy.js.
LOG_TABLES = ("dream_runs", "llm_audit_logs", "recall_evals", "recall_runs", "receipt_chain")
_CHEAP_CELLS = {"embedding": "typeof(embedding)", "last_accessed_at": "NULL"}

# By store: its files' signatures at the last look, and its token then.
_last_look: dict[Path, tuple[object, object]] = {}


def change_token(path: Path) -> object:
    """Stays equal while a database's files do. None when they are too fresh to tell by."""
    log = signature(path.with_name(f"{path.name}-wal"))
    files = [signature(path), log if log and log[1] else None]  # reading alone can leave an empty WAL
    return files if all(abs(time.time_ns() - file[0]) > FRESH_NS for file in files if file) else None


def content_token(path: Path, allow_unsafe_mount: bool) -> object:
    """The store is opened only if its files have changed, which they do at every turn of a conversation."""
    if (files := change_token(path)) is None:
        return None
    known_files, token = _last_look.get(path, (None, None))
    if files != known_files:
        try:
            with open_store(path.parent, allow_unsafe_mount) as store:
                token = _fingerprint(store)
        except KeeperError:
            return None  # whoever reads the store next names the fault
        _last_look[path] = files, token
    return token


def _fingerprint(store: Store) -> tuple[int, int]:
    """Of all but mneme's logs, and the time at which an entry was last recalled."""
    hashes = []
    for table, sql in store.query("SELECT name, sql FROM sqlite_master WHERE type = 'table' AND rootpage"):
        hashes.append(hash(sql))
        if table not in LOG_TABLES and not table.startswith("sqlite_"):
            cells = ", ".join(_CHEAP_CELLS.get(column, quoted(column)) for column in store.columns_of(table))
            with naming_faults(store.path):  # row by row, since all at once would raise the runner's memory
                hashes += map(hash, store.db.conn.execute(f"SELECT {cells} FROM {quoted(table)}"))
    return store.identity, hash(tuple(hashes))


def run_alone(path: Path, statements: Sequence[str] = ()) -> bool:
    """Run the statements with everyone else locked out. False if another connection has the store open."""
    try:
        with closing(connect(path, "mode=rw").conn) as connection, naming_faults(path):
            _lock_out_others(connection)
            for statement in statements:
                connection.execute(statement).fetchall()
    except KeeperError as error:
        if error.code != "store_locked":
            raise
        return False
    return True


def _lock_out_others(connection: sqlite3.Connection) -> None:
    # Every connection to a WAL database holds a shared lock on it, even while idle.
    connection.execute(f"PRAGMA busy_timeout={_WAIT_MS}")
    connection.execute("PRAGMA locking_mode=EXCLUSIVE")
    connection.execute("BEGIN EXCLUSIVE")
    connection.execute("COMMIT")
