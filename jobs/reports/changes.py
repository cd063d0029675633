"""What was learnt, corrected, forgotten, tidied and deleted, in the entries' own words."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from jobs.confidential.entries import masked_warily
from jobs.core.clock import to_iso
from jobs.core.memory import EDITING_REASONS, Memory
from jobs.engine.keeper import Keeper
from jobs.engine.removed import removed_entries
from jobs.language.timing.saving import DATED_APPEND
from jobs.ledger.database import Ledger
from jobs.ledger.records import ARCHIVING_ACTIONS, DecisionRecord
from jobs.mneme.store import Store
from jobs.reports.summary import one_line
from jobs.wording.catalogue import explain, say

WEEK_DAYS = 7
_LINE_CHARS = 100


@dataclass(frozen=True)
class ChangedEntry:
    """Secrets are masked."""

    id: str
    title: str
    text: str
    when: str
    action: str | None = None
    reason: str | None = None
    by: str | None = None
    run: str | None = None
    before: str | None = None  # the text that a correction replaced
    into: str | None = None  # the entry that took its place


@dataclass(frozen=True)
class Section:
    total: int
    entries: list[ChangedEntry]  # the newest


Changes = dict[str, Section]  # by kind


def recent_changes(
    keeper: Keeper, store: Store, ledger: Ledger, days: int = WEEK_DAYS, limit: int | None = None
) -> Changes:
    """Up to `limit` entries of each kind. What has been undone or restored since does not count."""
    since = to_iso(keeper.clock() - timedelta(days=days))
    learnt = store.saved_since(since)
    entries = store.by_id(learnt[:limit])
    changes = {
        "learnt": Section(
            len(learnt), [_changed(entries[key], entries[key].created_at) for key in learnt if key in entries]
        )
    }
    for kind, decisions in _standing_decisions(store, ledger, since).items():
        records = ledger.decisions.by_id(decisions[:limit]).values()
        entries = store.by_id([record.memory for record in records])
        listed = [
            _decided(r, entries[r.memory])
            for r in sorted(records, key=lambda r: -r.id)
            if r.memory in entries
        ]
        changes[kind] = Section(len(decisions), listed)
    removed = [entry for entry in removed_entries(keeper, ledger, since=since) if entry.why != "replaced"]
    changes["deleted"] = Section(
        len(removed), [_changed(e.memory, e.removed_at, reason=e.why, run=e.run) for e in removed[:limit]]
    )
    return changes


def describe_changes(changes: Changes, language: str, days: int = WEEK_DAYS) -> list[str]:
    lines = [line for kind, section in changes.items() for line in _lines(kind, section, language)]
    return [say(language, "changes.heading" if lines else "changes.none", days=days), *lines]


def _standing_decisions(store: Store, ledger: Ledger, since: str) -> dict[str, list[int]]:
    """By kind, each entry's last decision, newest first."""
    writes = ledger.decisions.standing_since(since)
    states = store.states({memory for _, memory, _, _ in writes})
    latest: dict[str, dict[str, int]] = {"corrected": {}, "forgotten": {}, "tidied": {}}
    for key, memory, action, reason in writes:
        if memory in states and (kind := _kind_of(action, reason, *states[memory])):
            latest[kind].setdefault(memory, key)
    return {kind: list(decisions.values()) for kind, decisions in latest.items()}


def _kind_of(action: str, reason: str, state_now: str, type_now: str) -> str | None:
    if action == "forget":
        return "forgotten" if state_now == "forgotten" else None
    if state_now in ("forgotten", "hidden"):
        return None
    if reason in EDITING_REASONS or action == "trim":
        return "corrected"
    if action in ARCHIVING_ACTIONS:
        return "tidied" if state_now == "archived" else None
    return "tidied" if action == "move" and type_now == "project" else None


def _decided(record: DecisionRecord, now: Memory) -> ChangedEntry:
    found = record.found
    reworded = "content" in (record.written or {})
    return _changed(
        now,
        record.ts,
        action=record.action,
        reason=record.reason,
        by=record.decider,
        run=record.run,
        before=masked_warily(found).content if found and reworded else None,
        into=record.survivor,
    )


def _changed(memory: Memory, when: str, **more: str | None) -> ChangedEntry:
    shown = masked_warily(memory)
    return ChangedEntry(memory.id, shown.title, DATED_APPEND.sub("", shown.content), when, **more)


def _lines(kind: str, section: Section, language: str) -> Iterator[str]:
    if not section.total:
        return
    yield say(language, "changes.section", kind=say(language, f"changes.{kind}"), count=section.total)
    for entry in section.entries:
        text = one_line(entry.text, _LINE_CHARS)
        if entry.before:
            text = say(language, "changes.was", text=text, before=one_line(entry.before, _LINE_CHARS))
        elif entry.reason and kind in ("tidied", "deleted"):
            text = say(
                language, "changes.why", text=text, why=explain(language, entry.reason, entry.action or "")
            )
        yield f"  {one_line(entry.id[:8])}  {text}"
    if more := section.total - len(section.entries):
        yield "  " + say(language, "run.more", count=more)
