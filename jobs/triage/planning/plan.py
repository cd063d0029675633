"""Planning a triage. It is pure: memories, settings and earlier answers in, decisions out."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field

from jobs.core.memory import Decision, Memory, remark
from jobs.language.gist import Gist
from jobs.language.timing.saving import Saving
from jobs.settings.schema import Settings
from jobs.triage.planning.cases import Case, Inquiry
from jobs.triage.planning.copies import Copies
from jobs.triage.planning.draft import Draft
from jobs.triage.planning.inquiries import unread_entries, unsettled_groups
from jobs.triage.planning.known import Known
from jobs.triage.planning.open import open_cases
from jobs.triage.planning.parts import follow_part_rulings
from jobs.triage.planning.read import move_to_projects, read_changed
from jobs.triage.planning.relate import Link, relate
from jobs.triage.planning.rulings import follow_rulings
from jobs.triage.questions.reading import Nature


@dataclass
class Plan:
    changes: list[Decision] = field(default_factory=list)
    remarks: list[Decision] = field(default_factory=list)  # `keep` and `defer`, on single entries
    cases: list[Case] = field(default_factory=list)  # single entries, and links between two
    gists: dict[str, Gist] = field(default_factory=dict)  # the entries that may still merge
    to_read: list[Inquiry] = field(default_factory=list)  # entries for the model
    to_settle: list[Inquiry] = field(default_factory=list)  # groups for the model
    savings: dict[str, Saving] = field(default_factory=dict)  # where an entry is not as it was created
    # What survivors inherit, by `reading_key`, so that the model need not read them again.
    inherited: dict[str, tuple[str, Nature]] = field(default_factory=dict)
    # In how many days time alone may change what happens to an entry.
    due: dict[str, int] = field(default_factory=dict)


def plan_triage(
    memories: Iterable[Memory],
    settings: Settings,
    known: Known,
    focus: Collection[str] | None = None,
    pulse: Callable[[int, int], None] = lambda done, total: None,
) -> Plan:
    """With `focus`, only those entries are judged; the others are there to be compared with them."""
    memories = list(memories)
    draft = Draft(settings, known, focus)
    for done, memory in enumerate(memories):
        if done % 1000 == 0:
            pulse(done, len(memories))
        draft.admit(memory)
        read_changed(draft)
    links = _settle(draft, pulse)
    pulse(len(memories), len(memories))
    cases = open_cases(draft, links)
    remarks = [
        remark(draft.gists[key].memory, route.action, by, route.reason)
        for key, (route, by) in draft.routes.items()
    ]
    return Plan(
        draft.changes,
        draft.remarks + remarks,
        cases,
        draft.gists,
        unread_entries(draft),
        unsettled_groups(draft, links),
        draft.savings,
        draft.inherited,
        draft.due,
    )


def _settle(draft: Draft, pulse: Callable[[int, int], None]) -> list[Link]:
    """Any change can call for another, and a second pass must find nothing left to do."""
    copies = Copies(draft)
    while True:
        pulse(0, 0)
        read_changed(draft)
        if copies.merge():
            continue
        copies.keep_twins_together()
        if move_to_projects(draft):
            continue
        if follow_part_rulings(draft):
            continue
        if follow_rulings(draft):
            continue
        return relate(draft, copies.refused)
