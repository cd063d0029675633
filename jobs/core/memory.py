"""What jobs read (Memory) and what they decide (Decision)."""

import hashlib
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

Action = Literal[
    "keep", "move", "merge", "supersede", "archive", "defer", "purge", "restore", "hide", "show", "tag", "copy",
    "erase", "edit", "forget", "trim",
]  # fmt: skip
Decider = Literal["rule", "model", "user"]

PERSONA_PREFIX = "persona:"
HIDDEN_TAG = "keeper:hidden"
COPY_SOURCE_PREFIX = "keeper:copy-of:"
# A person wrote the text: in the mirror, or through us.
EDITING_REASONS = ("hand_edit", "corrected")
IMPORTANT = 4
# An entry longer than this, title included, is neither compared nor sent to a model.
MAX_ENTRY_CHARS = 20_000


def digest(*parts: object) -> str:
    return hashlib.blake2b("\0".join(map(str, parts)).encode(), digest_size=12).hexdigest()


def persona_in(tag: str) -> str | None:
    """The name in a persona's tag, which people and models also write `Persona: 小满` and `persona：小满`."""
    label, *name = re.split("[:：﹕∶]", tag, maxsplit=1)
    is_persona = unicodedata.normalize("NFKC", label).strip(" \t#").casefold() == "persona"
    return name[0].strip() if name and is_persona else None


@dataclass(frozen=True, slots=True)
class Memory:
    id: str
    type: str
    title: str
    content: str
    tags: tuple[str, ...] = ()
    importance: int = 3
    archived: bool = False
    forgotten: bool = False
    created_at: str = ""
    updated_at: str = ""
    archived_at: str | None = None
    source: str | None = None
    agent_scope: str | None = None
    workspace_scope: str | None = None
    sensitivity: str | None = None
    stub: bool = False
    disposed: bool = False
    superseded_by: str | None = None  # set by mneme, which then leaves the entry out of the prompt

    @property
    def visible(self) -> bool:
        return not (self.archived or self.forgotten or self.disposed)

    @property
    def hidden(self) -> bool:
        """Put out of sight by a persona switch."""
        return HIDDEN_TAG in self.tags

    @property
    def out_of_reach(self) -> bool:
        """mneme's consolidation still reads a row that is only forgotten, and its lists one that is only archived."""
        return self.archived and self.forgotten

    @property
    def standing(self) -> str:
        """visible, hidden, forgotten or archived, as `Store.state_sql` has it."""
        if self.visible:
            return "visible"
        return (
            "hidden" if self.hidden else "archived" if self.archived and not self.forgotten else "forgotten"
        )

    @property
    def shown(self) -> "Memory":
        """As it would be, had no persona switch hidden it."""
        if not self.hidden:
            return self
        return replace(
            self, tags=tuple(t for t in self.tags if t != HIDDEN_TAG), archived=False, forgotten=False
        )

    @property
    def personas(self) -> frozenset[str]:
        return frozenset(filter(None, map(persona_in, self.tags)))

    @property
    def oversized(self) -> bool:
        return len(self.title) + len(self.content) > MAX_ENTRY_CHARS

    @property
    def has_template_braces(self) -> bool:
        """`{{…}}` in an injected memory fails every DSH turn."""
        return "{{" in self.title or "{{" in self.content

    @property
    def state(self) -> tuple[object, ...]:
        """All that a decision can change: equal states mean that the entry is as it was."""
        return self.type, self.title, self.content, self.tags, self.importance, self.archived, self.forgotten


@dataclass(frozen=True, slots=True)
class Decision:
    """One judgement on one entry. With neither `before` nor `after` it changes nothing.

    `before` alone deletes, and `after` alone inserts. Neighbours that share a `unit` apply all or none.
    """

    memory: str
    action: Action
    by: Decider
    reason: str
    title: str = ""
    before: Memory | None = None
    after: Memory | None = None
    into: str | None = None
    other: str | None = None
    unit: str | None = None
    # Column values to write as they are: what an undo puts back, or what a copy inherits.
    columns: Mapping[str, Any] | None = None
    # Rows of other tables that return with a purged entry.
    references: Mapping[str, list[dict[str, Any]]] | None = None
    undoes: int | None = None

    @property
    def writes(self) -> bool:
        return self.before is not None or self.after is not None


def remark(memory: Memory, action: Action, by: Decider, reason: str, other: str | None = None) -> Decision:
    return Decision(memory.id, action, by, reason, memory.title, other=other)


def change(before: Memory, after: Memory, action: Action, by: Decider, reason: str, **more: Any) -> Decision:
    return Decision(before.id, action, by, reason, after.title, before, after, **more)
