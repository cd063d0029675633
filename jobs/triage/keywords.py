"""Finding many literal keywords in one pass over a text."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import ahocorasick

from jobs.triage.text import fold

# Letters and digits of the scripts that put spaces between words.
_LATIN = frozenset(filter(str.isalnum, map(chr, range(0x0530))))


class Keywords:
    def __init__(self, lists: Mapping[str, Iterable[str]]) -> None:
        names_by_word = defaultdict(set)
        for name, words in lists.items():
            for word in filter(None, map(fold, words)):
                names_by_word[word].add(name)
        self._automaton = ahocorasick.Automaton()
        for word, names in names_by_word.items():
            self._automaton.add_word(
                word, (word, names, len(word) - 1, word[0] in _LATIN, word[-1] in _LATIN)
            )
        self._automaton.make_automaton()

    def find(self, folded: str) -> dict[str, set[str]]:
        """The words found, by list. Latin ones match whole words; one inside a longer match does not count."""
        if not len(self._automaton):
            return {}
        text = f" {folded} "
        matches: list[tuple[int, str, set[str]]] = []
        reach = 0
        # Matches come by end position, the longest first.
        for last, (word, names, span, latin_start, latin_end) in self._automaton.iter(text):
            start = last - span
            if (
                last == reach
                or (latin_end and text[last + 1] in _LATIN)
                or (latin_start and text[start - 1] in _LATIN)
            ):
                continue
            while start <= reach and matches and matches[-1][0] >= start:
                matches.pop()
            matches.append((start, word, names))
            reach = last
        found: dict[str, set[str]] = {}
        for _, word, names in matches:
            for name in names:
                found.setdefault(name, set()).add(word)
        return found
