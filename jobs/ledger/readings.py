"""What the rules made of each entry, so that an unchanged one is not read again."""

from collections.abc import Iterable

from jobs.ledger.tables import Tables


class Readings(Tables):
    def of(self, kind: str) -> dict[str, tuple[str, str]]:
        """Each entry's key and value."""
        found = self.run("SELECT memory, key, value FROM readings WHERE kind = ?", kind)
        return {memory: (key, value) for memory, key, value in found}

    def keep(self, kind: str, rows: Iterable[tuple[str, str, str]]) -> None:
        """Each row is an entry's id, its key and its value."""
        self.run_each("REPLACE INTO readings VALUES (?, ?, ?, ?)", [(m, kind, *rest) for m, *rest in rows])
