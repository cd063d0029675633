"""A decision as the page lists it, whether previewed or recorded. All its text is masked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import cast

from jobs.confidential.entries import masked_memory, masked_title
from jobs.core.memory import Action, Decider, Decision, Memory
from jobs.ledger.database import Ledger
from jobs.ledger.records import ARCHIVING_ACTIONS, DecisionRecord
from jobs.mneme.store import Store
from jobs.purge.snapshots import purged_entries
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
    return [Line(_masked(decision, entries.get(decision.memory)), titles) for decision in decisions]


def recorded_lines(records: Sequence[DecisionRecord], store: Store | None, ledger: Ledger) -> list[Line]:
    ids = {key for record in records for key in (record.memory, record.survivor, record.other) if key}
    entries = store.by_id(ids) if store else {}
    # A purge takes an entry's text out of the ledger, and leaves it in the snapshot.
    erased = {record.memory for record in records if not record.title} - entries.keys()
    purged = purged_entries(live().keeper, ledger, erased) if erased else {}
    titles = {key: masked_memory(memory).title for key, memory in entries.items()}
    lines = []
    for record in records:
        now, saved = entries.get(record.memory), purged.get(record.memory)
        can_restore = _can_restore(record, now) if now else bool(saved and record.action == "purge")
        lines.append(
            Line(
                _masked(_as_decision(record, saved), now),
                titles,
                record,
                can_restore,
                bool(now and now.visible),
            )
        )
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
