"""Decisions and their before-images. A write is recorded as pending before the store is touched."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from jobs.ledger.choices import Choices
from jobs.ledger.tables import AMONG, Meta, Tables, listed
from jobs.model import Decision

Image = dict[str, Any]
Intent = tuple[Decision, Image | None, Image | None]  # the row before, and the values to write

_INSERT = """INSERT INTO decisions (run, ts, memory, action, decider, reason, title, keeper, other, undoes, unit, state)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"""


@dataclass(frozen=True)
class DecisionRecord:
    id: int
    run: str
    ts: str
    memory: str
    action: str
    decider: str
    reason: str
    title: str
    keeper: str | None
    other: str | None
    unit: int | None
    undoes: int | None
    state: str  # noted (it wrote nothing), pending, applied or undone
    before: Image | None
    written: Image | None

    @property
    def after(self) -> Image | None:
        return None if self.written is None else (self.before or {}) | self.written


def _values(run: str, ts: str, decision: Decision) -> tuple[object, ...]:
    title = "" if decision.action == "purge" else decision.title
    what = decision.memory, decision.action, decision.by, decision.reason, title
    return run, ts, *what, decision.into, decision.other, decision.undoes


def _dump(image: Image | None) -> str:
    # A vector restored from a snapshot may be a blob, which an undo never needs from here.
    return json.dumps(image, ensure_ascii=False, default=lambda _: None)


class Decisions(Tables):
    def note(self, run: str, ts: str, decisions: Sequence[Decision]) -> None:
        with self.transaction():
            self.run_each(_INSERT, [(*_values(run, ts, decision), None, "noted") for decision in decisions])
            Meta(self.db).add("decisions", dict(Counter(decision.action for decision in decisions)))

    def intend(self, run: str, ts: str, units: Iterable[Sequence[Intent]]) -> list[int]:
        """Record units of writes as pending, and return their numbers."""
        numbers = []
        with self.transaction():
            number = self.value("SELECT coalesce(max(id), 0) FROM decisions")
            for unit in units:
                number += 1
                numbers.append(number)
                for decision, before, written in unit:
                    key = self.run(_INSERT, *_values(run, ts, decision), number, "pending").lastrowid
                    if written is not None:  # a purge's before-image is its snapshot
                        self.run(
                            "INSERT INTO images VALUES (?, ?, ?, ?)",
                            key,
                            decision.memory,
                            *map(_dump, (before, written)),
                        )
        return numbers

    def settle(self, applied: Collection[int]) -> None:
        """Mark these pending units as applied. The other pending ones never reached the store."""
        pending = "FROM decisions WHERE state = 'pending'"
        with self.transaction():
            lost = f"SELECT id {pending} AND unit NOT {AMONG}"
            self.run(f"DELETE FROM images WHERE decision IN ({lost})", listed(applied))
            self.run(f"DELETE FROM decisions WHERE id IN ({lost})", listed(applied))
            self.run(f"UPDATE decisions SET state = 'undone' WHERE id IN (SELECT undoes {pending})")
            # Effects outlive their decisions: they show, at any age, what a person has taken back.
            effect = "CASE WHEN reason = 'merge_keeper' THEN 'keeper' WHEN action = 'move' THEN 'moved' ELSE 'archived' END"
            leaves_effect = "(action IN ('move', 'archive', 'merge') OR reason = 'merge_keeper')"
            self.run(f"REPLACE INTO effects SELECT memory, {effect}, ts {pending} AND {leaves_effect}")
            choices = Choices(self.db)
            for memory, ts in self.run(f"SELECT memory, ts {pending} AND reason = 'hand_edit'").fetchall():
                choices.add("edited", [memory], ts)
            if choices.distinct_pairs():
                merges = self.run(f"SELECT memory, keeper {pending} AND action = 'merge' ORDER BY id")
                for member, keeper in merges.fetchall():
                    choices.pass_on_distinct(member, keeper)
            Meta(self.db).add(
                "decisions", dict(self.run(f"SELECT action, count(*) {pending} GROUP BY action"))
            )
            self.run("UPDATE decisions SET state = 'applied' WHERE state = 'pending'")

    def effects(self, effect: str) -> dict[str, str]:
        """When each entry was `archived`, `moved` or made a `keeper` by us."""
        return dict(self.run("SELECT memory, ts FROM effects WHERE effect = ?", effect))

    def pending(self) -> list[DecisionRecord]:
        return self._records("state = 'pending' ORDER BY id")

    def writes_of(self, run: str) -> list[DecisionRecord]:
        return self._records("run = ? AND state IN ('applied', 'undone') ORDER BY id", run)

    def search(
        self,
        *,
        limit: int,
        offset: int = 0,
        run: str = "",
        memory: str = "",
        text: str = "",
        action: str = "",
    ) -> list[DecisionRecord]:
        """Newest first, or one run in order. `memory` is the start of an id; `text` is part of a title or an id."""
        filters = {
            "run = ?": run,
            "instr(decisions.memory, ?) = 1": memory,
            "instr(lower(title || ' ' || decisions.memory), lower(?))": text,
            "action = ?": action,
        }
        # A run records its changes first, and they are what people look for.
        order = "id" if run else "id DESC"
        used = {condition: value for condition, value in filters.items() if value}
        condition = " AND ".join(["state != 'pending'", *used])
        return self._records(f"{condition} ORDER BY {order} LIMIT ? OFFSET ?", *used.values(), limit, offset)

    def past_text(self, memory: str, updated_at: str) -> tuple[str, str] | None:
        sql = """SELECT json_extract(before, '$.title'), json_extract(before, '$.content') FROM images
                 WHERE memory = ? AND json_extract(before, '$.updated_at') = ?"""
        found: tuple[str, str] | None = self.run(sql, memory, updated_at).fetchone()
        return found

    def _records(self, condition: str, *parameters: object) -> list[DecisionRecord]:
        sql = f"SELECT decisions.*, before, written FROM decisions LEFT JOIN images ON decision = id WHERE {condition}"
        return [
            DecisionRecord(**row | {name: json.loads(row[name] or "null") for name in ("before", "written")})
            for row in self.rows(sql, *parameters)
        ]
