"""The stores that this ledger has worked on. It is at one of them, and the others' working tables are set aside."""

import json
import secrets
from collections.abc import Collection, Iterable
from typing import NamedTuple

from jobs.ledger.tables import Tables

FIRST_STORE = 1
_FACTS_OF_A_STORE = "key IN ('mirror_stale', 'persona_tagging', 'other_ledger')"
_ROWS_OF_A_STORE = {"meta": _FACTS_OF_A_STORE, "decisions": "state = 'pending'"}


class KnownStore(NamedTuple):
    id: int
    name: str  # under which this ledger signs the store
    serial: int
    witnesses: list[str]  # some of its entries' ids
    saved: bool  # it has had its first snapshot


class Stores(Tables):
    def known(self) -> list[KnownStore]:
        """The current one first."""
        sql = "SELECT id, name, serial, witnesses, saved FROM stores ORDER BY left_at IS NOT NULL, id DESC"
        return [
            KnownStore(key, name, serial, json.loads(ids), bool(saved))
            for key, name, serial, ids, saved in self.run(sql)
        ]

    def current(self) -> KnownStore:
        return self.known()[0]

    def add(self, ts: str) -> int:
        sql = "INSERT INTO stores (name, left_at) VALUES (?, ?)"
        return int(self.run(sql, secrets.token_hex(8), ts).lastrowid)

    def set_witnesses(self, ids: Collection[str]) -> None:
        self._update_current("witnesses = ?", json.dumps(list(ids)))

    def note_snapshot(self) -> None:
        self._update_current("saved = 1")

    def raise_serial(self) -> None:
        self._update_current("serial = serial + 1")

    def rename(self) -> None:
        self._update_current("serial = 0, name = ?", secrets.token_hex(8))

    def turn_to(self, store: int, caches: Iterable[str], ts: str) -> None:
        """Set the current store's rows aside, and bring back those of `store`."""
        leaving = self.current().id
        with self.transaction():
            for table, condition in (dict.fromkeys(caches, "1") | _ROWS_OF_A_STORE).items():
                rows = f"FROM {table} WHERE {condition}"
                self.run(f"CREATE TABLE aside_{leaving}_{table} AS SELECT * {rows}")
                self.run(f"DELETE {rows}")
                aside = f"aside_{store}_{table}"
                if columns := ", ".join(self.column("SELECT name FROM pragma_table_info(?)", aside)):
                    self.run(f"INSERT INTO {table} ({columns}) SELECT {columns} FROM {aside}")
                    self.run(f"DROP TABLE {aside}")
            self._update_current("left_at = ?", ts)
            self.run("UPDATE stores SET left_at = NULL WHERE id = ?", store)

    def expire(self, ts: str) -> None:
        """Drop what was set aside before `ts`."""
        sql = """SELECT tbl_name FROM sqlite_master, stores
                 WHERE type = 'table' AND tbl_name GLOB 'aside_' || stores.id || '_*' AND left_at < ?"""
        for table in self.column(sql, ts):
            self.run(f"DROP TABLE {table}")

    def _update_current(self, assignment: str, *parameters: object) -> None:
        self.run(f"UPDATE stores SET {assignment} WHERE left_at IS NULL", *parameters)
