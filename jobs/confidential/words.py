"""The word lists in words.toml, and finding the labels among them in a text."""

import re
import string
import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick, MatchKind

from jobs.core.encoding import printable

_LETTERS = frozenset(string.ascii_letters)
# A label this long is also found at the end of a name such as PGPASSWORD.
_UNMISTAKABLE_CHARS = 6


class Label(NamedTuple):
    group: str
    start: int
    end: int


@cache
def _lists() -> dict[str, dict[str, list[str]]]:
    sections = tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))
    return {
        section: {name: [word.strip() for word in words.split(",")] for name, words in lists.items()}
        for section, lists in sections.items()
    }


def labels_in(groups: tuple[str, ...]) -> list[str]:
    return [word for group in groups for word in _lists()["labels"][group]]


@cache
def word_set(name: str) -> frozenset[str]:
    return frozenset(_lists()["words"][name])


@cache
def pattern(template: str) -> re.Pattern[str]:
    """Compiles a pattern in which `<name>` stands for any word of that list, whole and in any case."""

    def any_of(name: re.Match[str]) -> str:
        words = sorted(word_set(name[1]), key=len, reverse=True)
        latin = "|".join(re.escape(word) for word in words if word[0] in _LETTERS)
        others = "|".join(re.escape(word) for word in words if word[0] not in _LETTERS)
        return f"(?:(?<![a-z])(?:{latin})(?![a-z])|{others or '(?!)'})"

    return re.compile(re.sub(r"<([a-z_]+)>", any_of, template), re.IGNORECASE)


@cache
def _labels() -> tuple[AhoCorasick, list[str]]:
    groups = {
        spelling: group
        for group, words in _lists()["labels"].items()
        for word in words
        for spelling in (word.replace(" ", joint) for joint in (" ", "_", "-", ""))
    }
    return AhoCorasick(list(groups), matchkind=MatchKind.LeftmostLongest), list(groups.values())


def find_labels(text: str) -> list[Label]:
    automaton, groups = _labels()
    # İ is the one letter whose lower case is longer. The automaton refuses half a surrogate pair.
    lowered = printable(text.replace("İ", "I").lower())
    return [
        Label(groups[index], start, end)
        for index, start, end in automaton.find_matches_as_indexes(lowered)
        if _stands_alone(text, start, end)
    ]


def _stands_alone(text: str, start: int, end: int) -> bool:
    before, after = text[start - 1 : start], text[end : end + 1]
    if text[end - 1] in _LETTERS and after in _LETTERS:
        return False
    if text[start] not in _LETTERS or end - start >= _UNMISTAKABLE_CHARS:
        return True
    in_camel_case = before.islower() and text[start:end].istitle() and not after.isdigit()
    return in_camel_case or not (before in _LETTERS or before.isdigit())


@cache
def _automaton(name: str) -> AhoCorasick:
    return AhoCorasick(sorted(word_set(name)))


def mentions(name: str, text: str) -> bool:
    """Whether the text has a word of that list. For a long list this is far quicker than `pattern`."""
    lowered = printable(text.lower())
    return any(
        not (lowered[start] in _LETTERS and _LETTERS & {lowered[start - 1 : start], lowered[end : end + 1]})
        for _, start, end in _automaton(name).find_matches_as_indexes(lowered, overlapping=True)
    )
