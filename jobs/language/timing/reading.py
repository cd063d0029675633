"""An entry's timing, from each of the savings that it is made of."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, date, tzinfo

from jobs.core.memory import Memory
from jobs.language.gist import Gist
from jobs.language.parts import dated_parts
from jobs.language.timing.calendar import Kind
from jobs.language.timing.ending import DatedText
from jobs.language.timing.saving import DATED_APPEND, day_of

# The title is read again with each part, so its length must be bounded.
TITLE_CHARS = 200
# Where only the kind of a date or its distance matters, any day of saving serves.
ANY_MONDAY = date(2024, 1, 1)


@dataclass(frozen=True, slots=True)
class Timing:
    ends: date | None = None  # the last day of an appointment, deadline, reminder or temporary state
    certain: bool = False  # nothing in the entry outlasts `ends`
    recurs: bool = False
    dates: frozenset[date] = frozenset()  # what its relative words stand for


_UNDATED = {recurs: Timing(recurs=recurs) for recurs in (False, True)}


def read_timing(entry: Memory | Gist, saved_on: date, zone: tzinfo = UTC) -> Timing:
    """`saved_on` dates the text before mneme's first append. Each append has its own time, read in `zone`."""
    gist = entry if isinstance(entry, Gist) else Gist(entry)
    if not DATED_APPEND.search(gist.memory.content):
        return _read_part(gist, saved_on)
    parts = [_read_part(part, day) for part, day in _parts(gist.memory, saved_on, zone)]
    ends = [part.ends for part in parts if part.ends]
    return Timing(
        max(ends) if len(ends) == len(parts) else None,
        all(part.certain for part in parts),
        any(part.recurs for part in parts),
        frozenset().union(*(part.dates for part in parts)),
    )


def _parts(memory: Memory, saved_on: date, zone: tzinfo) -> Iterator[tuple[Gist, date]]:
    for number, part in enumerate(dated_parts(memory)):
        day = (number and day_of(part.created_at, zone)) or saved_on
        yield Gist(replace(part, title=memory.title[:TITLE_CHARS])), day


def _read_part(gist: Gist, saved_on: date) -> Timing:
    text = DatedText(gist, saved_on)
    if not text.mentions:
        return _UNDATED[text.recurs]
    ends = text.end()
    # A bare "Friday" stands for one day only in an entry that ends.
    loose = () if ends else (Kind.WEEKDAY, Kind.OPEN)
    dates = frozenset(
        mention.last for mention in text.mentions if mention.relative and mention.kind not in loose
    )
    return Timing(ends, ends is not None and text.is_certain(ends), text.recurs, dates)
