"""An entry's wording, with what makes no difference to its meaning taken out."""

import re
import unicodedata
from functools import cache

from ahocorasick_rs import AhoCorasick, MatchKind

from jobs.core.memory import Memory
from jobs.language.figures import standard_figures
from jobs.language.text import HAN, any_of, fold, items, squash, word_file

BREAK = "|"
# A figure keeps its sign and inner marks, so that -4, 1.5 and 3/12 differ from 4, 15 and 312.
_TOKEN = re.compile(rf"[{HAN}]|(?:(?<![a-z0-9])-)?\d+(?:[.,:/-]\d+)*|[^\W\d_{HAN}]+|\n|\S")
_INSIDE_A_NAME = re.compile(r"\.[a-z0-9]")  # Next.js, .NET
_LATIN_LETTER = re.compile("[a-z]")
_CONTRACTIONS = {
    "can't": "cannot",
    "won't": "will not",
    "n't": " not",
    "'ve": " have",
    "'ll": " will",
    "'re": " are",
}
_BRITISH = re.compile(
    r"is(?<=[a-z]{3}[^w]is)(?=(?:e[sdr]?|ing|ations?)\b)|our(?<=[a-z]{3}our)(?=(?:s|ed|ite|hood)?\b)"
)
_AMERICAN = {"is": "iz", "our": "or"}
_BREAKS = frozenset(",.;!:\n。、()—…")
_MEANINGFUL_PUNCTUATION = frozenset("#%&*@/\\?‰")


class _Reducer:
    def __init__(self) -> None:
        words = word_file("comparing")
        self._standard = dict.fromkeys(items(words["fillers"]), "")
        self._standard |= {word: word for word in items(words["whole_words"])}
        for line in words["synonyms"].splitlines():
            self._standard |= {word: items(line)[0] for word in items(line)[1:]}
        self.subject = re.compile(rf"(?:^|(?<=[,.;!:\n。]))\s*(?:{any_of(items(words['subjects']))})")
        self.joiner = re.compile(any_of(items(words["joiners"])))
        self._chinese = [word for word in self._standard if not word.isascii()]
        self._chinese_finder = AhoCorasick(self._chinese, matchkind=MatchKind.LeftmostLongest)
        # "A few" is not "few".
        article = r"\ba(?= (?!few\b|little\b)[a-z])"
        self._latin = re.compile(f"{any_of(word for word in self._standard if word.isascii())}|{article}")

    def __call__(self, folded: str) -> str:
        if "user" in folded or "用" in folded:
            folded = self.subject.sub(" ", folded)
        if "'" in folded:
            for short, full in _CONTRACTIONS.items():
                folded = folded.replace(short, full)
        if _LATIN_LETTER.search(folded):
            folded = self._latin.sub(self._replacement, folded)
            folded = _BRITISH.sub(lambda ending: _AMERICAN[ending[0]], folded)
        if not folded.isascii():
            parts: list[str] = []
            done = 0
            for index, start, end in self._chinese_finder.find_matches_as_indexes(folded):
                parts += folded[done:start], self._standard[self._chinese[index]]
                done = end
            folded = "".join(parts) + folded[done:]
        return standard_figures(folded)

    def _replacement(self, match: re.Match[str]) -> str:
        return self._standard.get(match[0], "")


_reducer = cache(_Reducer)


def reduce(folded: str) -> str:
    return _reducer()(folded)


def names_the_user(folded: str) -> bool:
    return bool(_reducer().subject.search(folded))


def clauses(reduced: str) -> list[str]:
    """As `tokens`, but a joining word opens a clause too."""
    return tokens(_reducer().joiner.sub(r",\g<0>", reduced))


def tokens(folded: str) -> list[str]:
    """Characters, words, figures and meaningful signs, with BREAK at both ends and between clauses."""
    found = [BREAK]
    for match in _TOKEN.finditer(folded):
        token = match[0]
        if token in _BREAKS or token == BREAK:
            inside_a_name = _INSIDE_A_NAME.match(folded, match.start())
            if found[-1] != BREAK and not inside_a_name:
                found.append(BREAK)
        elif len(token) > 1 or token in _MEANINGFUL_PUNCTUATION or unicodedata.category(token)[0] not in "PC":
            found.append(token)
    return found if found[-1] == BREAK else [*found, BREAK]


def locate(part: list[str], whole: list[str]) -> tuple[list[str], list[str]] | None:
    """What comes before and after `part` in `whole`, if it stands there as whole clauses.

    Breaks inside it may differ: punctuation varies between two savings of one sentence.
    """
    needle = [token for token in part if token != BREAK]
    places = [index for index, token in enumerate(whole) if token != BREAK]
    words = [whole[index] for index in places]
    for start in range(len(words) - len(needle) + 1) if needle else ():
        first, last = places[start], places[start + len(needle) - 1]
        if whole[first - 1] == BREAK == whole[last + 1] and words[start : start + len(needle)] == needle:
            return whole[:first], whole[last + 1 :]
    return None


class Gist:
    """Whenever one entry may merge into another, its `key` is contained in the other's."""

    __slots__ = ("_clauses", "body", "key", "memory", "text", "title", "title_key")

    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self.title = fold(memory.title)
        self.body = fold(memory.content)
        self.text = _reducer()(self.body)
        self.key = squash(self.text)
        self.title_key = squash(self.title)
        self._clauses: list[str] | None = None

    @property
    def clauses(self) -> list[str]:
        if self._clauses is None:
            self._clauses = clauses(self.text)
        return self._clauses
