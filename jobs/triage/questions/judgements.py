"""What a model has said of one entry or of a group, and the keys under which that is kept."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

from jobs.core.memory import Memory, digest

# From the most lasting to the least.
NATURES = ("lasting", "project", "passing", "junk")
UNSURE = "unsure"


def version(memory: Memory, saved_on: date | None) -> str:
    """Names an entry for as long as its text and its day stay the same."""
    return digest(memory.id, memory.title, memory.content, saved_on)


def reading_key(memory: Memory, saved_on: date | None) -> str:
    """The day is part of it, because "tomorrow" saved on two days means two things."""
    return digest("read", memory.title, memory.content, saved_on)


def group_key(versions: Iterable[str]) -> str:
    return digest("settle", *sorted(versions))


@dataclass(frozen=True)
class Nature:
    """One entry, as the model read it."""

    kind: str  # one of NATURES, or UNSURE
    ends: date | None = None
    topic: tuple[str, ...] = ()

    @classmethod
    def of(cls, answer: dict[str, Any]) -> "Nature":
        ends = answer.get("ends")
        return cls(answer.get("kind", ""), ends and date.fromisoformat(ends), tuple(answer.get("topic", ())))

    def as_answer(self) -> dict[str, Any]:
        return {"kind": self.kind, "ends": self.ends and self.ends.isoformat(), "topic": list(self.topic)}

    def joined(self, other: "Nature") -> "Nature":
        """A survivor lasts as long as the most lasting entry merged into it."""
        kinds = self.kind, other.kind
        kind = next((kind for kind in (*NATURES[:2], UNSURE, *NATURES[2:]) if kind in kinds), UNSURE)
        return Nature(kind, max(self.ends, other.ends) if self.ends and other.ends else None, self.topic)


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
