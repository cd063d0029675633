"""Where script, case and punctuation carry the meaning: names, units, doses, paths, flags and passwords."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from opencc import OpenCC

from jobs.language.keywords import Keywords
from jobs.language.text import HAN, fold, items, squash, word_file

_RUN = re.compile(r"[A-Za-z\d.:!?/\\_@~=-]+", re.ASCII)
_CASED = re.compile(r"[/\\_]|^-|^(?=.*\d)(?=.*[A-Za-z])[A-Za-z\d]{6,}$")
_HYPHEN_IN_A_WORD = re.compile(r"(?<=[A-Za-z])-(?=[A-Za-z])")
_UNIT = re.compile(r"\d ?(?![AaPp][Mm]$)[A-Za-z]{1,4}$")
_CLOCK = re.compile(r"(?:^|\d)[AaPp][Mm]$")
_OPENING = re.compile(r"[.!?;:。\n][\s\"'(*-]*|^[\s\"'(*#-]+")
_LATIN_WORD, _HAN = re.compile("[A-Za-z]+"), re.compile(f"[{HAN}]")
_SHORT_WORD = 3


class _Spelling(NamedTuple):
    text: str
    any_case: bool
    opens_sentence: bool  # so its first letter may be a capital for that reason alone


@cache
def _secrets() -> Keywords:
    return Keywords({"secret": items(word_file("comparing")["secrets"])})


@cache
def _variants() -> list[set[str]]:
    return list(map(set, items(word_file("comparing")["same_characters"])))


def spelled_differently(first: str, second: str) -> bool:
    """Whether something that folds to one word is written two ways, and the way may matter."""
    strict = bool(_secrets().find(fold(f"{first}\n{second}")))
    # A text that is all in capitals says nothing by them.
    is_shouted = any(text.isupper() and len(_LATIN_WORD.findall(text)) > 2 for text in (first, second))
    ours, theirs = (_spellings(text, strict, is_shouted) for text in (first, second))
    differ = any(
        not any(_is_same_spelling(spelling, other) for other in ours[word])
        for word, spellings in theirs.items()
        if word and word in ours
        for spelling in spellings
    )
    return differ or _differ_in_characters(first, second)


def _spellings(text: str, strict: bool, is_shouted: bool) -> dict[str, set[_Spelling]]:
    found = defaultdict(set)
    text = unicodedata.normalize("NFKC", text)
    is_chinese = bool(_HAN.search(text))
    openings = {0, *(match.end() for match in _OPENING.finditer(text))}
    for match in _RUN.finditer(text):
        run = match[0].rstrip(".:" if strict else ".:!?~")
        is_exact = strict or bool(_CASED.search(run))
        is_unit = _UNIT.search(text[max(0, match.start() - 2) : match.start() + len(run)])
        written = run if is_exact else _HYPHEN_IN_A_WORD.sub("", run)
        # No ordinary word is mistaken for a long one with a capital or a mark inside it, or for a name amid Chinese.
        is_plain = run[1:].islower() and run.isalpha() and not is_chinese
        is_name = not is_plain if len(run) > _SHORT_WORD else is_chinese and run.islower()
        any_case = not (is_exact or is_unit) and (is_shouted or is_name or bool(_CLOCK.search(run)))
        found[squash(run.lower())].add(
            _Spelling(written, any_case, match.start() in openings and not (is_exact or is_unit))
        )
    return found


def _is_same_spelling(first: _Spelling, second: _Spelling) -> bool:
    if first.any_case or second.any_case:
        return first.text.lower() == second.text.lower()
    if first.opens_sentence or second.opens_sentence:
        return first.text[0].lower() + first.text[1:] == second.text[0].lower() + second.text[1:]
    return first.text == second.text


def _differ_in_characters(first: str, second: str) -> bool:
    """Two characters that fold to one are the same only between a Traditional and a Simplified text."""
    ours, theirs = set(_HAN.findall(first)), set(_HAN.findall(second))
    if all(fold(char) == char for char in ours | theirs):
        return False
    written = _characters_by_place(first)
    found = {
        (min(written[place]), char)
        for place, chars in _characters_by_place(second).items()
        if place in written
        for char in chars - written[place]
    }
    # Both forms of a declared variant are in use in one script.
    pairs = [pair for pair in found if set(pair) not in _variants()]
    if not pairs:
        return False
    return not (
        _changes_script(ours, theirs, pairs) or _changes_script(theirs, ours, [pair[::-1] for pair in pairs])
    )


def _characters_by_place(text: str) -> dict[tuple[str, str, str], set[str]]:
    """A place is a folded character with its neighbour on one side."""
    chars = _HAN.findall(text)
    folded = ["", *map(fold, chars), ""]
    found = defaultdict(set)
    for char, before, own, after in zip(chars, folded, folded[1:], folded[2:], strict=False):
        found[before, own, ""].add(char)
        found["", own, after].add(char)
    return found


def _changes_script(traditional: set[str], simplified: set[str], pairs: list[tuple[str, str]]) -> bool:
    """Only where each Simplified character stands for that very Traditional one.

    后 is a character of both scripts, and 发 stands for 發 as well as for 髮, so either may make another name.
    """
    declared = set().union(*_variants())
    return (
        not any(_is_only_simplified(char) for char in traditional)
        and all(fold(char) == char or char in declared for char in simplified)
        and all(_is_only_simplified(new) and old in _usual_forms(new) for old, new in pairs)
    )


def _usual_forms(simplified: str) -> set[str]:
    return {convert(simplified) for convert in _to_traditional()}


@cache
def _to_traditional() -> list[Callable[[str], str]]:
    return [OpenCC(standard).convert for standard in ("s2t", "s2tw")]


def _is_only_simplified(char: str) -> bool:
    return _fits("gb2312", char) and not _fits("big5", char)


@cache
def _fits(charset: str, char: str) -> bool:
    """GB 2312 lists the characters of Simplified Chinese, and Big5 those of Traditional."""
    try:
        char.encode(charset)
    except UnicodeEncodeError:
        return False
    return True
