"""The answer that a case suggests. People accept these by the page, so only positive evidence gives one."""

from collections.abc import Sequence
from itertools import combinations

from jobs.language.compare.claims import listed
from jobs.language.compare.differences import says_all
from jobs.language.compare.evidence import repeats, replaces
from jobs.language.compare.forgetting import is_only_about, what_to_forget
from jobs.language.gist import Gist
from jobs.ledger.queue import ASKS_TO_FORGET, PARTS, PRESSING
from jobs.ledger.seen import OpenCase
from jobs.review.offers import merging
from jobs.triage.planning.cases import Case, ReviewAnswer
from jobs.triage.planning.parts import says_again, untitled

# What a model or the rules have decided, and a guard has left for a person to confirm.
_VERBS = {"held_move": "move", "held_archive": "archive"}
_REPLACED = ("maybe_replaced", "held_supersede")  # the link's first entry is the old one
_SAME = ("maybe_same", "held_merge")

_Gists = dict[str, Gist]  # oldest first


def suggestion(case: Case, links: Sequence[OpenCase]) -> ReviewAnswer | None:
    if case.reason not in PRESSING:
        return None
    if not case.other:
        verb = _VERBS.get(case.reason)
        return ReviewAnswer(verb, (case.memory.id,), shown=case.question) if verb else None
    if case.reason in PARTS:
        return _replacement(case, _changes_among_parts(case))
    gists = {memory.id: Gist(memory) for memory in case.entries}
    if case.reason == ASKS_TO_FORGET:
        return _forgetting(case, links, gists)
    if replacement := _replacement(case, _changes(case, links, gists)):
        return replacement
    return merging(case) if all(_is_one_fact(link, gists) for link in links) else None


def _forgetting(case: Case, links: Sequence[OpenCase], gists: _Gists) -> ReviewAnswer | None:
    """The request goes too, since it names what is to be forgotten."""
    for link in links:
        subject = what_to_forget(gists[link.other])
        if not subject or not is_only_about(gists[link.memory], subject):
            return None
        if len(links) > 1 and not listed("everything").search(gists[link.other].text):
            return None  # it may mean only one of them
    return ReviewAnswer("forget", tuple(gists), shown=case.question)


def _changes(case: Case, links: Sequence[OpenCase], gists: _Gists) -> list[tuple[str, str]]:
    found = []
    for link in links:
        older, newer = (gists[key] for key in gists if key in link[:2])
        if link.reason in _REPLACED:
            is_replaced = link.memory == older.memory.id
        else:
            # A row that was only touched looks newer than it is, so the two must have been made in that order too.
            is_later = older.memory.created_at < newer.memory.created_at
            is_replaced = is_later and link.reason != "partly_replaced" and replaces(newer, older)
        if is_replaced:
            found.append((older.memory.id, newer.memory.id))
    return found


def _changes_among_parts(case: Case) -> list[tuple[str, str]]:
    pairs = list(combinations(map(untitled, case.entries), 2))
    is_ruled = case.reason == "part_outdated" and len(pairs) == 1
    return [
        (older.memory.id, newer.memory.id)
        for older, newer in pairs
        if is_ruled or says_again(newer, older) or replaces(newer, older)
    ]


def _replacement(case: Case, changes: list[tuple[str, str]]) -> ReviewAnswer | None:
    """The last of a chain of changes replaces all that led to it."""
    if not changes:
        return None
    ids = [memory.id for memory in case.entries]
    successor = max((new for _, new in changes), key=ids.index)
    chain = {successor}
    for key in reversed(ids):
        if key in chain:
            chain.update(old for old, new in changes if new == key)
    replaced = tuple(key for key in ids if key in chain - {successor})
    return ReviewAnswer("supersede", replaced, successor, case.question)


def _is_one_fact(link: OpenCase, gists: _Gists) -> bool:
    if link.reason != "differs_wording":
        return link.reason in _SAME
    pair = gists[link.memory], gists[link.other]
    return any(says_all(fuller, other) or repeats(fuller, other) for fuller, other in (pair, pair[::-1]))
