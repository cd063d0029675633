"""Removing one entry, and every copy of its text, from a ledger. It goes by the tables that it finds."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sqlite_utils import Database

from jobs.core.memory import Redactor
from jobs.ledger.tables import Tables

Row = dict[str, Any]
_Statement = tuple[str, list[Any]]


class Erasing(Tables):
    def ids_beginning(self, prefix: str) -> set[str]:
        return set(self.column("SELECT DISTINCT memory FROM decisions WHERE instr(memory, ?) = 1", prefix))

    def records_of(self, key: str) -> Iterator[tuple[Row, str | None]]:
        """The entry's rows, each with the entry that it belongs to."""
        for table in self.db.tables:
            if "memory" in table.columns_dict:
                yield from ((row, key) for row in table.rows_where("memory = ?", [key]))

    def holds(self, redactor: Redactor) -> bool:
        return bool(self._plan(redactor))

    def erase(self, redactor: Redactor) -> None:
        """The entry's own decisions go too, so that the rest of a run or a merge can still be undone."""
        with self.transaction():
            for sql, parameters in self._plan(redactor):
                self.run(sql, *parameters)
        self.run("PRAGMA temp_store=MEMORY")
        self.run("VACUUM")

    def _plan(self, redactor: Redactor) -> list[_Statement]:
        statements: list[_Statement] = []
        for table in self.db.tables:
            keys = ["rowid"] if table.use_rowid else table.pks
            where = " AND ".join(f"[{key}] IS ?" for key in keys)
            for row in table.rows_where(select="rowid, *" if table.use_rowid else "*"):
                owner, identity = row.get("memory"), [row[key] for key in keys]
                if table.name == "decisions" and row["action"] == "erase":
                    continue
                values = redactor.changes(row, owner)
                # A model's answer with a hole in it must not be acted on.
                if owner == redactor.memory or (values and table.name.endswith("answers")):
                    statements.append((f"DELETE FROM [{table.name}] WHERE {where}", identity))
                elif values:
                    assignments = ", ".join(f"[{name}] = ?" for name in values)
                    sql = f"UPDATE OR REPLACE [{table.name}] SET {assignments} WHERE {where}"
                    statements.append((sql, [*values.values(), *identity]))
        return statements


@contextmanager
def open_set_aside(path: Path, mode: str) -> Iterator[Erasing]:
    """A ledger that is no longer in use. It is not migrated."""
    with closing(
        sqlite3.connect(f"{path.absolute().as_uri()}?mode={mode}", uri=True, isolation_level=None)
    ) as file:
        yield Erasing(Database(file, execute_plugins=False))
