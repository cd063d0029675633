"""A decision as the ledger holds it."""

import json
from dataclasses import dataclass
from typing import Any

from jobs.core.memory import Memory
from jobs.ledger.tables import Tables
from jobs.mneme.rows import to_memory

Image = dict[str, Any]

ARCHIVING_ACTIONS = ("archive", "merge", "supersede")
# The store alone says what a persona switch has hidden, so these need no images.
SWITCHING_ACTIONS = ("hide", "show")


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
    survivor: str | None
    other: str | None
    unit: int | None
    undoes: int | None
    state: str  # noted (it wrote nothing), pending, applied or undone
    before: Image | None
    written: Image | None

    @property
    def after(self) -> Image | None:
        return None if self.written is None else (self.before or {}) | self.written

    @property
    def found(self) -> Memory | None:
        """The entry as the decision found it, if there is an image of that."""
        return to_memory(self.before) if self.before else None

    @property
    def left(self) -> Memory | None:
        """The entry as the decision left it, if there is an image of that."""
        return to_memory(after) if (after := self.after) else None


def read_records(tables: Tables, condition: str, *parameters: object) -> list[DecisionRecord]:
    sql = f"SELECT decisions.*, before, written FROM decisions LEFT JOIN images ON decision = id WHERE {condition}"
    return list(map(_record, tables.rows(sql, *parameters)))


def _record(row: dict[str, Any]) -> DecisionRecord:
    row["survivor"] = row.pop("keeper")
    return DecisionRecord(**row | {name: json.loads(row[name] or "null") for name in ("before", "written")})
