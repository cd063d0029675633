"""Finding many literal keywords in one pass over a text."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from ahocorasick_rs import AhoCorasick

from jobs.language.text import fold

# Letters and digits of the scripts that put spaces between words.
_LATIN = frozenset(filter(str.isalnum, map(chr, range(0x0530))))


class Keywords:
    def __init__(self, lists: Mapping[str, Iterable[str]]) -> None:
        names_by_word = defaultdict(set)
        for name, words in lists.items():
            for word in filter(None, map(fold, words)):
                names_by_word[word].add(name)
        self._automaton = AhoCorasick(list(names_by_word))
        self._words = [
            (word, names, word[0] in _LATIN, word[-1] in _LATIN) for word, names in names_by_word.items()
        ]

    def find(self, folded: str) -> dict[str, set[str]]:
        """The words found, by list. Latin ones match whole words; one inside a longer match does not count."""
        text = f" {folded} "
        matches: list[tuple[int, str, set[str]]] = []
        reach = 0
        # Matches come in the order of their ends.
        for index, start, end in self._automaton.find_matches_as_indexes(text, overlapping=True):
            word, names, latin_start, latin_end = self._words[index]
            if (latin_end and text[end] in _LATIN) or (latin_start and text[start - 1] in _LATIN):
                continue
            if start < reach:
                if end == reach and matches[-1][0] <= start:
                    continue
                while matches and matches[-1][0] >= start:
                    matches.pop()
            matches.append((start, word, names))
            reach = end
        found: dict[str, set[str]] = {}
        for _, word, names in matches:
            for name in names:
                found.setdefault(name, set()).add(word)
        return found
