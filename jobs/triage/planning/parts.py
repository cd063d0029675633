"""An entry that mneme has added to under one title. Its dated parts are statements that can replace each other."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from jobs.core.memory import Decider, Decision, Memory, change, digest
from jobs.engine.retitling import title_for
from jobs.language.compare.differences import says_all, says_the_opposite
from jobs.language.compare.evidence import sign_of_conflict
from jobs.language.gist import Gist
from jobs.language.parts import dated_parts, joined
from jobs.language.timing.reading import ANY_MONDAY, read_timing
from jobs.language.timing.saving import DATED_APPEND, Saving
from jobs.ledger.queue import ENTRIES_PER_CASE
from jobs.llm.questions import Question
from jobs.triage.planning.draft import Draft
from jobs.triage.questions.details import passages_to_keep
from jobs.triage.questions.group import GroupRuling, fit_one_question, group_question


def latest_parts(memory: Memory, saving: Saving | None) -> list[Memory]:
    """As many as fit one case, or none if the entry has no appends."""
    parts = dated_parts(memory, saving.opening if saving else "")
    return parts[-ENTRIES_PER_CASE:] if len(parts) > 1 else []


def part_question(draft: Draft, memory: Memory) -> Question | None:
    """None if the entry has no parts, or a model has ruled on them as they are."""
    shown = _shown(draft, memory)
    if len(shown) < 2 or _ruling(draft, shown):
        return None
    return group_question([(part, draft.saved_on(part)) for part in shown.values()])


def follow_part_rulings(draft: Draft) -> bool:
    """Take out the parts that a model has found outdated or said again, as far as the guards allow."""
    planned = len(draft.changes)
    for memory in [gist.memory for gist in draft.gists.values() if draft.in_focus(gist.memory)]:
        shown = _shown(draft, memory)
        if ruling := _ruling(draft, shown):
            outdated = [old for old in _replaced(draft, memory, ruling, shown) if _may_go(draft, memory, old)]
            if going := outdated + _repeated(draft, memory, ruling, shown):
                decision, draft.savings[memory.id] = trim(memory, draft.saving(memory), going, "model")
                draft.record([decision])
    return len(draft.changes) > planned


def open_reason(draft: Draft, memory: Memory) -> str | None:
    """Why a person should look at the entry's parts."""
    if not (shown := _shown(draft, memory)):
        return None
    if (ruling := _ruling(draft, shown)) and not ruling.unsure:
        if _replaced(draft, memory, ruling, shown):
            return "part_outdated"
        is_doubtful = any(_is_open(draft, memory, shown[old], shown[new]) for old, new in ruling.partly)
    else:
        is_doubtful = any(
            _is_open(draft, memory, older.memory, newer.memory)
            and (says_again(newer, older) or sign_of_conflict(older, newer, one_topic=True))
            for older, newer in combinations(map(untitled, latest_parts(memory, draft.saving(memory))), 2)
        )
    return "parts_differ" if is_doubtful else None


def says_again(newer: Gist, older: Gist) -> bool:
    """Not where "tomorrow" means another day each time."""
    return says_all(newer, older) and not read_timing(older, ANY_MONDAY).dates


def pair_name(older: Memory, newer: Memory) -> str:
    """Under it is kept that a person called both true. It outlasts the parts' numbers, which shift."""
    return f"parts:{digest(older.content, newer.content, newer.created_at)}"


def trim(memory: Memory, saving: Saving, going: Sequence[Memory], by: Decider) -> tuple[Decision, Saving]:
    """The entry without these parts, and the times of what is left. At least one part must stay."""
    gone = {part.id for part in going}
    staying = [part for part in dated_parts(memory, saving.opening) if part.id not in gone]
    newest = staying[-1].created_at
    text = joined(staying)
    trimmed = replace(memory, title=title_for(memory, text), content=text)
    decision = change(memory, trimmed, "trim", by, "part_replaced")
    return decision, Saving(newest, newest, staying[0].created_at, rewritten=True)


def untitled(part: Memory) -> Gist:
    """Their title is the same, and would make all its words count as said by each."""
    return Gist(replace(part, title=""))


def _shown(draft: Draft, memory: Memory) -> dict[str, Memory]:
    """The latest parts that fit one question, by their `version`."""
    if not DATED_APPEND.search(memory.content):
        return {}
    parts = latest_parts(memory, draft.saving(memory))
    while len(parts) > 2 and not fit_one_question(parts):
        del parts[0]
    return {draft.version(part): part for part in parts}


def _ruling(draft: Draft, shown: dict[str, Memory]) -> GroupRuling | None:
    if not shown:
        return None
    versions = tuple(shown)
    return next((ruling for ruling in draft.known.rulings if ruling.entries == versions), None)


def _is_open(draft: Draft, memory: Memory, older: Memory, newer: Memory) -> bool:
    return older.created_at < newer.created_at and not draft.is_apart(memory.id, pair_name(older, newer))


def _replaced(draft: Draft, memory: Memory, ruling: GroupRuling, shown: dict[str, Memory]) -> list[Memory]:
    return [shown[old] for old, new in ruling.replaced if _is_open(draft, memory, shown[old], shown[new])]


def _repeated(draft: Draft, memory: Memory, ruling: GroupRuling, shown: dict[str, Memory]) -> list[Memory]:
    """The parts that a later one says again, with no detail of their own."""
    return [
        part
        for fact in ruling.same
        for part, later, picked in (
            (shown[key], shown[fact.survivor], own) for key, own in fact.details.items()
        )
        if _is_open(draft, memory, part, later)
        and _may_go(draft, memory, part)
        and not passages_to_keep(part, picked, [later.title, later.content], is_vital=False)
        and not says_the_opposite(Gist(part), Gist(later))
        and not read_timing(Gist(part), ANY_MONDAY).dates
    ]


def _may_go(draft: Draft, memory: Memory, part: Memory) -> bool:
    is_chosen = memory.id in draft.known.kept or memory.id in draft.known.edited
    return not is_chosen and not draft.router.guard(Gist(part))
