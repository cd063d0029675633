"""Positive evidence that an entry which mneme or a person archived has served its purpose."""

import re
from datetime import date
from functools import cache

from jobs.core.clock import from_iso
from jobs.language.classify.junk import is_junk
from jobs.language.classify.kinds import chances
from jobs.language.classify.small_talk import MAY_LAST
from jobs.language.gist import Gist
from jobs.language.signs import signs_of
from jobs.language.text import any_of, items, length, squash, word_file
from jobs.language.timing.reading import read_timing
from jobs.triage.planning.routing import LOW_IMPORTANCE, Router

_UNLIKELY_PERSONAL = 0.3
# In Chinese characters.
_TURN_LENGTH = 24


def is_spent(gist: Gist, router: Router, today: date) -> bool:
    memory = gist.memory
    if memory.stub or memory.oversized or router.guard(gist):
        return False
    if is_junk(gist):
        return True
    saved = from_iso(memory.created_at)
    timing = read_timing(gist, saved.date() if saved else today)
    if timing.ends and (timing.certain or timing.ends >= today):
        return timing.ends < today
    if timing.recurs or signs_of(gist) & MAY_LAST:
        return False
    return router.is_passing(gist) or _is_pleasantry(gist) or _records_a_step(gist)


def _is_pleasantry(gist: Gist) -> bool:
    return bool(squash(gist.body)) and not squash(_any_word("pleasantries").sub("", gist.body))


def _records_a_step(gist: Gist) -> bool:
    """A note that mneme rated too low ever to put in its prompt."""
    memory = gist.memory
    if (
        memory.importance > LOW_IMPORTANCE
        or _any_word("standing").search(gist.body)
        or re.search(r"\d", gist.body)
    ):
        return False
    if memory.type == "history":
        return length(gist.body) <= _TURN_LENGTH and "taste" not in signs_of(gist)
    return memory.type in ("project", "decision") and chances(gist).personal < _UNLIKELY_PERSONAL


@cache
def _any_word(name: str) -> re.Pattern[str]:
    return re.compile(any_of(items(word_file("spent")[name])))
