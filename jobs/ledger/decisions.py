"""Decisions and their before-images. A write is recorded as pending before the store is touched."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from jobs.core.memory import EDITING_REASONS, Decision, Memory
from jobs.language.matching import Words
from jobs.ledger.archivings import Archivings
from jobs.ledger.choices import Choices
from jobs.ledger.records import ARCHIVING_ACTIONS, SWITCHING_ACTIONS, DecisionRecord, Image, read_records
from jobs.ledger.tables import AMONG, Meta, Tables, listed
from jobs.mneme.rows import text_of, version_of
from jobs.mneme.snapshot import Texts

Intent = tuple[Decision, Image | None, Image | None]  # the row before, and the values to write

_INSERT = """INSERT INTO decisions (run, ts, memory, action, decider, reason, title, keeper, other, undoes, unit, state)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"""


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
                    # A purge's before-image is in removed.db.
                    if written is not None and decision.action not in SWITCHING_ACTIONS:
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
            records = self.pending()
            self._leave_effects(records)
            Archivings(self.db).record(records)
            # A person who takes an undo or a restore back no longer asks for its protection.
            redone = (
                f"SELECT memory, iif(action = 'tag', 'shared', 'restored') {pending}"
                " AND reason IN ('redone', 'restore_undone')"
            )
            self.run(f"DELETE FROM choices WHERE (memory, kind) IN ({redone})")
            choices = Choices(self.db)
            for record in records:
                if record.reason in EDITING_REASONS:
                    choices.add("edited", [record.memory], record.ts)
            if choices.distinct_pairs():
                merges = self.run(f"SELECT memory, keeper {pending} AND action = 'merge' ORDER BY id")
                for member, survivor in merges.fetchall():
                    choices.pass_on_distinct(member, survivor)
            Meta(self.db).add(
                "decisions", dict(self.run(f"SELECT action, count(*) {pending} GROUP BY action"))
            )
            self.run("UPDATE decisions SET state = 'applied' WHERE state = 'pending'")
            self._mark_undone([record for record in records if record.undoes])

    def effects(self, effect: str) -> dict[str, str]:
        """When each entry was `archived`, `moved` or made a `keeper` by us."""
        return dict(self.run("SELECT memory, ts FROM effects WHERE effect = ?", effect))

    def times_found(self, effect: str) -> dict[str, str]:
        """Each entry's own time, just before we `archived` or `moved` it."""
        return dict(self.run("SELECT memory, found FROM effects WHERE effect = ?", effect))

    def forget_effects(self, ids: Collection[str]) -> None:
        """These entries are back as if we had never archived or moved them."""
        self.run(f"DELETE FROM effects WHERE effect != 'keeper' AND memory {AMONG}", listed(ids))

    def put_back(self, memories: Iterable[Memory]) -> set[str]:
        """Which of these visible entries we archived or moved, and a person has put back in mneme.

        After a return to a snapshot they are back too, but no newer than we found them.
        """
        archived, moved = self.times_found("archived"), self.times_found("moved")
        unpurged = Choices(self.db).of("unpurged")  # their effects were erased with them
        return {
            memory.id
            for memory in memories
            if (memory.id in archived and memory.updated_at > archived[memory.id])
            or (memory.id in moved and memory.updated_at > moved[memory.id] and memory.type != "project")
            or memory.id in unpurged
        }

    def by_id(self, ids: Iterable[int]) -> dict[int, DecisionRecord]:
        return {record.id: record for record in self._records(f"id {AMONG}", listed(ids))}

    def writes_on(self, ids: Iterable[str]) -> list[DecisionRecord]:
        return self._records(f"decisions.memory {AMONG} AND state = 'applied' ORDER BY id", listed(ids))

    def purged_by(self, run: str) -> list[str]:
        """The entries that the run deleted, and that have not been brought back."""
        sql = "SELECT memory FROM decisions WHERE run = ? AND action = 'purge' AND state = 'applied'"
        return self.column(sql, run)

    def put_texts_back(self, texts: Collection[Texts]) -> None:
        with self.transaction():
            self.run_each("UPDATE decisions SET title = ? WHERE id = ?", [(t[2], t[0]) for t in texts])
            self.run_each(
                "INSERT OR IGNORE INTO images SELECT id, memory, ?, ? FROM decisions WHERE id = ?",
                [(before, written, key) for key, _, _, before, written in texts if written],
            )

    def pending(self) -> list[DecisionRecord]:
        return self._records("state = 'pending' ORDER BY id")

    def standing_since(self, ts: str) -> list[tuple[int, str, str, str]]:
        """The id, entry, action and reason of each write that stands and is no undo. Newest first."""
        sql = """SELECT id, memory, action, reason FROM decisions
                 WHERE state = 'applied' AND undoes IS NULL AND ts >= ? ORDER BY id DESC"""
        return list(self.run(sql, ts))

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
        """Newest first, or one run in order. `memory` is the start of an id; `text` has words of a title."""
        self.db.conn.create_function("has_words", 2, Words(text).are_in)
        filters = {
            "run = ?": run,
            "instr(decisions.memory, ?) = 1": memory,
            "action = ?": action,
            "(? != '' AND has_words(title, decisions.memory))": text,
        }
        # A run records its changes first, and they are what people look for.
        order = "id" if run else "id DESC"
        used = {condition: value for condition, value in filters.items() if value}
        condition = " AND ".join(["state != 'pending'", *used])
        return self._records(f"{condition} ORDER BY {order} LIMIT ? OFFSET ?", *used.values(), limit, offset)

    def past_text(self, memory: str, updated_at: str) -> tuple[str, str] | None:
        images = map(json.loads, self.column("SELECT before FROM images WHERE memory = ?", memory))
        return next((text_of(row) for row in images if row and version_of(row) == updated_at), None)

    def _leave_effects(self, records: list[DecisionRecord]) -> None:
        """Effects outlive their decisions: they show, at any age, what a person has taken back."""
        effects = {"move": "moved"} | dict.fromkeys(ARCHIVING_ACTIONS, "archived")
        self.run_each(
            "REPLACE INTO effects VALUES (?, ?, ?, ?)",
            [
                (record.memory, effect, record.ts, version_of(record.before))
                for record in records
                if (effect := "keeper" if record.reason == "merge_keeper" else effects.get(record.action))
                and record.before
            ],
        )

    def _mark_undone(self, reversals: list[DecisionRecord]) -> None:
        """A decision, its undo and the undo of that take turns: those on the newest one's side stand."""
        sql = f"SELECT id, undoes FROM decisions WHERE memory {AMONG} AND state != 'noted' ORDER BY id"
        sides: dict[int, tuple[int, bool]] = {}  # the first decision of the line, and whether it opposes that
        for key, undoes in self.run(sql, listed({record.memory for record in reversals})):
            first, opposes = sides.get(undoes, (undoes, False))
            sides[key] = (first, not opposes) if undoes else (key, False)
        standing = dict(sides[record.id] for record in reversals)
        self.run_each(
            "UPDATE decisions SET state = ? WHERE id = ?",
            [
                ("applied" if opposes == standing[first] else "undone", key)
                for key, (first, opposes) in sides.items()
                if first in standing
            ],
        )

    def _records(self, condition: str, *parameters: object) -> list[DecisionRecord]:
        return read_records(self, condition, *parameters)
