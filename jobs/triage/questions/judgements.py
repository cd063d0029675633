"""What a model has said of a group, and the keys under which that is kept."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

from jobs.core.memory import Memory, digest
from jobs.triage.questions.reading import Nature as Nature


def version(memory: Memory, saved_on: date | None) -> str:
    """Names an entry for as long as its text and its day stay the same."""
    return digest(memory.id, memory.title, memory.content, saved_on)


def group_key(versions: Iterable[str]) -> str:
    return digest("settle", *sorted(versions))


class SameFact(NamedTuple):
    survivor: str
    details: dict[str, list[int]]  # for each other entry, the numbers of its sentences that add a detail


@dataclass(frozen=True)
class GroupRuling:
    """One group, as the model settled it. Entries go by their `version`, and those not named are all true."""

    entries: tuple[str, ...]
    same: tuple[SameFact, ...] = ()
    replaced: tuple[tuple[str, str], ...] = ()  # old, successor
    partly: tuple[tuple[str, str], ...] = ()
    unsure: bool = False

    @classmethod
    def of(cls, answer: dict[str, Any]) -> "GroupRuling":
        return cls(
            tuple(answer["entries"]),
            tuple(SameFact(*fact) for fact in answer["same"]),
            tuple((old, new) for old, new in answer["replaced"]),
            tuple((old, new) for old, new in answer["partly"]),
            answer["unsure"],
        )
