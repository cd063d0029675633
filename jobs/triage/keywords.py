"""Finding many literal keywords in one pass over a text."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import ahocorasick

from jobs.triage.text import fold


def _is_latin(char: str) -> bool:
    return char.isalnum() and char < "\u2e80"


class Keywords:
    def __init__(self, lists: Mapping[str, Iterable[str]]) -> None:
        names_by_word = defaultdict(set)
        for name, words in lists.items():
            for word in filter(None, map(fold, words)):
                names_by_word[word].add(name)
        self._automaton = ahocorasick.Automaton()
        for word, names in names_by_word.items():
            self._automaton.add_word(word, (word, names, _is_latin(word[0]), _is_latin(word[-1])))
        self._automaton.make_automaton()

    def find(self, folded: str) -> dict[str, set[str]]:
        """The words found, by list. Latin ones match whole words; one inside a longer match does not count."""
        matches: list[tuple[int, str, set[str]]] = []
        for last, (word, names, latin_start, latin_end) in (
            self._automaton.iter(folded) if len(self._automaton) else ()
        ):
            start = last + 1 - len(word)
            if latin_start and start and _is_latin(folded[start - 1]):
                continue
            if latin_end and _is_latin(folded[last + 1 : last + 2]):
                continue
            # Matches come by end position, the longest first.
            if matches and matches[-1][0] <= start and matches[-1][0] + len(matches[-1][1]) > last:
                continue
            while matches and matches[-1][0] >= start:
                matches.pop()
            matches.append((start, word, names))
        found: dict[str, set[str]] = {}
        for _, word, names in matches:
            for name in names:
                found.setdefault(name, set()).add(word)
        return found
