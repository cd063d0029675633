"""What is left open, for a model or a person, and what a person can answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from jobs.core.memory import Memory, digest
from jobs.language.parts import entry_id
from jobs.ledger.queue import kind_of
from jobs.llm.questions import Question


@dataclass(frozen=True)
class Inquiry:
    """A question that may go to the model, and the entries that wait for its answer."""

    question: Question
    ids: tuple[str, ...]


@dataclass(frozen=True)
class ReviewAnswer:
    """`keep`, `move`, `archive` and `forget` apply to each of `ids`, and `distinct` to all of them together.

    `merge` and `supersede` put `ids` away in favour of `into`. An id may name a dated part of an entry.
    """

    verb: str
    ids: tuple[str, ...]
    into: str = ""
    shown: str | None = None  # the case's `question`, as the person saw it

    @property
    def named(self) -> list[str]:
        """Every entry that it concerns. The one that stays comes last."""
        return [*self.ids, *filter(None, [self.into])]

    @property
    def names_parts(self) -> bool:
        return any(entry_id(key) != key for key in self.named)


@dataclass(frozen=True)
class Case:
    """What waits for a person: one entry, a group of them, or the dated parts of one."""

    memory: Memory
    other: Memory | None
    reason: str
    more: tuple[Memory, ...] = ()
    times: Mapping[str, str] = field(default_factory=dict, compare=False)  # when each text was saved
    suggestion: ReviewAnswer | None = None
    in_prompt: bool = False  # one of its entries is in the brief

    @classmethod
    def of(
        cls,
        members: Sequence[Memory],
        reason: str = "",
        times: Mapping[str, str] | None = None,
    ) -> "Case":
        first, *others = members
        return cls(first, next(iter(others), None), reason, tuple(others[1:]), times or {})

    @property
    def members(self) -> tuple[Memory, ...]:
        return (self.memory, self.other, *self.more) if self.other else (self.memory,)

    @property
    def entries(self) -> tuple[Memory, ...]:
        """Oldest first."""
        return tuple(sorted(self.members, key=lambda memory: (self.saved(memory), memory.id)))

    @property
    def kind(self) -> str:
        return kind_of(self.reason)

    @property
    def question(self) -> str:
        return digest("triage", *sorted((m.type, m.title, m.content, m.importance) for m in self.members))

    def saved(self, memory: Memory) -> str:
        return self.times.get(memory.id) or memory.updated_at
