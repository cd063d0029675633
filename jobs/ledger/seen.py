"""What earlier passes saw and left open, so that the next one can tell what is new."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from jobs.ledger.queue import ENTRIES_PER_CASE, PRESSING, SECRET, UNREAD, bounded_groups
from jobs.ledger.tables import AMONG, Tables, listed

_CASES = "SELECT memory, other, reason, question FROM review"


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
    question: str = ""  # the key of the model's answer that the entry waits for, if any


class Owner(NamedTuple):
    """A persona's entry as it was last seen."""

    personas: list[str]
    content_digest: str
    hidden: bool


def _grouped(rows: list[OpenCase]) -> list[list[OpenCase]]:
    links = (case for case in rows if case.other)
    groups = bounded_groups(links, lambda link: link[:2], lambda ids: len(ids) <= ENTRIES_PER_CASE)
    return groups + [[case] for case in rows if not case.other]


class Seen(Tables):
    def versions(self) -> dict[str, tuple[str, int]]:
        return {
            key: (stamp, chars)
            for key, stamp, chars in self.run("SELECT memory, updated_at, chars FROM seen")
        }

    def outcomes(self, ids: Iterable[str]) -> dict[str, tuple[str, str, int]]:
        """Each entry's last outcome, with its `updated_at` and length then."""
        sql = f"SELECT memory, outcome, updated_at, chars FROM seen WHERE memory {AMONG}"
        return {key: (outcome, stamp, chars) for key, outcome, stamp, chars in self.run(sql, listed(ids))}

    def version(self) -> object:
        """Changes with the open cases, and with the number of entries seen."""
        return self.value("SELECT count(*) FROM seen"), self.run(
            f"{_CASES} ORDER BY memory, other"
        ).fetchall()

    def keys(self) -> Iterator[tuple[str, str, str]]:
        yield from self.run("SELECT memory, title_key, content_key FROM seen WHERE content_key != ''")

    def record(self, sightings: Iterable[Sighting]) -> None:
        self.run_each("REPLACE INTO seen VALUES (?, ?, ?, ?, ?, ?)", sightings)

    def open_cases(self, limit: int = -1, offset: int = 0) -> list[OpenCase]:
        sql = f"{_CASES} ORDER BY other = '', rowid LIMIT ? OFFSET ?"
        return [OpenCase(*row) for row in self.run(sql, limit, offset)]

    def open_links(self) -> dict[tuple[str, str], str]:
        found = self.run("SELECT memory, other, reason FROM review WHERE other != ''")
        return {(memory, other): reason for memory, other, reason in found}

    def cases_of(self, ids: Collection[str]) -> list[OpenCase]:
        sql = f"{_CASES} WHERE memory {AMONG} OR other {AMONG}"
        return [OpenCase(*row) for row in self.run(sql, listed(ids), listed(ids))]

    def unanswered_cases(self) -> list[OpenCase]:
        sql = (
            f"{_CASES} WHERE question != '' AND question NOT IN (SELECT question FROM answers) ORDER BY rowid"
        )
        return [OpenCase(*row) for row in self.run(sql)]

    def backlog(self) -> int:
        """The number of cases, without those that are merely unclear."""
        found = self.run(f"{_CASES} WHERE reason {AMONG} ORDER BY rowid", listed(PRESSING))
        return len(_grouped([OpenCase(*row) for row in found]))

    def groups(self, visible: Collection[str]) -> list[list[OpenCase]]:
        """The cases among these entries, each as its links. A loose link never joins a pressing case."""
        rows = [
            case
            for case in self.open_cases()
            if case.reason != UNREAD and case.memory in visible and (not case.other or case.other in visible)
        ]
        pressing = [case for case in rows if case.reason in PRESSING]
        return _grouped(pressing) + _grouped([case for case in rows if case.reason not in PRESSING])

    def with_secrets(self) -> set[str]:
        return set(self.column("SELECT memory FROM seen WHERE outcome = ?", SECRET))

    def secrets(self) -> int:
        """How many visible entries held one when triage last looked."""
        return len(self.with_secrets())

    def forget(self, ids: Collection[str]) -> None:
        """These count as new if they are seen again."""
        if ids:
            self.run(f"DELETE FROM seen WHERE memory {AMONG}", listed(ids))

    def count_cases(self, reasons: Iterable[str]) -> int:
        """Counts links, not groups."""
        return int(self.value(f"SELECT count(*) FROM review WHERE reason {AMONG}", listed(reasons)))

    def held(self) -> int:
        return int(self.value("SELECT count(*) FROM review WHERE reason GLOB 'held_*'"))

    def update_cases(self, closed: Iterable[OpenCase], opened: Iterable[OpenCase] = ()) -> None:
        with self.transaction():
            self.run_each("DELETE FROM review WHERE memory = ? AND other = ?", [case[:2] for case in closed])
            self.run_each("REPLACE INTO review VALUES (?, ?, ?, ?, '')", opened)

    def owners(self) -> dict[str, Owner]:
        found = self.run("SELECT * FROM owners")
        return {key: Owner(json.loads(names), mark, bool(hidden)) for key, names, mark, hidden in found}

    def set_owners(self, owners: dict[str, Owner]) -> None:
        if owners != self.owners():
            with self.transaction():
                self.run("DELETE FROM owners")
                rows = [(key, json.dumps(names), *rest) for key, (names, *rest) in owners.items()]
                self.run_each("INSERT INTO owners VALUES (?, ?, ?, ?)", rows)


class Savings(Tables):
    def of(self, ids: Collection[str]) -> dict[tuple[str, str], list[Any]]:
        """By the entry's id and the digest of its text."""
        found = self.run(f"SELECT memory, text, times FROM savings WHERE memory {AMONG}", listed(ids))
        return {(memory, text): json.loads(times) for memory, text, times in found}

    def keep(self, rows: Iterable[tuple[str, str, Sequence[object] | None]]) -> None:
        """No times stand for an entry that is as it was created."""
        self.run_each(
            "REPLACE INTO savings VALUES (?, ?, ?)",
            [(memory, text, json.dumps(times) if times else "[]") for memory, text, times in rows],
        )

    def forget(self, ids: Collection[str]) -> None:
        self.run(f"DELETE FROM savings WHERE memory {AMONG}", listed(ids))
