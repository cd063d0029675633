"""Where case and punctuation carry the meaning: doses, blood types, paths, flags, addresses and passwords."""

import re
import unicodedata
from collections import defaultdict
from functools import cache

from jobs.language.keywords import Keywords
from jobs.language.text import fold, items, squash, word_file

_RUN = re.compile(r"[A-Za-z\d.:!?/\\_@~=-]+", re.ASCII)
_CASED = re.compile(r"[/\\_]|^-|^(?=.*\d)(?=.*[A-Za-z])[A-Za-z\d]{6,}$")
_HYPHEN_IN_A_WORD = re.compile(r"(?<=[a-z])-(?=[a-z])")


@cache
def _secrets() -> Keywords:
    return Keywords({"secret": items(word_file("comparing")["secrets"])})


def spelled_differently(first: str, second: str) -> bool:
    """Whether something that folds to one word is written two ways, and the way may matter."""
    strict = bool(_secrets().find(fold(f"{first}\n{second}")))
    ours, theirs = _spellings(first, strict), _spellings(second, strict)
    return any(not spellings <= ours[word] for word, spellings in theirs.items() if word and word in ours)


def _spellings(text: str, strict: bool) -> dict[str, set[str]]:
    found = defaultdict(set)
    for run in _RUN.findall(unicodedata.normalize("NFKC", text)):
        run = run.rstrip(".:" if strict else ".:!?~")
        plain = not (strict or _CASED.search(run))
        found[squash(run.lower())].add(_HYPHEN_IN_A_WORD.sub("", run.lower()) if plain else run)
    return found
