"""What the ledger's table groups share."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from sqlite_utils import Database

AMONG = "IN (SELECT value FROM json_each(?))"


def listed(values: Iterable[object]) -> str:
    """The parameter for AMONG."""
    return json.dumps(list(values))


class Tables:
    def __init__(self, db: Database) -> None:
        self.db = db

    @contextmanager
    def transaction(self) -> Iterator[None]:
        if self.db.conn.in_transaction:
            yield
            return
        self.run("BEGIN IMMEDIATE")  # a deferred one fails at once after another writer
        with self.db.conn:
            yield

    def run(self, sql: str, *parameters: object) -> Any:
        return self.db.conn.execute(sql, parameters)

    def run_each(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with self.transaction():
            self.db.conn.executemany(sql, rows)

    def rows(self, sql: str, *parameters: object) -> list[dict[str, Any]]:
        return list(self.db.query(sql, parameters))

    def column(self, sql: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.run(sql, *parameters)]

    def value(self, sql: str, *parameters: object) -> Any:
        return next(iter(self.column(sql, *parameters)), None)


class Meta(Tables):
    """Single facts, as JSON, and running totals that outlive the rows that they count."""

    def get(self, key: str) -> Any:
        return json.loads(self.value("SELECT value FROM meta WHERE key = ?", key) or "null")

    def set(self, key: str, value: object) -> None:
        if value != self.get(key):
            self.run("REPLACE INTO meta VALUES (?, ?)", key, json.dumps(value))

    def add(self, name: str, amounts: dict[str, float]) -> None:
        sql = "INSERT INTO totals VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET value = value + excluded.value"
        self.run_each(sql, [(name, label, amount) for label, amount in amounts.items()])

    def totals(self, name: str) -> dict[str, float]:
        return dict(self.run("SELECT label, value FROM totals WHERE name = ?", name))
