"""Why we archived each entry, and which entry stands for it. These rows hold no text, and outlive their runs."""

from collections.abc import Collection, Iterable
from itertools import groupby
from typing import NamedTuple

from jobs.core.memory import Memory, digest
from jobs.ledger.records import ARCHIVING_ACTIONS, DecisionRecord
from jobs.ledger.tables import AMONG, Tables, listed


class Archiving(NamedTuple):
    memory: str
    action: str
    reason: str
    own_digest: str = ""
    survivor: str | None = None
    # The length and digest of the survivor's text, once it stood for this entry.
    held_chars: int = 0
    held_digest: str = ""
    handed_on: bool = False  # the survivor still held that text when we archived it in turn

    def describes(self, memory: Memory) -> bool:
        """False if the entry has been reworded since."""
        return self.own_digest == digest(_text(memory))

    def is_held_by(self, survivor: Memory) -> bool:
        """Sentences may have been added at the end, as a merge and a same-title save do."""
        text = _text(survivor)
        held, added = text[: self.held_chars], text[self.held_chars :]
        runs_on = held[-1:].isalnum() and added[:1].strip()
        return digest(held) == self.held_digest and not runs_on

    def with_survivor(self, survivor: Memory) -> "Archiving":
        text = _text(survivor)
        return self._replace(held_chars=len(text), held_digest=digest(text))


def _text(memory: Memory) -> str:
    return f"{memory.title.strip()}\0{memory.content.strip()}"


class Archivings(Tables):
    def by_id(self) -> dict[str, Archiving]:
        return {row[0]: Archiving(*row) for row in self.run("SELECT * FROM archivings")}

    def record(self, applied: Iterable[DecisionRecord]) -> None:
        """Take in writes that have reached the store, oldest first."""
        for _, grouped in groupby(applied, key=lambda record: record.unit):
            unit = {record.memory: record for record in grouped}
            named = {record.survivor for record in unit.values()} & unit.keys()
            survivors = {key: self._follow_survivor(unit[key]) for key in named if key}
            for record in unit.values():
                if record.action in ARCHIVING_ACTIONS and (found := record.found):
                    self._add(record, found, survivors.get(record.survivor or ""))

    def erase(self, ids: Collection[str]) -> None:
        """Drop the digests of these entries. A link stays while another entry's chain runs through it."""
        self.run(f"UPDATE archivings SET own_digest = '' WHERE memory {AMONG}", listed(ids))
        self.run(f"UPDATE archivings SET held_digest = '' WHERE survivor {AMONG}", listed(ids))
        unused = "own_digest = '' AND memory NOT IN (SELECT survivor FROM archivings WHERE survivor NOTNULL)"
        while self.run(f"DELETE FROM archivings WHERE {unused}").rowcount:
            pass

    def _add(self, record: DecisionRecord, found: Memory, survivor: Memory | None) -> None:
        for member in self._members_of(found.id):
            self._keep(member._replace(handed_on=member.is_held_by(found)))
        archiving = Archiving(found.id, record.action, record.reason, digest(_text(found)), record.survivor)
        self._keep(archiving.with_survivor(survivor) if survivor else archiving)

    def _follow_survivor(self, record: DecisionRecord) -> Memory | None:
        """Return the survivor as it is now. If the merge reworded it, it still stands for earlier members."""
        found, left = record.found, record.left
        if found and left and not _text(left).startswith(_text(found)):
            for member in self._members_of(found.id):
                if member.is_held_by(found):
                    self._keep(member.with_survivor(left))
        return left

    def _members_of(self, survivor: str) -> list[Archiving]:
        return [Archiving(*row) for row in self.run("SELECT * FROM archivings WHERE survivor = ?", survivor)]

    def _keep(self, archiving: Archiving) -> None:
        self.run("REPLACE INTO archivings VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *archiving)
