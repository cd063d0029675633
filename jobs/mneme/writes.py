"""Guarded writes, in transactions short enough that DSH, which freezes while it waits, does not notice."""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from jobs.errors import KeeperError
from jobs.files import signature
from jobs.mneme.rows import Change, Row
from jobs.mneme.store import AMONG, PERSONA_KEY, Store

HOLD_SECONDS = 0.008
# SQLite's busy handler sleeps up to 25 ms between its first tries; a shorter gap could starve mneme.
GAP_SECONDS = 0.03
# No real attribute ends at this time, so the store alone shows which ones a persona switch closed.
CLOSED_BY_US = "1970-01-01T00:00:00.000Z"
REFERENCE_COLUMNS = {
    "entity_attrs": ("memory_id",),
    "entity_relations": ("memory_id",),
    "conflict_pending": ("memory_a", "memory_b"),
}
CANONICAL = "canonical_memory_id"


def write_units(store: Store, units: Sequence[Sequence[Change]]) -> list[bool]:
    """Apply each unit whole or not at all, and say which were applied."""
    applied: list[bool] = []
    while len(applied) < len(units):
        deleted: list[str] = []
        with _transaction(store):
            deadline = time.monotonic() + HOLD_SECONDS
            for unit in units[len(applied) :]:
                applied.append(all(_still_matches(store, change) for change in unit))
                if applied[-1]:
                    for change in unit:
                        _write(store, change)
                    deleted += [change.id for change in unit if change.values is None]
                if time.monotonic() > deadline:
                    break
            _drop_references(store, deleted)
        time.sleep(GAP_SECONDS)
    return applied


def write_persona(store: Store, name: str | None) -> None:
    if not store.columns_of("user_settings"):
        raise KeeperError("not_a_store", path=store.path, missing="user_settings")
    with _transaction(store):
        store.query("DELETE FROM user_settings WHERE key = ?", [PERSONA_KEY])
        if name:
            _insert(store, "user_settings", {"key": PERSONA_KEY, "value": name})


@contextmanager
def _transaction(store: Store) -> Iterator[None]:
    # A write through a handle on a replaced file would put its pages into the new file's WAL.
    if (found := signature(store.path)) is None or found[2] != store.identity:
        raise KeeperError("store_replaced", path=store.path)
    store.query("BEGIN IMMEDIATE")
    try:
        yield
        if "generation" in store.columns_of("mirror_state"):
            store.query("UPDATE mirror_state SET generation = generation + 1 WHERE id = 'main'")
        store.query("COMMIT")
    finally:
        if store.db.conn.in_transaction:
            store.query("ROLLBACK")


def _still_matches(store: Store, change: Change) -> bool:
    guard = {"id": change.id} | change.guard
    condition = " AND ".join(f"{name} IS ?" for name in guard)
    exists = bool(store.query(f"SELECT 1 FROM memories WHERE {condition}", list(guard.values())))
    return exists == (change.before is not None)


def _write(store: Store, change: Change) -> None:
    if change.values is None:
        store.query("DELETE FROM memories WHERE id = ?", [change.id])
    elif change.before is None:
        _insert(store, "memories", change.values)
        _restore_references(store, change)
    elif change.values:
        assignments = ", ".join(f"{name} = ?" for name in change.values)
        store.query(f"UPDATE memories SET {assignments} WHERE id = ?", [*change.values.values(), change.id])
    if change.hides is not None and "valid_until" in store.columns_of("entity_attrs"):
        now, was = (CLOSED_BY_US, None) if change.hides else (None, CLOSED_BY_US)
        sql = "UPDATE entity_attrs SET valid_until = ? WHERE memory_id = ? AND +valid_until IS ?"
        store.query(sql, [now, change.id, was])


def _insert(store: Store, table: str, row: Row, conflict: str = "ABORT") -> None:
    row = {name: value for name, value in row.items() if name in store.columns_of(table)}
    names = ", ".join('"{}"'.format(name.replace('"', '""')) for name in row)
    marks = ", ".join("?" * len(row))
    store.query(f"INSERT OR {conflict} INTO {table} ({names}) VALUES ({marks})", list(row.values()))


def _drop_references(store: Store, ids: list[str]) -> None:
    if not ids:
        return
    # Most of these columns have no index, so each table is scanned once a transaction, not once a row.
    for table, columns in REFERENCE_COLUMNS.items():
        for column in set(columns) & set(store.columns_of(table)):
            store.query(f"DELETE FROM {table} WHERE {column} {AMONG}", [json.dumps(ids)])
    if CANONICAL in store.columns_of("entities"):
        store.query(f"UPDATE entities SET {CANONICAL} = NULL WHERE {CANONICAL} {AMONG}", [json.dumps(ids)])


def _restore_references(store: Store, change: Change) -> None:
    for table, rows in change.references.items():
        for row in rows if store.columns_of(table) else ():
            if table == "entities":
                sql = f"UPDATE entities SET {CANONICAL} = ? WHERE id = ? AND {CANONICAL} IS NULL"
                store.query(sql, [change.id, row["id"]])
            else:
                _insert(store, table, row, conflict="IGNORE")
