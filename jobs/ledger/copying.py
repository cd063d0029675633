"""A copy of the ledger, for a backup."""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlite_utils import Database

from jobs.core.files import PRIVATE_FILE
from jobs.ledger.database import Ledger

# These change on a night when nothing happens, or only along with `decisions`.
_PASSING_TABLES = ("runs", "totals", "meta", "requests", "seen", "images", "readings")


@contextmanager
def copied_ledger(ledger: Ledger, target: Path) -> Iterator[Ledger]:
    ledger.verify()
    target.touch(PRIVATE_FILE)
    with closing(sqlite3.connect(target, isolation_level=None)) as connection:
        ledger.db.conn.backup(connection)
        yield Ledger(Database(connection, execute_plugins=False))


def lasting_digest(ledger: Ledger) -> str:
    """Changes with a decision, a pin, an answer or a verdict, but not with an idle run."""
    digest = hashlib.sha256()
    for table in sorted(set(ledger.db.table_names()) - set(_PASSING_TABLES)):
        # A sum, because a table that is written afresh may hold the same rows in another order.
        rows = ledger.run(f'SELECT * FROM "{table}"')
        total = sum(int.from_bytes(hashlib.sha256(repr(row).encode()).digest()) for row in rows)
        digest.update(f"{table} {total}".encode())
    return digest.hexdigest()
