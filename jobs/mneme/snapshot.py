"""Verified copies of the store, and reading purged rows back from them."""

import json
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from jobs.core.errors import KeeperError
from jobs.core.files import PRIVATE_FILE, draft_of, rename
from jobs.core.memory import Decision, Memory
from jobs.mneme.references import References
from jobs.mneme.rows import Row
from jobs.mneme.store import AMONG, Store, open_database
from jobs.mneme.writing.executor import quoted

# What a purge erases from one of the ledger's decisions: its id, its entry, its title and its two images.
Texts = tuple[int, str, str, str | None, str | None]

_TEXTS_TABLE = """CREATE TABLE ledger_texts (
    decision INTEGER PRIMARY KEY, memory_id TEXT, title TEXT, before TEXT, written TEXT)"""


def take_snapshot(store: Store, target: Path) -> None:
    with _drafting(target) as draft:
        store.back_up(draft)


def save_rows(snapshot: Path, ids: Collection[str], texts: Collection[Texts], target: Path) -> None:
    """Copy these entries, and the rows that refer to them, into a file that serves an undo as the snapshot does."""
    with _drafting(target) as draft, open_database(snapshot, "ro") as whole:
        draft.touch(PRIVATE_FILE)
        tables = {"memories": list(_rows(whole, ids).values())}
        for referring in References(whole).rows_of(ids).values():
            for table, rows in referring.items():
                tables.setdefault(table, []).extend(rows)
        with closing(sqlite3.connect(draft)) as part, part:
            part.execute("BEGIN")
            for table, rows in tables.items():
                _copy_table(whole, table, rows, part)
            part.execute(_TEXTS_TABLE)
            part.executemany("INSERT INTO ledger_texts VALUES (?, ?, ?, ?, ?)", texts)


def texts_in(snapshot: Path, ids: Collection[str]) -> list[Texts]:
    with open_database(snapshot, "ro") as copy:
        if not copy.columns_of("ledger_texts"):
            return []
        return copy.query(f"SELECT * FROM ledger_texts WHERE memory_id {AMONG}", [json.dumps(list(ids))])


def memories_in(snapshot: Path, ids: Collection[str]) -> dict[str, Memory]:
    with open_database(snapshot, "ro") as copy:
        return copy.by_id(ids)


def revivals(snapshot: Path, ids: Collection[str]) -> dict[str, Decision]:
    """For each id that the snapshot holds, the decision that puts its row and references back."""
    with open_database(snapshot, "ro") as copy:
        references, rows = References(copy).rows_of(ids), _rows(copy, ids)
        return {
            key: Decision(
                key, "restore", "user", "unpurged", memory.title, after=memory, columns=rows[key],
                references=references[key],
            )
            for key, memory in copy.by_id(ids).items()
        }  # fmt: skip


def _rows(store: Store, ids: Collection[str]) -> dict[str, Row]:
    found = store.rows(f"SELECT * FROM memories WHERE id {AMONG}", [json.dumps(list(ids))])
    return {row["id"]: row for row in found}


def _copy_table(source: Store, table: str, rows: list[Row], target: sqlite3.Connection) -> None:
    target.execute(source.query("SELECT sql FROM sqlite_master WHERE name = ?", [table])[0][0])
    columns = source.columns_of(table)
    names, marks = ", ".join(map(quoted, columns)), ", ".join("?" * len(columns))
    target.executemany(  # a row that refers to two of the entries comes twice
        f"INSERT OR IGNORE INTO {quoted(table)} ({names}) VALUES ({marks})",
        ([row[name] for name in columns] for row in rows),
    )


@contextmanager
def _drafting(target: Path) -> Iterator[Path]:
    draft = draft_of(target)
    try:
        draft.unlink(missing_ok=True)
        yield draft
        rename(draft, target)
    except (sqlite3.Error, OSError) as error:
        raise KeeperError("snapshot_failed", path=target.parent, cause=error) from error
    except KeeperError as error:
        if error.code != "store_error":
            raise
        raise KeeperError("snapshot_failed", path=target.parent, cause=error.values["cause"]) from error
    finally:
        if draft.is_file():
            draft.unlink()
