"""What earlier passes saw and left open, so that the next one can tell what is new."""

import json
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from jobs.ledger.tables import AMONG, Tables, listed


class Sighting(NamedTuple):
    memory: str
    updated_at: str
    chars: int
    outcome: str
    title_key: str
    content_key: str


class OpenCase(NamedTuple):
    memory: str
    other: str  # empty unless the case is a pair
    reason: str
    question: str  # a digest of the entries' text: the key of a model's answer
    allowed: str  # the actions that a model may choose; empty if it is not to be asked


class Seen(Tables):
    def versions(self) -> dict[str, tuple[str, int]]:
        return {
            key: (stamp, chars)
            for key, stamp, chars in self.run("SELECT memory, updated_at, chars FROM seen")
        }

    def outcomes(self, ids: Iterable[str]) -> dict[str, tuple[str, str]]:
        """Each entry's last outcome, and its `updated_at` then."""
        found = self.run(f"SELECT memory, outcome, updated_at FROM seen WHERE memory {AMONG}", listed(ids))
        return {key: (outcome, stamp) for key, outcome, stamp in found}

    def keys(self) -> Iterator[tuple[str, str, str]]:
        yield from self.run("SELECT memory, title_key, content_key FROM seen WHERE content_key != ''")

    def record(self, sightings: Iterable[Sighting]) -> None:
        self.run_each("REPLACE INTO seen VALUES (?, ?, ?, ?, ?, ?)", sightings)

    def open_cases(self, limit: int = -1, offset: int = 0) -> list[OpenCase]:
        sql = "SELECT * FROM review ORDER BY other = '', rowid LIMIT ? OFFSET ?"
        return [OpenCase(*row) for row in self.run(sql, limit, offset)]

    def open_pairs(self) -> list[tuple[str, str]]:
        return list(self.run("SELECT memory, other FROM review WHERE other != ''"))

    def cases_of(self, ids: Collection[str]) -> list[OpenCase]:
        sql = f"SELECT * FROM review WHERE memory {AMONG} OR other {AMONG}"
        return [OpenCase(*row) for row in self.run(sql, listed(ids), listed(ids))]

    def unanswered_cases(self) -> list[OpenCase]:
        sql = "SELECT * FROM review WHERE allowed != '' AND question NOT IN (SELECT question FROM answers) ORDER BY rowid"
        return [OpenCase(*row) for row in self.run(sql)]

    def backlog(self) -> int:
        return int(self.value("SELECT count(*) FROM review"))

    def held(self) -> int:
        return int(self.value("SELECT count(*) FROM review WHERE reason GLOB 'held_*'"))

    def update_cases(self, closed: Iterable[OpenCase], opened: Iterable[OpenCase] = ()) -> None:
        with self.transaction():
            self.run_each("DELETE FROM review WHERE memory = ? AND other = ?", [case[:2] for case in closed])
            self.run_each("REPLACE INTO review VALUES (?, ?, ?, ?, ?)", opened)

    def owners(self) -> dict[str, tuple[list[str], str]]:
        """The personas last seen on each entry, with a digest of its content at the time."""
        return {key: (json.loads(names), mark) for key, names, mark in self.run("SELECT * FROM owners")}

    def set_owners(self, owners: dict[str, tuple[list[str], str]]) -> None:
        if owners != self.owners():
            with self.transaction():
                self.run("DELETE FROM owners")
                rows = [(key, json.dumps(names), mark) for key, (names, mark) in owners.items()]
                self.run_each("INSERT INTO owners VALUES (?, ?, ?)", rows)
