"""Looking at the store's files, and what may be done to it only while no other program has it open."""

import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from jobs.core.errors import KeeperError
from jobs.core.files import signature
from jobs.mneme.connection import connect, naming_faults

# Long enough to outlast another of our own threads that is reading.
_WAIT_MS = 300
# A file this fresh could be written again without its time changing.
FRESH_NS = 50_000_000


def change_token(path: Path) -> object:
    log = signature(path.with_name(f"{path.name}-wal"))
    files = [signature(path), log if log and log[1] else None]  # reading alone can leave an empty WAL
    return files if all(abs(time.time_ns() - file[0]) > FRESH_NS for file in files if file) else None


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
