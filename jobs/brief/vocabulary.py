"""Turning text into the words that recall compares. The index carries these tables to plugin/recall-words.js."""

import re
import tomllib
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from ahocorasick_rs import AhoCorasick, MatchKind
from opencc import OpenCC

from jobs.language.text import HAN, items

BREAK = "|"
FILLER = "-"
# Scripts without spaces are read a character at a time.
_UNSPACED = f"{HAN}\u3041-\u3096\u30a1-\u30fa\uac00-\ud7a3"
_UNSPACED_CHARACTER = re.compile(f"[{_UNSPACED}]")
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+|[,.;:!?()。、\n]")
_BREAKS = frozenset(",.;:!?()。、\n")
_ACCENT = re.compile("[\u0300-\u036f]")
_COMMON_HAN = range(0x3400, 0xA000)
_WEEK = re.compile("星期|礼拜")
_ENGLISH = re.compile("[a-z]{3,30}")
_SHORT_STEM = "[^aeiou]*[aeiou][^aeiouwxy]"
# Applied in order. JavaScript must read each pattern alike.
_ENDINGS = (
    (r"^(.{2,})ie[sd]?$", r"\1y"),
    (r"^(.{2,}[^sui])s$", r"\1"),
    (rf"^({_SHORT_STEM})(?:ing|ed)$", r"\1e"),
    (r"^(.*[aeiouy].*)(?:ing|(?<!e)ed)$", r"\1"),
    (r"^(.{2,}([bdgmnprt]))\2$", r"\1"),
    (r"^(.{4,}l)l$", r"\1"),
    (rf"^(?!{_SHORT_STEM}e$)(.{{3,}})e$", r"\1"),
)


@cache
def word_lists() -> dict[str, list[str]]:
    return {name: items(text) for name, text in _read("words.toml").items()}


def words_of(text: str) -> list[str]:
    """Stems and single characters, with BREAK between clauses."""
    if text.isascii():
        return list(map(_stem, _WORD.findall(text.lower())))
    plain = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))
    return list(map(_stem, _WORD.findall(_WEEK.sub("周", plain.lower().translate(_simplified())))))


def is_character(word: str) -> bool:
    return bool(_UNSPACED_CHARACTER.match(word))


def phrases_in(words: list[str]) -> Iterator[tuple[int, int, list[str]]]:
    """The start, length and meanings of each phrase of the tables. Of two that overlap, the first and longer counts."""
    finder, lengths, meanings = _phrase_finder()
    text = _padded(words)
    counted = spaces = 0
    for number, start, _ in finder.find_matches_as_indexes(text):
        spaces += text.count(" ", counted, start)
        counted = start
        yield spaces // 2, lengths[number], meanings[number]


def topics_of_entry(words: list[str]) -> list[str]:
    """The topics that it names, each at most twice, and then those that it bears on."""
    finder, _, meanings = _phrase_finder()
    found = finder.find_matches_as_indexes(_padded(words))
    named = Counter(topic for number, _, _ in found for topic in meanings[number] if topic != FILLER)
    related = dict.fromkeys(
        f"~{other}" for topic in named for other in _topics()[topic[1:]].get("bears_on", ())
    )
    return [*named, *(topic for topic, count in named.items() if count > 1), *related]


@cache
def tables() -> dict[str, Any]:
    """All that the plugin needs to read a message as `words_of` and `phrases_in` do."""
    pairs = {chr(code): new for code, new in enumerate(_simplified()) if code != ord(new)}
    return {
        "traditional": "".join(pairs),
        "simplified": "".join(pairs.values()),
        "unspaced": _UNSPACED,
        "whole": word_lists()["whole"],
        "endings": _ENDINGS,
        "phrases": _phrases(),
    }


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(name).read_text("utf-8"))


@cache
def _topics() -> dict[str, Any]:
    return _read("topics.toml")


@cache
def _simplified() -> str:
    """A table for `str.translate`. One character at a time, so that a word folds alike wherever it stands."""
    converted: str = OpenCC("t2s").convert("\n".join(map(chr, _COMMON_HAN)))
    return "".join(map(chr, range(_COMMON_HAN.start))) + converted.replace("\n", "")


@lru_cache(maxsize=16_384)
def _stem(word: str) -> str:
    if word in _BREAKS:
        return BREAK
    if _ENGLISH.fullmatch(word) and word not in word_lists()["whole"]:
        for pattern, replacement in _ending_patterns():
            if match := pattern.match(word):
                word = match.expand(replacement)
    return word


@cache
def _ending_patterns() -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(pattern), replacement) for pattern, replacement in _ENDINGS]


@cache
def _phrases() -> dict[str, list[str]]:
    """Each phrase's meanings: its topics, such as `#food`, or FILLER, or none."""
    meanings: dict[str, dict[str, None]] = defaultdict(dict)
    for name, topic in _topics().items():
        named = [name]
        while wider := _topics()[named[-1]].get("part_of"):
            named.append(wider)
        for phrase in items(topic["words"]):
            meanings[" ".join(words_of(phrase))] |= dict.fromkeys(f"#{name}" for name in named)
    for listed, meaning in ("neutral", {}), ("filler", {FILLER: None}):
        meanings |= {" ".join(words_of(phrase)): meaning for phrase in word_lists()[listed]}
    return {phrase: list(found) for phrase, found in meanings.items()}


@cache
def _phrase_finder() -> tuple[AhoCorasick, list[int], list[list[str]]]:
    phrases = [phrase.split() for phrase in _phrases()]
    finder = AhoCorasick(map(_padded, phrases), matchkind=MatchKind.LeftmostLongest)
    return finder, list(map(len, phrases)), list(_phrases().values())


def _padded(words: list[str]) -> str:
    """Each word has a space of its own on either side, so that neighbours can both match."""
    return f" {'  '.join(words)} "
