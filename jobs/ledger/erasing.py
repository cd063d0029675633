"""Removing every copy of one entry's text from a ledger or a file of kept rows, whatever tables it has."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sqlite_utils import Database

from jobs.ledger.tables import Tables
from jobs.mneme.erasing import Redactor, condition_on_cells

Row = dict[str, Any]
_Statement = tuple[str, list[Any]]


class Erasing(Tables):
    def ids_beginning(self, prefix: str) -> set[str]:
        return set(self.column("SELECT DISTINCT memory FROM decisions WHERE instr(memory, ?) = 1", prefix))

    def erased_ids(self) -> list[str]:
        return self.column("SELECT memory FROM decisions WHERE action = 'erase'")

    def was_ever_merged(self, key: str) -> bool:
        sql = "SELECT 1 FROM decisions WHERE memory = ? AND action = 'merge'"
        return bool(self.value(sql, key) or self.merged_into(key))

    def merged_into(self, key: str) -> list[str]:
        """By the merges that stand. `archivings` outlives a merge's decision, but knows nothing of an undo."""
        merges = "FROM decisions WHERE memory = ?1 AND action = 'merge'"
        return self.column(
            f"""SELECT keeper {merges} AND state = 'applied' UNION SELECT survivor FROM archivings
                WHERE memory = ?1 AND action = 'merge' AND NOT EXISTS (SELECT 1 {merges})""",
            key,
        )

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
            concerned = condition_on_cells(self.db.conn, list(table.columns_dict), redactor.may_concern)
            for row in table.rows_where(concerned, select="rowid, *" if table.use_rowid else "*"):
                owner, identity = row.get("memory"), [row[key] for key in keys]
                if table.name == "decisions" and row["action"] == "erase":
                    continue
                values = redactor.changes(row, owner)
                # A model's answer with a hole in it must not be acted on.
                if owner == redactor.memory or (values and table.name.endswith(("answers", "readings"))):
                    statements.append((f"DELETE FROM [{table.name}] WHERE {where}", identity))
                elif values:
                    assignments = ", ".join(f"[{name}] = ?" for name in values)
                    sql = f"UPDATE OR REPLACE [{table.name}] SET {assignments} WHERE {where}"
                    statements.append((sql, [*values.values(), *identity]))
        return statements


@contextmanager
def open_as_found(path: Path, mode: str) -> Iterator[Erasing]:
    """It is not migrated."""
    with closing(
        sqlite3.connect(f"{path.absolute().as_uri()}?mode={mode}", uri=True, isolation_level=None)
    ) as file:
        yield Erasing(Database(file, execute_plugins=False))
