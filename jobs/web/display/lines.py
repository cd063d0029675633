"""A decision as the page lists it, whether previewed or recorded. All its text is masked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import cast

from jobs.confidential.entries import masked_memory, masked_title
from jobs.core.memory import Action, Decider, Decision, Memory
from jobs.engine.removed import removed_entries
from jobs.ledger.database import Ledger
from jobs.ledger.records import ARCHIVING_ACTIONS, DecisionRecord
from jobs.mneme.store import Store
from jobs.web.context import live


@dataclass(frozen=True)
class Line:
    decision: Decision
    titles: Mapping[str, str]  # of the entries that the store holds now, by id
    record: DecisionRecord | None = None
    can_restore: bool = False
    is_visible: bool = False  # the entry is in use now


def planned_lines(decisions: Sequence[Decision], store: Store) -> list[Line]:
    ids = {key for decision in decisions for key in (decision.memory, decision.into) if key}
    entries = store.by_id(ids)
    titles = {key: masked_memory(memory).title for key, memory in entries.items()}
    visible = {key for key, memory in entries.items() if memory.visible}
    return [
        Line(_masked(decision, entries.get(decision.memory)), titles, is_visible=decision.memory in visible)
        for decision in decisions
    ]


def recorded_lines(records: Sequence[DecisionRecord], store: Store | None, ledger: Ledger) -> list[Line]:
    ids = {key for record in records for key in (record.memory, record.survivor, record.other) if key}
    entries = store.by_id(ids) if store else {}
    absent = {record.memory for record in records} - entries.keys()
    copies = {e.memory.id: e.memory for e in removed_entries(live().keeper, ledger, absent)} if absent else {}
    titles = {key: masked_memory(memory).title for key, memory in entries.items()}
    lines = []
    for record in records:
        now, copy = entries.get(record.memory), copies.get(record.memory)
        can_restore = _can_restore(record, now) if now else bool(copy and record.action == "purge")
        decision = _masked(_as_decision(record, copy if record.action == "purge" else None), now or copy)
        lines.append(Line(decision, titles, record, can_restore, is_visible=bool(now and now.visible)))
    return lines


def _masked(decision: Decision, now: Memory | None) -> Decision:
    # A decision that wrote nothing has no body of its own by which to tell a secret in its title.
    known = replace(
        decision, title=decision.title or (now.title if now else ""), before=decision.before or now
    )
    before, after = (memory and masked_memory(memory) for memory in (decision.before, decision.after))
    return replace(decision, title=masked_title(known), before=before, after=after)


def _as_decision(record: DecisionRecord, purged: Memory | None) -> Decision:
    return Decision(
        record.memory, cast(Action, record.action), cast(Decider, record.decider), record.reason,
        purged.title if purged else record.title, record.found or purged, record.left, record.survivor, record.other,
    )  # fmt: skip


def _can_restore(record: DecisionRecord, now: Memory) -> bool:
    if now.hidden or record.state == "undone":
        return False
    if now.archived or now.forgotten:
        return record.action in (*ARCHIVING_ACTIONS, "forget", "purge") or record.reason == "unpurged"
    return record.action == "move" and record.state == "applied" and now.type == "project"
