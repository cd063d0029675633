"""The answer that a case suggests. People accept these by the page, so a doubtful case gets none."""

from collections.abc import Sequence
from itertools import combinations

from jobs.language.compare.differences import (
    fill_one_frame,
    may_be_two_stages,
    says_the_opposite,
    speaks_to_all_of,
)
from jobs.language.gist import Gist
from jobs.language.timing.reading import names_one_occasion
from jobs.ledger.seen import OpenCase
from jobs.review.offers import merging
from jobs.triage.planning.cases import Case, ReviewAnswer

_SUGGESTED_VERBS = {"stale": "archive", "unclear": "keep"}
# In these, the first entry is the old one.
_REPLACED = ("maybe_replaced", "held_supersede")
_CHANGED = ("newer_changes", "differs_negation")
_SAME = ("maybe_same", "held_merge")


def suggestion(case: Case, links: Sequence[OpenCase]) -> ReviewAnswer | None:
    if not case.other:
        return _for_one_entry(case)
    gists = {memory.id: Gist(memory) for memory in case.entries}
    if replacement := _replacement(case, links, gists):
        return replacement
    if all(link.reason in _SAME for link in links):
        return merging(case)
    if any(link.reason in _CHANGED for link in links) or any(
        may_be_two_stages(*pair) or says_the_opposite(*pair) for pair in combinations(gists.values(), 2)
    ):
        return None
    if all(_reads_as_one_fact(link, gists) for link in links):
        return merging(case)
    return ReviewAnswer("distinct", tuple(gists), shown=case.question)


def _for_one_entry(case: Case) -> ReviewAnswer | None:
    """None for a secret: only its owner can say whether it should be there."""
    verb = "move" if case.reason == "held_move" else _SUGGESTED_VERBS.get(case.kind)
    if not verb or (case.reason == "maybe_expired" and not names_one_occasion(Gist(case.memory))):
        return None
    return ReviewAnswer(verb, (case.memory.id,), shown=case.question)


def _replacement(case: Case, links: Sequence[OpenCase], gists: dict[str, Gist]) -> ReviewAnswer | None:
    """The last of a chain of changes replaces all that led to it."""
    ids = list(gists)
    changes = [link[:2] for link in links if link.reason in _REPLACED]
    for link in links:
        older, newer = sorted(link[:2], key=ids.index)
        if _reads_as_a_change(link, gists) and speaks_to_all_of(gists[newer], gists[older]):
            changes.append((older, newer))
    if not changes:
        return None
    successor = max((new for _, new in changes), key=ids.index)
    chain = {successor}
    for key in reversed(ids):
        if key in chain:
            chain.update(old for old, new in changes if new == key)
    replaced = tuple(key for key in ids if key in chain - {successor})
    return ReviewAnswer("supersede", replaced, successor, case.question)


def _reads_as_a_change(link: OpenCase, gists: dict[str, Gist]) -> bool:
    if link.reason == "differs_number":
        first, second = gists[link.memory], gists[link.other]
        # One title again, on another day, with another figure.
        return (
            first.title_key == second.title_key
            and first.memory.created_at[:10] != second.memory.created_at[:10]
        )
    return link.reason in _CHANGED


def _reads_as_one_fact(link: OpenCase, gists: dict[str, Gist]) -> bool:
    if link.reason == "differs_wording":
        return not fill_one_frame(gists[link.memory], gists[link.other])
    return link.reason in (*_SAME, "similar_meaning")
