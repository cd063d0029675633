"""The dated parts of one entry. mneme appends a saving to the entry that has its title, under a time stamp."""

from collections.abc import Sequence
from dataclasses import replace

from jobs.core.memory import Memory
from jobs.language.timing.saving import DATED_APPEND

_NUMBER_SIGN = "#"


def dated_parts(memory: Memory, opening: str = "") -> list[Memory]:
    """Oldest first, each as an entry of its own, with an id such as `ID#2` and its time in `created_at`.

    `opening` is when the first part was saved, if later than the entry was made. An entry with no appends
    is its own only part.
    """
    first, *rest = DATED_APPEND.split(memory.content)
    if not rest:
        return [memory]
    savings = zip([opening or memory.created_at, *rest[::2]], [first, *rest[1::2]], strict=True)
    return [
        replace(
            memory,
            id=f"{memory.id}{_NUMBER_SIGN}{number}",
            content=text.strip(),
            created_at=at,
            updated_at=at,
        )
        for number, (at, text) in enumerate(savings, 1)
    ]


def entry_id(key: str) -> str:
    """The id of the entry that a part belongs to. An entry's own id is returned as it is."""
    whole, _, number = key.rpartition(_NUMBER_SIGN)
    return whole if whole and number.isdecimal() else key


def joined(parts: Sequence[Memory]) -> str:
    """The text of an entry that is made of these parts, in mneme's form."""
    first, *rest = parts
    return first.content + "".join(f"\n\n---\n[{part.created_at}] {part.content}" for part in rest)
