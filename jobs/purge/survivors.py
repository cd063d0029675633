"""Whether a merged or superseded entry's survivor still stands for it, through any chain of later survivors."""

from collections.abc import Mapping
from enum import Enum

from jobs.core.memory import Memory
from jobs.ledger.archivings import Archiving
from jobs.triage.planning.duplicates import reaches_as_far

_OUTLIVED = ("expired", "passing", "junk")


class Fate(Enum):
    STANDS = "stands"
    EXPIRED = "expired"  # we archived it as outlived, and a merged entry may have said more than it did
    CHANGED = "survivor_changed"
    GONE = "survivor_gone"


def fate_of_survivor(
    memory: Memory,
    archiving: Archiving,
    archivings: Mapping[str, Archiving],
    living: Mapping[str, Memory],
    archived: Mapping[str, Memory],
) -> Fate:
    link, superseded = archiving, False
    visited = set()
    while link.survivor and link.survivor not in visited:
        visited.add(link.survivor)
        superseded |= link.action == "supersede"
        if survivor := living.get(link.survivor):
            return (
                Fate.STANDS
                if link.is_held_by(survivor) and reaches_as_far(survivor, memory)
                else Fate.CHANGED
            )
        onward, survivor = archivings.get(link.survivor), archived.get(link.survivor)
        if onward is None:
            return Fate.GONE
        if not link.handed_on or (survivor and not onward.describes(survivor)):
            return Fate.CHANGED
        link = onward
    if link.survivor:  # a circle
        return Fate.GONE
    if link is archiving:  # it was archived for its own sake
        return Fate.STANDS
    if link.reason not in _OUTLIVED:
        return Fate.GONE
    return Fate.STANDS if superseded else Fate.EXPIRED
