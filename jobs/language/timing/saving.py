"""When an entry's text was saved. A row's own time also moves for changes that are no new saving."""

import re
from datetime import date, timedelta, tzinfo
from typing import NamedTuple

from jobs.core.clock import from_iso
from jobs.core.memory import Memory, digest

# How mneme adds a second saving under the same title.
DATED_APPEND = re.compile(r"\n---\r?\n\[(\d{4}-\d\d-\d\dT[\d:.]+Z)\] ")
# mneme writes a new row a second time to score it.
_SAME_SAVING = timedelta(seconds=1)
_ONE_OCCASION = timedelta(minutes=1)
# Each write of ours adds a millisecond.
_NUDGES = timedelta(milliseconds=5)


class Saving(NamedTuple):
    """Times in ISO text. The text was last saved no sooner than `earliest` and no later than `latest`."""

    earliest: str
    latest: str
    opening: str  # of the part before mneme's first dated append
    rewritten: bool = False  # changed in place, so words may have been taken out on purpose

    def follows(self, other: "Saving") -> bool:
        """Newer on every reading of the times."""
        return self.latest > other.latest and self.earliest > other.earliest

    def is_another_occasion_after(self, other: "Saving") -> bool:
        return self.latest > other.latest and _gap(self.latest, other.latest) > _ONE_OCCASION

    def joined(self, other: "Saving") -> "Saving":
        """A survivor is as new as the newest entry merged into it."""
        latest = max(self.latest, other.latest)
        opening = latest if self.opening == self.latest else self.opening
        return Saving(max(self.earliest, other.earliest), latest, opening, self.rewritten)


def saving_of(memory: Memory, before_us: str = "", overwritten: str = "", survivor: bool = False) -> Saving:
    """`before_us` is the row's time without our own writes, and `overwritten` the last rewrite in its history."""
    latest = before_us or (memory.updated_at if was_written_again(memory) else memory.created_at)
    if latest == memory.created_at:
        return as_created(memory)
    opening = max(overwritten, memory.created_at)
    appends = DATED_APPEND.findall(memory.content)
    earliest = latest if survivor else min(latest, max([opening, *appends]))
    unexplained = _gap(latest, earliest) > _SAME_SAVING
    return Saving(
        earliest, latest, min(opening, latest) if appends else latest, unexplained or bool(overwritten)
    )


def as_created(memory: Memory) -> Saving:
    return Saving(memory.created_at, memory.created_at, memory.created_at)


def text_digest(memory: Memory) -> str:
    return digest(memory.title, memory.content)


def was_written_again(memory: Memory) -> bool:
    if memory.updated_at == memory.created_at:
        return False
    return _gap(memory.updated_at, memory.created_at) > _NUDGES


def day_of(moment: str, zone: tzinfo) -> date | None:
    parsed = from_iso(moment)
    try:
        return parsed.astimezone(zone).date() if parsed else None
    except OverflowError:
        return None


def _gap(later: str, earlier: str) -> timedelta:
    first, second = from_iso(later), from_iso(earlier)
    return abs(first - second) if first and second else timedelta.max
