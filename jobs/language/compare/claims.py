"""A text as the clauses that it is made of, each cut down to the words that carry its meaning."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from jobs.language.compare.marks import marks
from jobs.language.gist import BREAK, reduce, tokens
from jobs.language.sentences import sentences
from jobs.language.spelling import spelled_differently
from jobs.language.text import any_of, fold, items, word_file

# After a comma or a colon that stands neither inside a figure nor inside brackets.
_CLAUSE_END = re.compile(r"(?:(?<=[，：])|(?<=[,:])(?![\d/]))(?![^(（]{0,80}[)）])")
_ENDING = re.compile(r"(?<=[a-z]{3})(?:(?:ing|ie|ic|y|e)s?|ed|ly|(?<!s)s)$")
_DOUBLED = re.compile(r"(?<=([a-z]))\1$")
_TEXTS_REMEMBERED = 512


class Claim(NamedTuple):
    text: str  # as it was written
    reduced: str
    words: tuple[str, ...]  # in order: Chinese characters, stems and figures
    is_negated: bool


@cache
def listed(*names: str) -> re.Pattern[str]:
    """A pattern for the words of these lists in evidence.toml."""
    return re.compile(any_of(word for name in names for word in items(word_file("evidence")[name])))


@lru_cache(_TEXTS_REMEMBERED)
def words_of(reduced: str, *ignored: str) -> tuple[str, ...]:
    """`ignored` names lists to leave out besides the light words."""
    found = tokens(listed("light", "roles", *ignored).sub(" ", reduced))
    return tuple(_stem(word) for word in found if word != BREAK)


def claims_of(sentence: str) -> list[Claim]:
    """Their texts add up to the sentence."""
    return [_claim(clause) for clause in _CLAUSE_END.split(sentence) if clause]


def claims_in(text: str) -> list[Claim]:
    """Of all its sentences, without those that say nothing."""
    return [claim for sentence in sentences(text) for claim in claims_of(sentence) if claim.words]


def all_words(claims: Iterable[Claim]) -> set[str]:
    return {word for claim in claims for word in claim.words}


def covers(holder: str, sentence: str) -> bool:
    """Whether one sentence has all the words of another, for the same subject and under the same conditions.

    It ignores the order of words, so it is no proof that they mean the same. It serves once someone has said that they do.
    """
    ours, theirs = map(_bare_claims, (holder, sentence))
    if not theirs or not all_words(theirs) <= all_words(ours) or spelled_differently(holder, sentence):
        return False
    figures = iter(word for claim in ours for word in claim.words)
    if not all(word in figures for claim in theirs for word in claim.words if is_figure(word)):
        return False  # in another order they may count other things
    last = max(place for place, claim in enumerate(ours) if not all_words(theirs).isdisjoint(claim.words))
    is_as_wide = limits(ours[: last + 1]) <= all_words(theirs)
    return is_as_wide and all(_is_among(claim, ours) for claim in theirs)


def limits(claims: Iterable[Claim]) -> set[str]:
    """The words that say of whom, when or on what condition they hold."""
    found = marks().find(" ".join(claim.reduced for claim in claims))
    marked = found.get("subject", set()) | found.get("qualifier", set())
    return set(words_of(" ".join(sorted(marked)), "phrasing"))


def is_figure(word: str) -> bool:
    return word[-1].isdigit()


@lru_cache(_TEXTS_REMEMBERED)
def _bare_claims(sentence: str) -> list[Claim]:
    bare = (claim._replace(words=words_of(claim.reduced, "phrasing")) for claim in claims_of(sentence))
    return [claim for claim in bare if claim.words]


def _is_among(claim: Claim, others: list[Claim]) -> bool:
    """In one clause, or spread over clauses that share none of its words, as two of a kind would."""
    words = set(claim.words)
    if any(words <= set(other.words) and other.is_negated == claim.is_negated for other in others):
        return True
    touched = [other for other in others if not words.isdisjoint(other.words)]
    is_spread = sum(len(words.intersection(other.words)) for other in touched) == len(words)
    return is_spread and {other.is_negated for other in touched} == {claim.is_negated}


@lru_cache(_TEXTS_REMEMBERED)
def _claim(clause: str) -> Claim:
    reduced = reduce(fold(clause))
    return Claim(clause, reduced, words_of(reduced), "negation" in marks().find(reduced))


def _stem(word: str) -> str:
    return _DOUBLED.sub("", _ENDING.sub("", word)) if len(word) > 3 else word
