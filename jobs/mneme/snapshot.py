"""Copies of the store: verified whole ones, and single rows."""

import json
import re
import sqlite3
from collections.abc import Collection, Iterator
from datetime import datetime, tzinfo
from pathlib import Path

from jobs.core.errors import KeeperError
from jobs.core.files import draft_of, rename
from jobs.mneme.rows import Row
from jobs.mneme.store import AMONG, Store
from jobs.mneme.writing.executor import quoted

# What a purge of ledger format 2 took out of a decision: its id, its entry, its title and its two images.
Texts = tuple[int, str, str, str | None, str | None]

DAMAGE = ("store_damaged", "not_a_store")  # the codes of a file that cannot be read as a store
_VECTOR = ("embedding", "embedding_model")
_NAME = re.compile(r"\.?(?:first|purge|rows)-(\d{8}-\d{6})-")


def take_snapshot(store: Store, target: Path) -> None:
    draft = draft_of(target)
    try:
        draft.unlink(missing_ok=True)
        store.back_up(draft)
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


def time_taken(snapshot: Path, zone: tzinfo) -> datetime | None:
    """By its name. None for a file that is not ours."""
    named = _NAME.match(snapshot.name)
    return datetime.strptime(named[1], "%Y%m%d-%H%M%S").replace(tzinfo=zone) if named else None


def texts_in(snapshot: Store, ids: Collection[str]) -> list[Texts]:
    if not snapshot.columns_of("ledger_texts"):
        return []
    return snapshot.query(f"SELECT * FROM ledger_texts WHERE memory_id {AMONG}", [json.dumps(list(ids))])


def among(column: str, ids: Collection[str] | None) -> tuple[str, list[str]]:
    """A condition and its parameters. None stands for every id."""
    return ("1", []) if ids is None else (f"{column} {AMONG}", [json.dumps(list(ids))])


def rows_without_vectors(store: Store, ids: Collection[str]) -> Iterator[Row]:
    """Oldest first."""
    return _rows(store, [name for name in store.columns if name not in _VECTOR], ids)


def vectors_of(store: Store, ids: Collection[str]) -> dict[str, Row]:
    """The columns that `rows_without_vectors` leaves out."""
    names = [name for name in store.columns if name in _VECTOR]
    return {row["id"]: row for row in _rows(store, ["id", *names], ids)}


def row_versions(store: Store, ids: Collection[str] | None) -> dict[str, str]:
    """For each row, in whatever state, a text that changes when the entry does."""
    condition, parameters = among("id", ids)
    version = "printf('%s %d %d %d', updated_at, length(CAST(content AS BLOB)), archived, forgotten)"
    found = store.query(f"SELECT id, {version} FROM memories WHERE {condition}", parameters)
    return {key: str(version) for key, version in found if isinstance(key, str)}


def writes_counted(store: Store) -> int:
    """Each writer adds to this, so it falls only when an older copy or another store takes the store's place."""
    if "generation" not in store.columns_of("mirror_state"):
        return 0
    return int(store.query("SELECT total(generation) FROM mirror_state")[0][0])


def _rows(store: Store, columns: list[str], ids: Collection[str]) -> Iterator[Row]:
    condition, parameters = among("id", ids)
    names = ", ".join(map(quoted, columns))
    return store.rows(f"SELECT {names} FROM memories WHERE {condition} ORDER BY rowid", parameters)
