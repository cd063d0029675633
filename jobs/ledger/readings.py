"""What the rules made of each entry, so that an unchanged one is not read again."""

from collections.abc import Collection, Sequence

from jobs.ledger.tables import AMONG, Tables, listed

# Others wait for the ledger while it is written.
_ROWS_PER_WRITE = 5000


class Readings(Tables):
    def of(self, kind: str, ids: Collection[str] | None = None) -> dict[str, tuple[str, str]]:
        """Each entry's key and value."""
        sql = "SELECT memory, key, value FROM readings WHERE kind = ?"
        found = (
            self.run(sql, kind) if ids is None else self.run(f"{sql} AND memory {AMONG}", kind, listed(ids))
        )
        return {memory: (key, value) for memory, key, value in found}

    def keep(self, kind: str, rows: Sequence[tuple[str, str, str]]) -> None:
        """Each row is an entry's id, its key and its value."""
        ordered = sorted((memory, kind, key, value) for memory, key, value in rows)
        for start in range(0, len(ordered), _ROWS_PER_WRITE):
            self.run_each(
                "REPLACE INTO readings VALUES (?, ?, ?, ?)", ordered[start : start + _ROWS_PER_WRITE]
            )

    def drop(self, kind: str, ids: Collection[str]) -> None:
        if ids:
            self.run(f"DELETE FROM readings WHERE kind = ? AND memory {AMONG}", kind, listed(ids))
