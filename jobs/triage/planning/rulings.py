"""Step 3 by a model: carrying out its rulings on groups, as far as the guards allow."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import combinations

from jobs.language.gist import Gist
from jobs.triage.planning.draft import Draft
from jobs.triage.planning.duplicates import audience
from jobs.triage.planning.guards import is_vital, model_may_merge, model_may_supersede, was_edited
from jobs.triage.planning.merge import gather_into, supersede
from jobs.triage.questions.details import passages_to_keep
from jobs.triage.questions.group import SameFact

_Versions = dict[str, Gist]


def follow_rulings(draft: Draft) -> bool:
    """Replacements go first, so that no outdated sentence is merged into a survivor."""
    if not draft.known.rulings:
        return False
    planned = len(draft.changes)
    current = _current(draft)
    replacements = [pair for ruling in draft.known.rulings for pair in _pairs(ruling.replaced, current)]
    # Oldest first, so that each in a run of notes is replaced while its successor is still there.
    for old, successor in sorted(replacements, key=lambda pair: draft.saving(pair[0].memory).latest):
        if _are_open(draft, old, successor) and model_may_supersede(draft, old, successor):
            draft.record(supersede(successor.memory, [old.memory], "model", "replaced"))
    for ruling in draft.known.rulings:
        for fact in ruling.same:
            if fact.survivor in current:
                _merge(draft, fact, current)
    return len(draft.changes) > planned


def referrals(draft: Draft) -> Iterator[tuple[Gist, Gist, str]]:
    """Once nothing is left to follow: the pairs that a person must settle, the one to go first."""
    current = _current(draft) if draft.known.rulings else {}
    for ruling in draft.known.rulings:
        partly = _pairs(ruling.partly, current)
        same = _pairs([(key, fact.survivor) for fact in ruling.same for key in fact.details], current)
        found = {
            "maybe_replaced": _pairs(ruling.replaced, current),
            "partly_replaced": partly,
            "maybe_same": same,
        }
        for reason, pairs in found.items():
            yield from ((first, second, reason) for first, second in pairs if _are_open(draft, first, second))


def judged_pairs(draft: Draft) -> dict[frozenset[str], bool]:
    """The pairs that the model has seen together as they are now, and whether it was sure."""
    current = _current(draft) if draft.known.rulings else {}
    return {
        frozenset(pair): not ruling.unsure
        for ruling in sorted(draft.known.rulings, key=lambda ruling: not ruling.unsure)
        for pair in combinations([current[key].memory.id for key in ruling.entries if key in current], 2)
    }


def _current(draft: Draft) -> _Versions:
    return {draft.version(gist.memory): gist for gist in draft.gists.values()}


def _pairs(pairs: Iterable[tuple[str, str]], current: _Versions) -> list[tuple[Gist, Gist]]:
    return [(current[first], current[second]) for first, second in pairs if {first, second} <= current.keys()]


def _are_open(draft: Draft, first: Gist, second: Gist) -> bool:
    """Still there as the model saw them, seen by the same readers, and not set apart by a person."""
    ours, theirs = first.memory, second.memory
    return (
        draft.gists.get(ours.id) is first
        and draft.gists.get(theirs.id) is second
        and ours.id != theirs.id
        and audience(ours) == audience(theirs)
        and draft.in_focus(ours, theirs)
        and not draft.is_apart(ours.id, theirs.id)
    )


def _merge(draft: Draft, fact: SameFact, current: _Versions) -> None:
    survivor = current[fact.survivor]
    members: list[Gist] = []
    added: list[str] = []
    for key, numbers in fact.details.items():
        member = current.get(key)
        if (
            member is None
            or not _are_open(draft, survivor, member)
            or not model_may_merge(draft, survivor, member)
        ):
            continue
        if any(draft.is_apart(member.memory.id, other.memory.id) for other in members):
            continue
        held = [survivor.memory.title, survivor.memory.content, *added]
        sentences = passages_to_keep(member.memory, numbers, held, is_vital(draft, member))
        if _may_gain(draft, survivor, member, sentences):
            members.append(member)
            added += sentences
    if members:
        memories = [member.memory for member in members]
        draft.record(gather_into(survivor.memory, memories, added, "model", "model_choice"))


def _may_gain(draft: Draft, survivor: Gist, member: Gist, sentences: list[str]) -> bool:
    if sentences and was_edited(draft, survivor):
        return False  # they may be the very words that were taken out
    saved_on = draft.saved_on(survivor.memory)
    if saved_on == draft.saved_on(member.memory):
        return True
    # The survivor takes the newer day, and "tomorrow" written on the older one would then point elsewhere.
    if draft.saving(member.memory).latest > draft.saving(survivor.memory).latest:
        return not _has_relative_dates(draft, survivor)
    return not (
        sentences
        and _has_relative_dates(draft, Gist(replace(member.memory, title="", content="\n".join(sentences))))
    )


def _has_relative_dates(draft: Draft, gist: Gist) -> bool:
    return bool(draft.timing(gist).dates)
