"""Removing one entry, and every copy of its text, from the tables of a store or a snapshot."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from jobs.core.encoding import to_text
from jobs.core.errors import KeeperError
from jobs.core.memory import Redactor
from jobs.mneme.references import References
from jobs.mneme.rows import VECTOR_COLUMNS, Row
from jobs.mneme.store import Store
from jobs.mneme.writing.executor import quoted
from jobs.mneme.writing.operations import Delete, Operation, Update
from jobs.mneme.writing.writes import write_operations

# What a person wrote into mneme's panel. It is in use, so it is named and never changed.
_SETTINGS_TABLES = ("user_settings", "custom_commands")
_POINTERS = ("memory_id", "memory_a", "memory_b")
_TRIES = 3


class LiveText(NamedTuple):
    """What an entry says now, or what a table of settings does."""

    id: str
    state: str  # visible, archived, forgotten, hidden, or setting
    title: str
    text: str
    source: str = ""


def live_texts(store: Store) -> Iterator[LiveText]:
    full = "_full_content" if "_full_content" in store.columns else "NULL"
    for key, state, title, source, *texts in store.query(
        f"SELECT id, {store.state_sql}, title, source, content, {full}, nullif(tags, '[]') FROM memories"
    ):
        yield LiveText(_text(key), state, _text(title), "\n".join(map(_text, texts)), _text(source))
    for table in filter(store.columns_of, _SETTINGS_TABLES):
        cells = (_text(cell) for row in store.query(f"SELECT * FROM {table}") for cell in row)
        yield LiveText(table, "setting", "", "\n".join(cells))


def ids_beginning(store: Store, prefix: str) -> set[str]:
    found = store.query("SELECT id FROM memories WHERE substr(id, 1, ?) = ?", [len(prefix), prefix])
    return {_text(key) for (key,) in found}


def records_of(store: Store, key: str) -> Iterator[tuple[Row, str | None]]:
    """The rows that name the entry, its own first, each with the entry that it belongs to."""
    for table in _tables(store):
        columns = ["id"] if table == "memories" else store.columns_of(table)
        names_it = " OR ".join(f"instr({quoted(column)}, ?)" for column in columns)
        for row in store.rows(f"SELECT * FROM {quoted(table)} WHERE {names_it}", [key] * len(columns)):
            yield _readable(row), _owner(table, row)


def tables_holding(store: Store, redactor: Redactor, live: bool) -> list[str]:
    return list(dict.fromkeys(operation.table for operation in _plan(store, redactor, live)))


def erase_from(store: Store, redactor: Redactor, live: bool) -> None:
    """In a `live` store, nothing of another entry changes but its history."""
    operations = list(_plan(store, redactor, live))
    for _ in range(_TRIES):
        # The entry goes last, after the rows that could hold it in place. Written even with nothing
        # planned: that is how the plugin learns that the free pages must be cleared again.
        units = [[operation] for operation in reversed(operations)]
        write_operations(store, [*units, References(store).drops([redactor.memory])], scrub=True)
        if not (operations := list(_plan(store, redactor, live))):
            return
    raise KeeperError("erase_refused", path=store.path, table=operations[0].table)


def compact_copy(store: Store) -> None:
    store.query("PRAGMA temp_store=MEMORY")
    store.query("VACUUM")


def _plan(store: Store, redactor: Redactor, live: bool) -> Iterator[Operation]:
    for table in _tables(store):
        primary = store.primary_key_of(table)
        columns = [name for name in store.columns_of(table) if name != "embedding"]
        for row in store.rows(f"SELECT {', '.join(map(quoted, columns))} FROM {quoted(table)}"):
            owner = _owner(table, row)
            where = {name: row[name] for name in primary} or row
            if redactor.memory in (owner, *map(row.get, _POINTERS)):
                yield Delete(table, where)
            elif table == "memories" and live:
                history = {"content_history": row.get("content_history")}
                if values := redactor.changes(history, owner, _text(row["title"])):
                    yield Update(table, where | history, values)
            elif values := redactor.changes(row, owner):
                if table == "memories" and values.keys() & {"title", "content"}:
                    values |= {name: None for name in VECTOR_COLUMNS if name in store.columns}
                yield Update(table, where, values)


def _tables(store: Store) -> list[str]:
    """With `memories` first."""
    sql = """SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table' AND name NOT GLOB 'sqlite_*'
             AND name NOT IN (SELECT value FROM json_each(?)) ORDER BY name != 'memories', name"""
    return [name for (name,) in store.query(sql, [json.dumps(_SETTINGS_TABLES)])]


def _owner(table: str, row: Row) -> str | None:
    return _text(row.get("id" if table == "memories" else "memory_id")) or None


def _readable(row: Row) -> Row:
    return {name: _text(value) if isinstance(value, bytes) else value for name, value in row.items()}


def _text(value: object) -> str:
    return to_text(value) if isinstance(value, bytes) else str(value or "")
