"""What people have chosen. Nothing automatic overrides these rows, and retention never drops them."""

from collections.abc import Iterable, Sequence
from typing import Literal

from jobs.ledger.tables import AMONG, Tables, listed

# restored: brought back, so triage and purge leave it alone. kept: its routing is settled.
# unpurged: brought back from a snapshot, so purge leaves it alone. shared: belongs to no persona.
# edited: changed by hand, so no merge adds to its text.
Kind = Literal["pinned", "restored", "kept", "unpurged", "shared", "edited"]


class Choices(Tables):
    def add(self, kind: Kind, ids: Iterable[str], ts: str) -> None:
        self.run_each("INSERT OR IGNORE INTO choices VALUES (?, ?, '', ?)", [(key, kind, ts) for key in ids])

    def unpin(self, memory: str) -> bool:
        return bool(self.run("DELETE FROM choices WHERE memory = ? AND kind = 'pinned'", memory).rowcount)

    def take_back(self, kept: Iterable[str], distinct: Iterable[Sequence[str]]) -> None:
        self.run(f"DELETE FROM choices WHERE kind = 'kept' AND memory {AMONG}", listed(kept))
        sql = "DELETE FROM choices WHERE kind = 'distinct' AND memory IN (?, ?) AND other IN (?, ?)"
        self.run_each(sql, [(*pair, *pair) for pair in distinct])

    def of(self, *kinds: Kind) -> frozenset[str]:
        return frozenset(self.column(f"SELECT memory FROM choices WHERE kind {AMONG}", listed(kinds)))

    def add_distinct(self, first: str, second: str, ts: str) -> None:
        self.run("INSERT OR IGNORE INTO choices VALUES (?, 'distinct', ?, ?)", first, second, ts)

    def pass_on_distinct(self, member: str, survivor: str) -> None:
        """What a person set apart from a merged entry stays apart from its survivor."""
        sql = """INSERT OR IGNORE INTO choices SELECT ?, kind, iif(memory = ?, other, memory), ts FROM choices
                 WHERE kind = 'distinct' AND ? IN (memory, other) AND ? NOT IN (memory, other)"""
        self.run(sql, survivor, member, member, survivor)

    def distinct_pairs(self) -> frozenset[frozenset[str]]:
        return frozenset(
            map(frozenset, self.run("SELECT memory, other FROM choices WHERE kind = 'distinct'"))
        )
