"""Whether two titles over one body are mere labels, or name different things."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from jobs.language.compare.marks import FIGURE, frames, marks
from jobs.language.gist import Gist, names_the_user, reduce
from jobs.language.signs import names_an_undertaking, signs_in
from jobs.language.spelling import spelled_differently
from jobs.language.text import HAN, any_of, bigrams, dice, items, length, word_file

# Bodies this long, in Chinese characters or half-words, do not repeat by chance under other titles.
SELF_CONTAINED_LENGTH = 20
# A title this short may be the name of a person, a food or a medicine.
NAME_LENGTH = 4
# What a body is about shows this early.
_READ_CHARS = 1000
# One body is weighed against many titles in a row.
_TEXTS_REMEMBERED = 64
_OPENING = re.compile(f"^(?:[{HAN}]{{2}}|[a-z]{{4,}})")
_SINGLE_WORD = re.compile(f"[{HAN}]|[a-z]+")
_WORD = re.compile("[a-z]+")
_HAN_PAIR = re.compile(f"(?=([{HAN}]{{2}}))")
_TITLE_WORD = re.compile(rf"[{HAN}]+|[^\W_{HAN}]+[+#]*|[^\w\s\x00-\x7f\u2000-\u206f\u3000-\u303f]")


class _Body(NamedTuple):
    names_the_user: bool
    names_an_undertaking: bool
    has_stand_ins: bool
    length: int
    terms: set[str]
    pieces: set[str]  # characters, words and stems


@cache
def _labels() -> re.Pattern[str]:
    words = word_file("comparing")
    return re.compile(
        rf"(?:{any_of(items(words['counters']))})(?:[ #]*\d+$)?|{any_of(items(words['labels']))}"
    )


@cache
def _denials() -> re.Pattern[str]:
    words = word_file("comparing")
    return re.compile(any_of(items(words["negation"]) + items(words["common"])))


def title_holds_a_fact(gist: Gist, known: str) -> bool:
    """Whether a title is more than a label, and says what neither its body nor the folded `known` text does."""
    body = _body(text := gist.body[:_READ_CHARS])
    is_terse = body.length < SELF_CONTAINED_LENGTH and not (body.names_the_user or _echoes(gist.title, text))
    is_vital = not signs_in(gist.title).isdisjoint(("health", "safety")) and not _echoes(gist.title, text)
    is_the_only_difference = gist.body in known and _may_be_a_name(gist.title, text)
    is_needed = (
        is_terse
        or is_vital
        or is_the_only_difference
        or (body.has_stand_ins and length(gist.title) <= NAME_LENGTH)
    )
    return is_needed and _unexplained(_labels().sub(" ", gist.title), f"{known}\n{gist.body}")


def names_its_subject(copies: Iterable[Gist]) -> bool:
    """Whether the body that these entries share says by itself what it is about."""
    first, *others = copies
    body = _body(first.body)
    opening = _terms("".join(_OPENING.findall(first.body)))
    opens_with_it = any(opening & _terms(gist.title) for gist in (first, *others))
    return not body.has_stand_ins and (body.names_the_user or body.names_an_undertaking or opens_with_it)


def names_another_subject(gist: Gist) -> bool:
    """Whether its title names a person, a place or a time that its body does not."""
    return not _unexplained_marks(gist.title, gist.body).isdisjoint(
        marks().find(reduce(gist.title)).get("subject", ())
    )


def name_two_things(first: Gist, second: Gist, ignored: re.Pattern[str]) -> bool:
    """Whether each title has a word that the other entry lacks, and they read as two names or as two of a kind."""
    for ours, theirs in (first, second), (second, first):
        if not _unexplained(
            ignored.sub(" ", _labels().sub(" ", ours.title)), theirs.title, theirs.body[:_READ_CHARS]
        ):
            return False
    return _are_parallel(first.title, second.title) or all(
        _may_be_a_name(gist.title, gist.body[:_READ_CHARS]) for gist in (first, second)
    )


def title_obstacle(survivor: Gist, member: Gist) -> str | None:
    """A title often holds the subject that the body leaves out."""
    if survivor.title_key == member.title_key and _spelled_as_two(survivor.memory.title, member.memory.title):
        return "differs_title"
    body, own = survivor.body[:_READ_CHARS], _body(member.body[:_READ_CHARS])
    ours, theirs = (_labels().sub(" ", gist.title) for gist in (survivor, member))
    our_marks, their_marks = _unexplained_marks(ours, body), _unexplained_marks(theirs, body)
    # Where the body says who it is about, a mark in one title alone only adds detail.
    detail = (
        _body(body).names_the_user
        and not (our_marks and their_marks)
        and "negation" not in our_marks | their_marks
    )
    if our_marks != their_marks and not detail:
        return "differs_title"
    if _body(body).names_the_user and "negation" in _marks_in(body):
        # The body says what is denied, so "No emoji" and "不要用 emoji" add nothing to it.
        ours, theirs = (_denials().sub(" ", title) for title in (ours, theirs))
    if not _unexplained(theirs, ours, body):
        return None
    if _unexplained(ours, theirs, body) and (
        (
            _are_parallel(survivor.title, member.title)
            and not any(_sums_up(title, body) for title in (ours, theirs))
        )
        or own.has_stand_ins
        or all(_may_be_a_name(gist.title, body) for gist in (survivor, member))
    ):
        return "differs_title"
    return None if _stands_alone(survivor, member) else "differs_title"


def _spelled_as_two(first: str, second: str) -> bool:
    """A title is often in capitals for style alone."""
    return spelled_differently(first.lower(), second.lower())


def _may_be_a_name(title: str, body: str) -> bool:
    """Short, with no word that names a kind of note, and none that the body has."""
    return length(title) <= NAME_LENGTH and not _labels().search(title) and not _echoes(title, body)


def _sums_up(title: str, body: str) -> bool:
    """Whether the title opens with the body's own subject, and takes most of its other words from it too."""
    words = _SINGLE_WORD.findall(title)
    opening = "".join(_OPENING.findall(body))
    if not (opening and title.strip().startswith(opening) and len(words) > 2):
        return False
    return 3 * sum(word in _body(body).pieces for word in words) >= 2 * len(words)


def _echoes(title: str, body: str) -> bool:
    return not _terms(title).isdisjoint(_body(body).terms)


def _terms(text: str) -> set[str]:
    return {*_WORD.findall(text), *_HAN_PAIR.findall(text)}


def _stands_alone(survivor: Gist, member: Gist) -> bool:
    """Whether the body says what it is about, so that a title is only a label."""
    size = (own := _body(member.body[:_READ_CHARS])).length
    if (
        _body(survivor.body[:_READ_CHARS]).names_the_user
        or size >= SELF_CONTAINED_LENGTH
        or own.names_an_undertaking
    ):
        return True
    titles = survivor.title, member.title
    # Two bare words may be two names.
    may_be_subjects = any(map(names_an_undertaking, titles)) or max(map(length, titles)) <= 3
    # A title that repeats a word of the body sums it up, so there a shorter body will do.
    enough = SELF_CONTAINED_LENGTH * (0.4 if _echoes(member.title, member.body[:_READ_CHARS]) else 0.5)
    return size >= enough and not may_be_subjects


def _unexplained_marks(title: str, body: str) -> frozenset[str]:
    found = _marks_in(title)
    return found and found - _marks_in(body)


@lru_cache(_TEXTS_REMEMBERED)
def _marks_in(text: str) -> frozenset[str]:
    found = marks().find(reduce(text))
    return frozenset({*found.get("subject", ()), *FIGURE.findall(text), *found.keys() & {"negation"}})


@lru_cache(_TEXTS_REMEMBERED)
def _body(text: str) -> _Body:
    words = set(_TITLE_WORD.findall(text))
    return _Body(
        names_the_user(text),
        names_an_undertaking(text),
        "stand_ins" in frames().find(text),
        length(text),
        _terms(text),
        {*text, *words, *(word[:5] for word in words if word.isalpha())},
    )


def _unexplained(title: str, *known: str) -> bool:
    """Whether the title has a word that the `known` texts lack. A Chinese character counts as a word."""
    pieces = [_body(text).pieces for text in known]

    def is_known(piece: str) -> bool:
        return any(piece in own for own in pieces)

    return not all(
        is_known(word) or is_known(word[:5]) if word.isascii() else all(map(is_known, word))
        for word in _TITLE_WORD.findall(title)
    )


def _are_parallel(first: str, second: str) -> bool:
    """One frame with another word in it, as in "Orders database" and "Reviews database"."""
    ours, theirs = (re.findall(r"[a-z0-9]+|\S\S?", title) for title in (first, second))
    same_start = ours[:1] == theirs[:1]
    same_end = first.split()[-1:] == second.split()[-1:] or (
        not first.isascii() and first[-2:] == second[-2:]
    )
    return same_start or same_end or dice(bigrams(first), bigrams(second)) >= 0.5
