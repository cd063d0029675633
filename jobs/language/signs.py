"""Which of the built-in word lists an entry's text draws on."""

from collections.abc import Set
from functools import cache, lru_cache

from jobs.language.gist import Gist
from jobs.language.keywords import Keywords
from jobs.language.text import items, word_file


@cache
def _built_in() -> Keywords:
    return Keywords(
        {name: items(text) for name, text in (word_file("lasting") | word_file("routing")).items()}
    )


# Routing, timing and junk ask about the same text one after another.
@lru_cache(maxsize=8)
def signs_in(folded: str) -> Set[str]:
    return _built_in().find(folded).keys()


def signs_of(gist: Gist) -> Set[str]:
    return signs_in(f"{gist.title}\n{gist.body}")


def names_an_undertaking(folded: str) -> bool:
    return "undertaking" in signs_in(folded)
