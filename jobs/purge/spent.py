"""Archived entries that a classifier cannot place, and that plainly hold nothing to spare."""

import re
from functools import cache

from jobs.language.classify.kinds import chances
from jobs.language.gist import Gist
from jobs.language.signs import signs_of
from jobs.language.text import any_of, items, length, squash, word_file
from jobs.triage.planning.routing import LOW_IMPORTANCE, Router

_UNLIKELY_PERSONAL = 0.3
# In Chinese characters.
_TURN_LENGTH = 24
_ABOUT_A_LIFE = ("identity", "family", "habit", "maybe", "milestone", "taste")


@cache
def _any_word(name: str) -> re.Pattern[str]:
    return re.compile(any_of(items(word_file("spent")[name])))


def is_spent(gist: Gist, router: Router) -> bool:
    memory = gist.memory
    if memory.stub or memory.oversized or router.guard(gist):
        return False
    signs = signs_of(gist)
    if not squash(_any_word("pleasantries").sub("", gist.body)):
        return bool(squash(gist.body)) and signs.isdisjoint(_ABOUT_A_LIFE)
    # What follows are notes that mneme rated too low ever to put in its prompt.
    if (
        memory.importance > LOW_IMPORTANCE
        or _any_word("standing").search(gist.body)
        or re.search(r"\d", gist.body)
    ):
        return False
    if memory.type == "history":
        return length(gist.body) <= _TURN_LENGTH and signs.isdisjoint(_ABOUT_A_LIFE)
    return memory.type in ("project", "decision") and chances(gist).personal < _UNLIKELY_PERSONAL
