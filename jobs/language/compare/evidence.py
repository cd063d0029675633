"""Positive signs that two entries conflict, repeat each other, or that one replaces the other. Likeness is none."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from jobs.language.compare.claims import Claim, all_words, claims_in, is_figure, listed, words_of
from jobs.language.compare.marks import marks
from jobs.language.compare.titles import name_two_things
from jobs.language.gist import Gist, reduce
from jobs.language.sentences import SENTENCE_END
from jobs.language.spelling import spelled_differently
from jobs.language.text import word_file

# The share of an entry's words that another must have, for a person to be asked about the two.
_SHARE_OF_A_REPEAT = 0.6
_SHARE_OF_A_CHANGE = 0.4
_SHARE_OF_A_STAGE = 0.5
_CLAUSES_OF_ONE_FACT = 3
# Longer entries get no suggestion, and are read only this far.
_READ_CHARS = 1000
_ENTRIES_REMEMBERED = 16
_PERSONS = {"he": re.compile(r"\b(?:he|his|him)\b|(?<!其)他"), "she": re.compile(r"\b(?:she|her)\b|她")}


class _Retraction(NamedTuple):
    lead: str  # what comes before it in its sentence
    old: str
    is_a_value: bool  # as in "from Monday to Friday", rather than a whole statement


def sign_of_conflict(older: Gist, newer: Gist, one_topic: bool = False) -> str | None:
    """A reason code, if the two may not both be true. With `one_topic`, a short one need share no word."""
    ours, theirs = _claims(older), _claims(newer)
    if any(_bears_on(older, found._replace(lead="", is_a_value=False)) for found in _retractions(newer)):
        return "newer_changes"
    if _name_other_subjects(older, newer) if one_topic else _have_other_subjects(older, newer):
        return None
    is_denied = any(_deny_each_other(first, second) for first in ours for second in theirs)
    if is_denied and not _fill_one_frame(ours[:1], theirs[:1]):
        return "differs_negation"
    share = _share(ours, _known_to(newer))
    is_about_it = share >= _SHARE_OF_A_CHANGE or (one_topic and len(ours) <= _CLAUSES_OF_ONE_FACT)
    if is_about_it and _tells_of(newer, older, "changes"):
        return "newer_changes"
    if _differ_only_in_figures(ours, theirs):
        return "differs_number"
    if _give_two_values(older, newer):
        return "differs_value"
    is_further = _tells_of(newer, older, "progress") and not _fill_one_frame(ours, theirs)
    return "newer_changes" if is_further and share >= _SHARE_OF_A_STAGE else None


def may_repeat(first: Gist, second: Gist) -> bool:
    """Whether one has most of the other's words and all its figures, and not in a frame that both merely fill."""
    ours, theirs = _claims(first), _claims(second)
    if _have_other_subjects(first, second) or _fill_one_frame(ours, theirs):
        return False
    return any(
        _share(claims, known) >= _SHARE_OF_A_REPEAT and set(filter(is_figure, all_words(claims))) <= known
        for claims, known in ((ours, _known_to(second)), (theirs, _known_to(first)))
    )


def repeats(fuller: Gist, other: Gist) -> bool:
    """Whether `fuller` opens with the clauses of `other`, but for light words, and takes nothing back after them."""
    ours, theirs = _claims(fuller), _claims(other)
    for count in range(1, len(ours) + 1):
        if _in_order(ours[:count]) == _in_order(theirs):
            rest = marks().find(" ".join(claim.reduced for claim in ours[count:]))
            return rest.keys().isdisjoint(("negation", "qualifier")) and _are_comparable(other, fuller)
    return False


def replaces(newer: Gist, older: Gist) -> bool:
    """Whether the newer entry takes back what the older says, and passes over none of it."""
    ours, theirs = _claims(older), _claims(newer)
    if not (ours and _are_comparable(older, newer)):
        return False
    if len(ours) == len(theirs) == 1 and _deny_each_other(ours[0], theirs[0]):
        return _in_order(ours, "denials") == _in_order(theirs, "denials")
    if listed("partial").search(re.sub(r"\bnot\b(?=.* anymore)", "", newer.text)) or "?" in newer.text:
        return False
    if _setting(older) <= _known_to(newer) and any(_bears_on(older, found) for found in _retractions(newer)):
        return True
    return _tells_of(newer, older, "changes") and _gives_another_figure(newer, older)


def _claims(gist: Gist) -> list[Claim]:
    return claims_in(gist.memory.content[:_READ_CHARS])


@lru_cache(_ENTRIES_REMEMBERED)
def _known_to(gist: Gist) -> set[str]:
    return {*all_words(_claims(gist)), *words_of(reduce(gist.title))}


def _share(claims: Sequence[Claim], known: set[str]) -> float:
    """Figures aside, since a change gives new ones."""
    words = {word for word in all_words(claims) if not is_figure(word)}
    return len(words & known) / len(words) if words else 0


def _are_comparable(first: Gist, second: Gist) -> bool:
    ours, theirs = first.memory, second.memory
    return not (
        max(len(ours.content), len(theirs.content)) > _READ_CHARS
        or _have_other_subjects(first, second)
        or spelled_differently(ours.content, theirs.content)
    )


def _have_other_subjects(first: Gist, second: Gist) -> bool:
    """By their words or by their titles."""
    of_a_change = listed("changes", "progress", "aspects")
    return _name_other_subjects(first, second) or name_two_things(first, second, of_a_change)


def _name_other_subjects(first: Gist, second: Gist) -> bool:
    ours, theirs = _subjects(first), _subjects(second)
    return bool(ours - theirs and theirs - ours)


@lru_cache(_ENTRIES_REMEMBERED)
def _subjects(gist: Gist) -> set[str]:
    text = f"{reduce(gist.title)}\n{gist.text[:_READ_CHARS]}"
    return marks().find(text).get("subject", set()) | {
        name for name, said in _PERSONS.items() if said.search(text)
    }


def _tells_of(newer: Gist, older: Gist, signs: str) -> bool:
    ours, theirs = (set(listed(signs).findall(f"{g.title}\n{g.text[:_READ_CHARS]}")) for g in (newer, older))
    return bool(ours - theirs)


def _in_order(claims: Sequence[Claim], *ignored: str) -> tuple[Sequence[str], ...]:
    text = " ".join(claim.reduced for claim in claims)
    return words_of(text, *ignored), listed("roles").findall(text)


def _without_negation(claim: Claim) -> tuple[str, ...]:
    return words_of(claim.reduced, "denials")


def _deny_each_other(first: Claim, second: Claim) -> bool:
    if first.is_negated == second.is_negated:
        return False
    ours, theirs = set(_without_negation(first)), set(_without_negation(second))
    return len(ours) > 1 and ours == theirs


def _differ_only_in_figures(ours: Sequence[Claim], theirs: Sequence[Claim]) -> bool:
    """In their opening clauses, which name the subject, or else in all."""
    for first, second in (ours[:1], theirs[:1]), (ours, theirs):
        own, other = all_words(first) - all_words(second), all_words(second) - all_words(first)
        if own and other and all(map(is_figure, own | other)):
            return True
    return False


def _give_two_values(first: Gist, second: Gist) -> bool:
    found = []
    for gist in first, second:
        if not (verb := listed("single_valued").search(gist.text)):
            return False
        value = set(words_of(re.split("[,。;]", gist.text[verb.end() :])[0]))
        found.append(((words_of(gist.text[: verb.start()]), words_of(verb[0])), value))
    (our_lead, ours), (their_lead, theirs) = found
    return our_lead == their_lead and bool(ours - theirs and theirs - ours)


def _fill_one_frame(ours: Sequence[Claim], theirs: Sequence[Claim]) -> bool:
    """Whether each has words of its own at the same place, as two facts of one kind do."""
    return not _own_places(ours, all_words(theirs)).isdisjoint(_own_places(theirs, all_words(ours)))


def _own_places(claims: Sequence[Claim], known: set[str]) -> set[tuple[str, str]]:
    """The known words on either side of each run of other words, within a clause."""
    places = set()
    for claim in claims:
        before, is_own = "", False
        for word in (*claim.words, ""):
            if word and word not in known:
                is_own = True
                continue
            if is_own and (before or word):
                places.add((before, word))
            before, is_own = word, False
    return places


@cache
def _retraction_patterns() -> list[re.Pattern[str]]:
    return list(map(re.compile, word_file("evidence")["retractions"].splitlines()))


def _retractions(gist: Gist) -> Iterator[_Retraction]:
    text = gist.text[:_READ_CHARS]
    for pattern in _retraction_patterns():
        (name,) = pattern.groupindex
        for found in pattern.finditer(text):
            yield _Retraction(SENTENCE_END.split(text[: found.start(name)])[-1], found[name], name == "value")


def _setting(gist: Gist) -> set[str]:
    """The words that a successor must not pass over."""
    return set(words_of(gist.text[:_READ_CHARS], "settings", "changes"))


def _bears_on(older: Gist, retraction: _Retraction) -> bool:
    """Whether the words taken back are the older entry's, and are said of no narrower subject."""
    known, old = _known_to(older), set(words_of(retraction.old, "settings"))
    # "Is from Leeds" does not say what Leeds is the value of.
    if not old or (retraction.is_a_value and _setting(older) <= old):
        return False
    return old.union(words_of(retraction.lead, "settings", "changes", "denials", "aspects")) <= known


def _gives_another_figure(newer: Gist, older: Gist) -> bool:
    """Whether the newer entry opens with just what the older does, with one figure changed."""
    said = words_of(older.text, "settings", "changes", "aspects")
    if sum(map(is_figure, said)) != 1 or listed("having").search(older.text):
        return False
    if any(claim.is_negated or listed("endings").search(claim.reduced) for claim in _claims(newer)[:1]):
        return False
    opening = " ".join(claim.reduced for claim in _claims(newer)[:1])
    differing = set(said) ^ set(words_of(opening, "settings", "changes", "aspects"))
    return len(differing) == 2 and all(map(is_figure, differing))
