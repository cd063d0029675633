"""Finding the days that a text names."""

import re
from collections import defaultdict
from contextlib import suppress
from datetime import date
from functools import cache

from ahocorasick_rs import AhoCorasick

from jobs.language.text import items
from jobs.language.timing import chinese, english
from jobs.language.timing.calendar import Kind, Mention

CLOCK = re.compile(f"{chinese.CLOCK}|{english.CLOCK}", re.ASCII)
# Stands where a day was named.
MARK = "\ufffc"
_PHRASES = [*english.PHRASES, *chinese.PHRASES]


@cache
def _hints() -> tuple[AhoCorasick, dict[str, list[int]]]:
    phrases_by_hint = defaultdict(list)
    for index, phrase in enumerate(_PHRASES):
        for hint in items(phrase.hints):
            phrases_by_hint[hint].append(index)
    return AhoCorasick(list(phrases_by_hint)), phrases_by_hint


@cache
def _pattern(index: int) -> re.Pattern[str]:
    # ASCII, so that a Chinese character beside an English word is a word boundary.
    return re.compile(_PHRASES[index].pattern, re.ASCII)


def find_mentions(folded: str, saved_on: date) -> tuple[list[Mention], str]:
    """The mentions, and the text with MARK in place of each that names a day."""
    finder, phrases_by_hint = _hints()
    hints = set(finder.find_matches_as_strings(folded, overlapping=True))
    mentions = []
    for index in sorted({index for hint in hints for index in phrases_by_hint[hint]}):
        pieces: list[str] = []
        done = 0
        for match in _pattern(index).finditer(folded):
            # It only looked like a date: 31 February, "someday".
            with suppress(ValueError, KeyError, OverflowError):
                mentions.append(_PHRASES[index].resolve(match, saved_on))
                pieces += folded[done : match.start()], " " if mentions[-1].kind is Kind.LENGTH else MARK
                done = match.end()
        if pieces:
            folded = "".join(pieces) + folded[done:]
    return mentions, folded
