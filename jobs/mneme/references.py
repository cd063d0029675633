"""What points at a memory from other rows: the columns that we know, and the schema's foreign keys."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from jobs.mneme.rows import Row
from jobs.mneme.store import AMONG, Store
from jobs.mneme.writing.executor import quoted
from jobs.mneme.writing.operations import Among, Delete, Insert, Operation, Require, Update

REFERENCE_COLUMNS = {
    "entity_attrs": ("memory_id",),
    "entity_relations": ("memory_id",),
    "conflict_pending": ("memory_a", "memory_b"),
}
CANONICAL = "canonical_memory_id"
_KNOWN_TABLES = {
    *REFERENCE_COLUMNS, "memories", "entities", "memory_provenance", "memory_mints", "image_sources",
    "pinned_memories", "differentiated_pairs", "conflict_reviewed", "conflict_ledger", "profile_facts",
    "receipt_chain", "scope_changes", "llm_audit_logs", "recall_evals", "failure_memories",
}  # fmt: skip
_NAMES_A_MEMORY = re.compile(r"(^|_)memory_(ids?|a|b)$", re.IGNORECASE)
_FOREIGN_KEYS = """
SELECT owner.name, key."from", lower(key."table"), key.on_delete,
       coalesce(key."to", (SELECT name FROM pragma_table_info(key."table") WHERE pk = key.seq + 1))
FROM sqlite_master AS owner, pragma_foreign_key_list(owner.name) AS key WHERE owner.type = 'table'"""


@dataclass(frozen=True)
class _Link:
    table: str
    column: str
    parent: str
    on_delete: str
    parent_column: str = "id"


class References:
    """How one store's rows depend on its memories."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._declared = [_Link(*key) for key in store.query(_FOREIGN_KEYS)]
        known = [
            _Link(table, column, "memories", "CASCADE")
            for table, columns in REFERENCE_COLUMNS.items()
            for column in columns
        ] + [_Link("entities", CANONICAL, "memories", "SET NULL")]
        self._undeclared = [link for link in known if link.column in store.columns_of(link.table)]
        self._links = list(dict.fromkeys(self._declared + self._undeclared))

    def rows_of(self, ids: Collection[str]) -> dict[str, dict[str, list[Row]]]:
        """By id and then by table, the rows that deleting a memory removes or changes. Parents come first."""
        found: dict[str, dict[str, list[Row]]] = defaultdict(dict)
        for key, table, row in self._dependants("memories", [(key, {"id": key}) for key in ids], ()):
            found[key].setdefault(table, []).append(row)
        return {key: found[key] for key in ids}

    def guards(self, key: str) -> list[Operation]:
        """A foreign key with no action on delete means that the memory must stay."""
        return [
            Require(link.table, {link.column: key}, present=False, reason="still_referenced")
            for link in self._links_to("memories")
            if link.on_delete in ("NO ACTION", "RESTRICT") and link.parent_column == "id"
        ]

    def drops(self, ids: list[str]) -> list[Operation]:
        """For links that SQLite does not follow by itself. Most have no index, so these serve a whole batch."""
        gone = Among(ids, unless_in=("memories", "id"))
        return [
            Delete(link.table, {link.column: gone})
            if link.on_delete == "CASCADE"
            else Update(link.table, {link.column: gone}, {link.column: None})
            for link in self._undeclared
        ]

    def restorations(self, key: str, saved: Mapping[str, list[Row]]) -> Iterator[Operation]:
        """What puts back the rows that `rows_of` found for one memory."""
        for table, rows in saved.items():
            if not (columns := self._store.columns_of(table)):
                continue
            primary = self._store.primary_key_of(table)
            cleared = [link for link in self._links if link.table == table and link.on_delete == "SET NULL"]
            inserts = []
            for row in ({name: row[name] for name in row if name in columns} for row in rows):
                same_row = {name: row[name] for name in primary if name in row} or row
                if lost := {
                    link.column: row[link.column] for link in cleared if _leads_to(link, row, key, saved)
                }:
                    yield Update(table, {**same_row, **dict.fromkeys(lost)}, lost)
                    continue
                if not primary:  # or a row that was left behind would be there twice
                    yield Delete(table, row)
                inserts.append(Insert(table, row, optional=True))
            yield from inserts

    def unknown_tables(self) -> list[str]:
        tables = [
            name for (name,) in self._store.query("SELECT name FROM sqlite_master WHERE type = 'table'")
        ]
        by_name = {name for name in tables if any(map(_NAMES_A_MEMORY.search, self._store.columns_of(name)))}
        return sorted((by_name | {link.table for link in self._links_to("memories")}) - _KNOWN_TABLES)

    def _links_to(self, table: str) -> list[_Link]:
        return [link for link in self._links if link.parent == table.lower()]

    def _dependants(
        self, table: str, parents: list[tuple[str, Row]], followed: tuple[_Link, ...]
    ) -> Iterator[tuple[str, str, Row]]:
        for link in self._links_to(table):
            owners = defaultdict(set)
            for key, row in parents:
                if isinstance(value := row.get(link.parent_column), str | int):
                    owners[value].add(key)
            if link in followed or not owners:
                continue
            sql = f"SELECT * FROM {quoted(link.table)} WHERE {quoted(link.column)} {AMONG}"
            rows = self._store.rows(sql, [json.dumps(list(owners))])
            children = [(key, row) for row in rows for key in owners[row[link.column]]]
            yield from ((key, link.table, row) for key, row in children)
            if link.on_delete == "CASCADE" and link in self._declared:
                yield from self._dependants(link.table, children, (*followed, link))


def _leads_to(link: _Link, row: Row, key: str, saved: Mapping[str, list[Row]]) -> bool:
    parents = [{"id": key}] if link.parent == "memories" else saved.get(link.parent, [])
    value = row.get(link.column)
    return value is not None and any(parent.get(link.parent_column) == value for parent in parents)
