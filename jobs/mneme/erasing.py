"""Removing one entry, and every copy of its text, from the tables of a store or a snapshot."""

import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple, Protocol

from jobs.core.encoding import to_bytes, to_text
from jobs.core.errors import KeeperError
from jobs.mneme.references import CANONICAL, References
from jobs.mneme.rows import VECTOR_COLUMNS, Row
from jobs.mneme.store import Store
from jobs.mneme.writing.executor import quoted
from jobs.mneme.writing.operations import Batch, Delete, Operation, Update
from jobs.mneme.writing.writes import write_operations

# What a person wrote into mneme's panel. It is in use, so it is named and never changed.
_SETTINGS_TABLES = ("user_settings", "custom_commands")
_POINTERS = ("memory_id", "memory_a", "memory_b")
# Of mneme's entities, each table's columns that name one, and the column that names the entry behind the row.
_ENTITY_COLUMNS = {
    "entities": (("id",), CANONICAL),
    "entity_attrs": (("entity_id",), "memory_id"),
    "entity_relations": (("from_entity", "to_entity"), "memory_id"),
}
_TRIES = 3


class Redactor(Protocol):
    """Takes one entry's text out of the rows of any table."""

    @property
    def memory(self) -> str: ...

    def may_concern(self, *cells: bytes | None) -> bool:
        """Quick. False only if none of these has the entry's id or any of its text."""

    def mentions(self, name: str) -> bool: ...

    def changes(self, row: Mapping[str, Any], owner: str | None, title: str = "") -> dict[str, Any]:
        """New values for the cells that hold some of it. `owner` is the entry that the row is about."""


class LiveText(NamedTuple):
    """What an entry says now, or what a table of settings does."""

    id: str
    state: str  # visible, archived, forgotten, hidden, purged, vanished, or setting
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
        names_it = condition_on_cells(store.db.conn, columns, partial(_any_holds, to_bytes(key)))
        for row in store.rows(f"SELECT * FROM {quoted(table)} WHERE {names_it}"):
            yield _readable(row), _owner(table, row)


def merged_into(store: Store, key: str) -> Iterator[str]:
    """The entries into which mneme's own consolidation merged this one, in its model's words."""
    if "decisions" not in store.columns_of("dream_runs"):
        return
    sql = """SELECT json_extract(step.value, '$.keepSource') FROM dream_runs, json_each(decisions) AS step
             WHERE instr(decisions, ?1) AND json_valid(decisions) AND step.type = 'object'
             AND instr(json_extract(step.value, '$.ids'), json_quote(?1))"""
    yield from (survivor for (survivor,) in store.query(sql, [key]) if isinstance(survivor, str))


def condition_on_cells(connection: sqlite3.Connection, columns: list[str], test: Callable[..., bool]) -> str:
    """SQL that tests a row's bytes. Decoding and parsing every row of a large table would take minutes."""
    connection.create_function("test_cells", -1, test)
    return "test_cells({})".format(", ".join(f"CAST({quoted(name)} AS BLOB)" for name in columns))


def tables_holding(store: Store, redactor: Redactor) -> list[str]:
    tables = [table for table in _tables(store) if any(_plan_table(store, table, redactor, live=True))]
    return list(dict.fromkeys(tables + [operation.table for operation in _plan_entities(store, redactor)]))


def erase_from_store(store: Store, redactor: Redactor) -> None:
    """Nothing of another entry changes but its history."""
    units = _units(store, redactor, live=True)
    for _ in range(_TRIES):
        # Written even with nothing planned: that is how the plugin learns that free pages must be cleared again.
        write_operations(store, [*units, References(store).drops([redactor.memory])], scrub=True)
        if not (units := _units(store, redactor, live=True)):
            return
    raise KeeperError("erase_refused", path=store.path, table=units[-1][0].table)


def erase_from_copy(copy: Store, redactor: Redactor, live: bool = False) -> None:
    """In one transaction, since nobody waits for it. A `live` copy is about to become the store."""
    units = [*_units(copy, redactor, live), References(copy).drops([redactor.memory])]
    for unit, refusal in zip(units, copy.commit(Batch(units, scrub=True)).outcomes, strict=True):
        if refusal:
            raise KeeperError("erase_refused", path=copy.path, table=unit[0].table)


def compact_copy(store: Store) -> None:
    store.query("PRAGMA temp_store=MEMORY")
    store.query("VACUUM")


def _units(store: Store, redactor: Redactor, live: bool) -> list[list[Operation]]:
    """The entry goes last, after the rows that could hold it in place."""
    planned = [
        operation for table in _tables(store) for operation in _plan_table(store, table, redactor, live)
    ]
    return [[operation] for operation in reversed([*planned, *_plan_entities(store, redactor)])]


def _plan_table(store: Store, table: str, redactor: Redactor, live: bool) -> Iterator[Operation]:
    primary = store.primary_key_of(table)
    columns = [name for name in store.columns_of(table) if name != "embedding"]
    concerned = condition_on_cells(store.db.conn, columns, redactor.may_concern)
    for row in store.rows(f"SELECT {', '.join(map(quoted, columns))} FROM {quoted(table)} WHERE {concerned}"):
        owner = _owner(table, row)
        where = {name: row[name] for name in primary} or row
        if _belongs_to(redactor.memory, table, row):
            yield Delete(table, where)
        elif table == "memories" and live:
            history = {"content_history": row.get("content_history")}
            if values := redactor.changes(history, owner, _text(row["title"])):
                yield Update(table, where | history, values)
        elif values := redactor.changes(row, owner):
            if table == "memories" and values.keys() & {"title", "content"}:
                values |= {name: None for name in VECTOR_COLUMNS if name in store.columns}
            yield Update(table, where, values)


def _plan_entities(store: Store, redactor: Redactor) -> Iterator[Operation]:
    for entity in _entities_only_of(store, redactor):
        for table, (columns_naming_it, _) in _ENTITY_COLUMNS.items():
            named = (name for name in columns_naming_it if name in store.columns_of(table))
            yield from (Delete(table, {name: entity}) for name in named)


def _belongs_to(key: str, table: str, row: Row) -> bool:
    """A profile fact goes even if it has other sources too: mneme can draw it from those again."""
    is_drawn_from_it = table != "memories" and f'"{key}"' in _text(row.get("source_memory_ids"))
    return is_drawn_from_it or key in (_owner(table, row), *map(row.get, _POINTERS))


def _entities_only_of(store: Store, redactor: Redactor) -> Iterator[object]:
    """Those drawn from the entry or named in it, unless another entry is linked to them or names them."""
    if not {"id", "name"} <= set(store.columns_of("entities")):
        return
    entries_by_entity = defaultdict(set)
    for table, (columns, entry) in _ENTITY_COLUMNS.items():
        for column in columns:
            if {column, entry} <= set(store.columns_of(table)):
                for entity, key in store.query(f"SELECT {column}, {entry} FROM {table}"):
                    entries_by_entity[entity].add(key)
    others = store.ids() - {redactor.memory}
    naming = """SELECT title || ' ' || content FROM memories
                WHERE id != ? AND instr(lower(title || ' ' || content), lower(?))"""
    for entity, name in store.query("SELECT id, name FROM entities"):
        linked = entries_by_entity[entity]
        is_its = redactor.memory in linked or redactor.mentions(_text(name))
        if is_its and linked.isdisjoint(others):
            word = re.compile(rf"(?<![a-z]){re.escape(_text(name))}(?![a-z])", re.IGNORECASE)
            if not any(word.search(_text(text)) for (text,) in store.query(naming, [redactor.memory, name])):
                yield entity


def _any_holds(needle: bytes, *cells: bytes | None) -> bool:
    return any(needle in cell for cell in cells if cell)


def _tables(store: Store) -> list[str]:
    """With `memories` first."""
    store.include_logs()
    sql = """SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table' AND name NOT GLOB 'sqlite_*'
             AND name NOT IN (SELECT value FROM json_each(?)) ORDER BY name != 'memories', name"""
    return [name for (name,) in store.query(sql, [json.dumps(_SETTINGS_TABLES)])]


def _owner(table: str, row: Row) -> str | None:
    return _text(row.get("id" if table == "memories" else "memory_id")) or None


def _readable(row: Row) -> Row:
    return {name: _text(value) if isinstance(value, bytes) else value for name, value in row.items()}


def _text(value: object) -> str:
    return to_text(value) if isinstance(value, bytes) else str(value or "")
