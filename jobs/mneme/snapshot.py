"""Verified copies of the store, and reading purged rows back from them."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Collection
from contextlib import closing
from pathlib import Path

from jobs.errors import KeeperError
from jobs.files import PRIVATE_FILE, draft_of
from jobs.mneme.rows import Row
from jobs.mneme.store import AMONG, Store, open_database
from jobs.mneme.writes import CANONICAL, REFERENCE_COLUMNS
from jobs.model import Decision, Memory


def take_snapshot(store: Store, target: Path) -> None:
    # Only the backup API is safe: opening and closing the file directly drops this process's locks.
    draft = draft_of(target)
    try:
        draft.touch(PRIVATE_FILE)
        with closing(sqlite3.connect(draft)) as copy:
            store.db.conn.backup(copy)
            copy.execute("PRAGMA journal_mode=DELETE")
            (verdict,) = copy.execute("PRAGMA integrity_check(1)").fetchone()
        if verdict != "ok":
            raise sqlite3.DatabaseError(verdict)
        draft.replace(target)
    except (sqlite3.Error, OSError) as error:
        if draft.is_file():
            draft.unlink()
        raise KeeperError("snapshot_failed", path=target.parent, cause=error) from error


def memories_in(snapshot: Path, ids: Collection[str]) -> dict[str, Memory]:
    with open_database(snapshot, "ro") as copy:
        return copy.by_id(ids)


def revivals(snapshot: Path, ids: Collection[str]) -> dict[str, Decision]:
    """For each id that the snapshot holds, the decision that puts its row and references back."""
    wanted = [json.dumps(list(ids))]
    references: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    with open_database(snapshot, "ro") as copy:
        for table, columns in (REFERENCE_COLUMNS | {"entities": (CANONICAL,)}).items():
            for column in set(columns) & set(copy.columns_of(table)):
                for row in copy.rows(f"SELECT * FROM {table} WHERE {column} {AMONG}", wanted):
                    references[row[column]][table].append(row)
        rows = {row["id"]: row for row in copy.rows(f"SELECT * FROM memories WHERE id {AMONG}", wanted)}
        return {
            key: Decision(
                key, "restore", "user", "unpurged", memory.title, after=memory, columns=rows[key],
                references=references[key],
            )
            for key, memory in copy.by_id(ids).items()
        }  # fmt: skip
