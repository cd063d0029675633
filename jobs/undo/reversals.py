"""Planning the decisions that reverse recorded ones. It is pure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from itertools import groupby
from typing import Any, cast

from jobs.core.clock import MILLISECOND, from_iso, to_iso
from jobs.core.memory import Action, Decision, Memory, change
from jobs.ledger.records import ARCHIVING_ACTIONS, DecisionRecord
from jobs.mneme.rows import put_back_verbatim
from jobs.mneme.store import Reading

_TAKINGS_BACK = ("undone", "restored", "tag_undone", "copy_undone")
# Our own writes add a millisecond each. More than this is a new saving.
_MAX_DRIFT = timedelta(seconds=1)


@dataclass
class Reversals:
    decisions: list[Decision] = field(default_factory=list)
    skipped: list[tuple[DecisionRecord, str]] = field(default_factory=list)


def plan_reversals(
    records: Sequence[DecisionRecord], reading: Reading, undone: Mapping[int, DecisionRecord]
) -> Reversals:
    """Newest first, each unit whole or not at all. `undone` has the decisions that these records took back."""
    current = {memory.id: memory for memory in reading.memories}
    plan = Reversals()
    for _, grouped in groupby(reversed(records), key=lambda record: (record.run, record.unit)):
        unit = list(grouped)
        obstacles = [_obstacle(record, current.get(record.memory), reading.malformed) for record in unit]
        if any(obstacles):
            plan.skipped += [(r, why or "partner_skipped") for r, why in zip(unit, obstacles, strict=True)]
            continue
        for record in unit:
            reversal = _reversal(record, current[record.memory], undone.get(record.undoes or 0))
            plan.decisions.append(reversal)
            current[record.memory] = reversal.after or current[record.memory]
    return plan


def time_before(record: DecisionRecord, now: Memory) -> str:
    """The entry's place in mneme's order, had the decision not moved it."""
    found, left = record.found, record.left
    before, after, latest = (from_iso(memory and memory.updated_at) for memory in (found, left, now))
    if not (before and after and latest) or abs(after - before) <= MILLISECOND:
        return now.updated_at
    drift = latest - after
    return to_iso(before + drift) if timedelta() <= drift < _MAX_DRIFT else now.updated_at


def _obstacle(record: DecisionRecord, now: Memory | None, malformed: Mapping[str, str]) -> str | None:
    if record.state == "undone":
        return "already_undone"
    if now is None:
        return malformed.get(record.memory, "purged_since")
    if (left := _left_by(record, now)) is None:
        return "image_gone"
    if now.shown.state == left.shown.state:
        return None
    return "already_back" if record.found and now.shown.state == record.found.shown.state else "changed_since"


def _left_by(record: DecisionRecord, now: Memory) -> Memory | None:
    # A purge of ledger format 1 erased images for good. To reverse an archiving, none is needed.
    if record.written is None and record.action in ARCHIVING_ACTIONS:
        return replace(now, archived=True)
    return record.left


def _reversal(record: DecisionRecord, now: Memory, original: DecisionRecord | None) -> Decision:
    more: dict[str, Any] = {"unit": f"{record.run} {record.unit}", "undoes": record.id}
    if record.written is None:
        return change(now, replace(now, archived=False), "restore", "user", "undone", **more)
    if not (record.before and (was := record.found)):  # we inserted it, and only purge deletes
        return change(now, replace(now.shown, archived=True), "archive", "user", "copy_undone", **more)
    # If a persona switch has come between, visibility is settled afresh once the text is back.
    same_visibility = was.hidden == now.hidden
    more["columns"] = put_back_verbatim(record.before, record.written, same_visibility)
    was = was if same_visibility else was.shown
    after = replace(
        now, type=was.type, title=was.title, content=was.content, tags=was.tags, importance=was.importance,
        archived=was.archived, forgotten=was.forgotten, updated_at=time_before(record, now),
    )  # fmt: skip
    reason = _reason(record, now, after)
    if reason == "redone" and original and _fits(original.action, now, after):
        return change(
            now, after, cast(Action, original.action), "user", reason, into=original.survivor, **more
        )
    return change(now, after, _action(now, after, reason), "user", reason, **more)


def _reason(record: DecisionRecord, now: Memory, after: Memory) -> str:
    returns = after.shown.visible and not now.shown.visible
    if record.reason not in _TAKINGS_BACK or (returns and record.reason == "undone"):
        return "tag_undone" if record.action == "tag" else "undone"
    return "restore_undone" if record.reason == "restored" else "redone"


def _fits(action: str, now: Memory, after: Memory) -> bool:
    """Whether doing that action again is what happens to the entry."""
    removes = action in (*ARCHIVING_ACTIONS, "forget")
    return now.shown.visible != after.shown.visible if removes else now.shown.visible == after.shown.visible


def _action(now: Memory, after: Memory, reason: str) -> Action:
    if now.shown.visible and not after.shown.visible:
        return "forget" if after.shown.forgotten else "archive"
    if after.state == now.state:
        return "keep"
    return "move" if after.type != now.type and reason in ("restore_undone", "redone") else "restore"
