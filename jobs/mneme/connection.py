"""Opening an SQLite file, and naming its faults."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlite_utils import Database

from jobs.core.errors import KeeperError

BUSY_TIMEOUT_SECONDS = 8.0
_FAULTS = {
    sqlite3.SQLITE_BUSY: ("store_locked", "SQLITE_BUSY"),
    sqlite3.SQLITE_LOCKED: ("store_locked", "SQLITE_LOCKED"),
    sqlite3.SQLITE_NOTADB: ("store_damaged", "file is not a database"),
    sqlite3.SQLITE_CORRUPT: ("store_damaged", "database disk image is malformed"),
    sqlite3.SQLITE_FULL: ("store_error", "the disk is full"),
    sqlite3.SQLITE_IOERR: ("store_error", "disk I/O error"),
    sqlite3.SQLITE_READONLY: ("store_error", "it is read-only"),
    sqlite3.SQLITE_CANTOPEN: ("store_error", "a file cannot be opened"),
}


def fault(path: Path, result_code: int) -> KeeperError:
    """Made from SQLite's code alone, since its message can quote a memory."""
    code, cause = _FAULTS.get(result_code & 0xFF, ("store_error", f"SQLite error {result_code}"))
    return KeeperError(code, path=path, cause=cause)


@contextmanager
def naming_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise fault(path, getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR)) from None
    except UnicodeDecodeError:  # SQLite's message quotes a damaged schema
        raise fault(path, sqlite3.SQLITE_CORRUPT) from None


def connect(path: Path, options: str) -> Database:
    """`options` must give a mode, or SQLite would create a missing file and a wrong mount would look healthy."""
    uri = f"{path.absolute().as_uri()}?{options}"
    with naming_faults(path):
        connection = sqlite3.connect(uri, BUSY_TIMEOUT_SECONDS, uri=True, isolation_level=None)
    connection.text_factory = _text_or_bytes
    return Database(connection, recursive_triggers=False, execute_plugins=False)


def _text_or_bytes(raw: bytes) -> str | bytes:
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw  # one bad row is reported later, instead of failing the whole query
