"""Folding text for comparison. Folded text is never written to the store."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from opencc import OpenCC

HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_HAN_RUN, _LATIN_WORD = re.compile(f"[{HAN}]+"), re.compile("[a-z]+")
# Five letters stand in for a word's stem.
STEM = rf"(?<![^\W_{HAN}])[^\W_{HAN}]{{1,5}}"
_WORD = re.compile(rf"[{HAN}]|{STEM}")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


@cache
def word_file(name: str) -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_name("words").joinpath(f"{name}.toml").read_text("utf-8"))


def items(text: str) -> list[str]:
    return [item.strip() for item in re.split(r"[,\n]", text) if item.strip()]


class _Folding(dict[int, str]):
    """A str.translate table that fills itself. One character at a time, so folding keeps containment."""

    def __init__(self) -> None:
        super().__init__({ord(pair[0]): pair[1] for pair in items(word_file("comparing")["variants"])})
        self.update({ord("’"): "'", ord("‘"): "'", ord("−"): "-"})
        self._simplify = OpenCC("t2s").convert

    def __missing__(self, code: int) -> str:
        char = chr(code)
        # Width only: full NFKC would also make 10² read as 102.
        if unicodedata.decomposition(char).startswith(("<wide>", "<narrow>")):
            char = unicodedata.normalize("NFKC", char)
        self[code] = self._simplify(char) if unicodedata.category(char) == "Lo" else char.casefold()
        return self[code]


_folding = cache(_Folding)


def fold(text: str) -> str:
    """Without differences of case, width or Chinese script."""
    folded = text.lower() if text.isascii() else text.translate(_folding())
    return text if folded == text else folded  # a pass holds both, so they share where they can


def squash(folded: str) -> str:
    return _NOT_ALPHANUMERIC.sub("", folded)


def length(folded: str) -> int:
    """In Chinese characters. A Latin word counts as two."""
    return sum(map(len, _HAN_RUN.findall(folded))) + 2 * len(_LATIN_WORD.findall(folded))


def bigrams(text: str) -> set[str]:
    return set(map(str.__add__, text, text[1:])) or {text}


def dice(first: set[str], second: set[str]) -> float:
    return 2 * len(first & second) / (len(first) + len(second) or 1)


def any_of(words: Iterable[str]) -> str:
    """A pattern for these literal words, longest first, the Latin ones as whole words."""
    words = sorted(set(words), key=lambda word: (-len(word), word))
    latin = "|".join(re.escape(word) for word in words if word.isascii())
    other = [re.escape(word) for word in words if not word.isascii()]
    return "|".join([*other, *([f"(?<![a-z0-9])(?:{latin})(?![a-z0-9])"] if latin else [])]) or "(?!)"


@cache
def _common() -> frozenset[str]:
    return frozenset(items(word_file("comparing")["common"]))


def telling_words(text: str) -> set[str]:
    return set(_WORD.findall(text)) - _common()
