"""Finding a person's words in a text, whatever their case, accents, width, script or order."""

import re
import unicodedata
from functools import cache

from jobs.language.text import HAN, fold, telling_words

MAX_QUERY_CHARS = 500
# A shorter word is not taken for the start of an id: "bad" and "2026" begin many.
_SHORT_ID_CHARS = 8
# Unicode does not take these apart into a letter and a mark.
_STROKED = {"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"}
_WORD = re.compile(rf"[{HAN}]+|[^\s,;、。\"“”「」{HAN}]+")
_HAN_RUN = re.compile(f"[{HAN}]+")
# Folding Chinese is most of a search's time, and words in ASCII need none of it.
_FOLDS_TO_ASCII = re.compile("[\u00aa-\u036f\u1e00-\u1fff\u2126-\u212b\ufb00-\ufb06０-９Ａ-Ｚａ-ｚ]")
_TERM = re.compile(rf"(?=([{HAN}]{{2}}))|([^\W_{HAN}]+)")


class _Plain(dict[int, str]):
    """A str.translate table that fills itself."""

    def __missing__(self, code: int) -> str:
        parts = unicodedata.normalize("NFD", fold(chr(code)))
        # Only the accents of alphabets go: in kana and Indic scripts a mark makes another letter.
        self[code] = "".join(_STROKED.get(part, part) for part in parts if not "\u0300" <= part <= "\u036f")
        return self[code]


_plain_table = cache(_Plain)


def plain(text: str) -> str:
    return text.lower() if text.isascii() else text.translate(_plain_table())


class Words:
    def __init__(self, typed: str) -> None:
        self._words = _WORD.findall(plain(typed[:MAX_QUERY_CHARS]))
        self._are_ascii = all(word.isascii() and word.isalnum() for word in self._words)
        # Chinese is typed without spaces, so 过敏芒果 stands for two words.
        self._divisible = {word for word in self._words if len(word) >= 4 and _HAN_RUN.fullmatch(word)}

    def __bool__(self) -> bool:
        return bool(self._words)

    def are_in(self, text: str, key: str = "") -> bool:
        """Whether each word is in the text, or begins the id `key`."""
        if all(map(text.__contains__, self._words)):
            return True
        text = text.lower() if self._are_ascii and not _FOLDS_TO_ASCII.search(text) else plain(text)
        for word in self._words:  # twice as fast as all(), and it runs for each row of a table
            if not (
                word in text
                or (len(word) >= _SHORT_ID_CHARS and key.lower().startswith(word))
                or (word in self._divisible and word[:2] in text and _is_there_in_pieces(word, text))
            ):
                return False
        return True

    def as_written_in(self, text: str) -> list[str]:
        """The pieces of the text that the words match, to be marked."""
        places = [place for place, char in enumerate(text) for _ in plain(char)]
        found = (match for word in self._words for match in re.finditer(re.escape(word), plain(text)))
        return list(dict.fromkeys(text[places[m.start()] : places[m.end() - 1] + 1] for m in found))


def _is_there_in_pieces(word: str, text: str) -> bool:
    reached = {0}
    for start in range(len(word)):
        if start in reached:
            reached.update(end for end in (start + 2, start + 3) if word[start:end] in text)
    return len(word) in reached


def terms_of(text: str) -> set[str]:
    """Its pairs of Chinese characters and its other words, without those that any entry has."""
    found = {pair or word for pair, word in _TERM.findall(plain(text))}
    return {term for term in found if term.isdigit() or telling_words(term)}
