"""Opening the ledger only to look: nothing is created, migrated or set aside."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from sqlite_utils import Database

from jobs.core.errors import KeeperError
from jobs.core.volume import Volume
from jobs.ledger.database import BUSY_TIMEOUT_SECONDS, Ledger
from jobs.ledger.schema import FORMAT, MIGRATIONS


@contextmanager
def read_ledger(volume: Volume) -> Iterator[Ledger]:
    """A missing ledger reads as an empty one, and an older one as it will be once migrated."""
    try:
        with ExitStack() as connections:
            uri = f"{volume.ledger.as_uri()}?mode=ro" if volume.ledger.exists() else ":memory:"
            found = sqlite3.connect(uri, BUSY_TIMEOUT_SECONDS, uri=True, isolation_level=None)
            connections.enter_context(closing(found))
            (version,) = found.execute("PRAGMA user_version").fetchone()
            if version > FORMAT:
                raise KeeperError("ledger_newer", path=volume.ledger, found=version, known=FORMAT)
            if version == FORMAT:
                yield Ledger(Database(found, execute_plugins=False))
                return
            copy = connections.enter_context(closing(sqlite3.connect(":memory:", isolation_level=None)))
            found.backup(copy)
            db = Database(copy, execute_plugins=False)
            MIGRATIONS.apply(db)
            yield Ledger(db)
    except sqlite3.Error as error:
        # SQLite's own message may quote a memory.
        kind = getattr(error, "sqlite_errorname", type(error).__name__)
        raise KeeperError("ledger_unreadable", path=volume.ledger, kind=kind) from None
