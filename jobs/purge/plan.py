"""Planning a purge. It is pure: facts and settings in, decisions out."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from jobs.core.clock import from_iso
from jobs.core.errors import KeeperError
from jobs.core.memory import IMPORTANT, Decision, Memory, digest
from jobs.engine.clock_guard import Timeline
from jobs.purge.copies import with_a_copy
from jobs.purge.risks import Facts, Risks
from jobs.settings.schema import Settings


class Spared(NamedTuple):
    """An entry that is old enough to go. It stays, and a person may want to restore it."""

    memory: Memory
    reason: str


@dataclass
class PurgePlan:
    decisions: list[Decision] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    archived: int = 0
    spared: list[Spared] = field(default_factory=list)
    hold: KeeperError | None = None  # why a real purge would be refused

    @property
    def fingerprint(self) -> str:
        return digest(*sorted(decision.memory for decision in self.decisions))


def archived_since(
    memory: Memory, archived_by_us: str | None, timeline: Timeline | None = None
) -> datetime | None:
    """The latest of the times that we know, or None if any of them is unreadable."""
    times = []
    for text, ours in (memory.updated_at, False), (memory.archived_at, False), (archived_by_us, True):
        if moment := from_iso(text):
            times.append(timeline.corrected(moment, ours) if timeline else moment)
        elif text is not None:
            return None
    return max(times)


def find_due(facts: Facts, settings: Settings, at: datetime) -> tuple[list[Memory], list[str]]:
    """The entries that are old enough to go, and the ids of those whose age cannot be told."""
    cutoff = at - timedelta(days=settings.purge_days)
    due, undated = [], []
    for memory in _candidates(facts, settings):
        if (since := archived_since(memory, facts.archived_by_us.get(memory.id), facts.timeline)) is None:
            undated.append(memory.id)
        elif since < cutoff:
            due.append(memory)
    return due, undated


def plan_from(facts: Facts, settings: Settings, at: datetime) -> PurgePlan:
    due, undated = find_due(facts, settings, at)
    archived = sum(not memory.hidden for memory in facts.archived)
    plan = PurgePlan(skipped=dict.fromkeys(undated, "bad_time"), archived=archived)
    risks = Risks(facts, settings, at.astimezone(settings.zone).date())
    at_risk = {memory.id: risk for memory in due if (risk := risks.of_text(memory))}
    copied = with_a_copy([memory for memory in due if memory.id in at_risk], facts.living)
    for memory in due:
        if reason := risks.of_ties(memory) or (None if memory.id in copied else at_risk.get(memory.id)):
            plan.spared.append(Spared(memory, reason))
            continue
        vouched_for = memory.id in copied or memory.id in facts.archived_by_us
        reason = "expired_important" if memory.importance >= IMPORTANT and not vouched_for else "expired"
        plan.decisions.append(Decision(memory.id, "purge", "rule", reason, memory.title, before=memory))
    plan.spared.sort(key=lambda entry: (entry.reason == "last_copy", -entry.memory.importance))
    return plan


def _candidates(facts: Facts, settings: Settings) -> Iterator[Memory]:
    for memory in facts.archived:
        in_scope = settings.purge_scope == "all" or _is_ours(memory, facts)
        protected = memory.hidden or memory.forgotten or memory.id in facts.protected
        if in_scope and not protected and memory.importance <= settings.purge_max_importance:
            yield memory


def _is_ours(memory: Memory, facts: Facts) -> bool:
    archiving = facts.archivings.get(memory.id)
    return archiving.describes(memory) if archiving else memory.id in facts.archived_by_us
