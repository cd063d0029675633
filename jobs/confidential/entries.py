"""Secrets in whole entries. A title such as "Wi-Fi password" makes a secret of a bare value in the body."""

from collections.abc import Iterable
from dataclasses import replace

from jobs.confidential.finding import (
    holds_secret,
    likely_spans,
    masked,
    might_hold_secret,
    secret_values,
    without_values,
)
from jobs.core.memory import Decision, Memory


def has_secret(memory: Memory) -> bool:
    return holds_secret(memory.content, memory.title) or any(map(holds_secret, memory.tags))


def masked_memory(memory: Memory) -> Memory:
    """For showing only. A secret is also masked where the title, the body or a tag repeats it with no label."""
    return _without(memory, _values_in(memory))


def masked_warily(memory: Memory) -> Memory:
    """Also without what only looks like a secret, for output that gets passed on."""
    likely = {
        text[start:end]
        for text, title in ((memory.title, ""), (memory.content, memory.title))
        for start, end in likely_spans(text, title)
    }
    return _without(memory, _values_in(memory) | likely)


def _without(memory: Memory, values: set[str]) -> Memory:
    if not values:
        return memory
    return replace(
        memory,
        title=without_values(masked(memory.title), values),
        content=without_values(masked(memory.content, memory.title), values),
        tags=tuple(without_values(masked(tag), values) for tag in memory.tags),
    )


def masked_beside(text: str, memories: Iterable[Memory | None]) -> str:
    """A text about these entries, such as a title, may repeat a secret that only their bodies show to be one."""
    return without_values(masked(text), {value for m in memories if m for value in _values_in(m)})


def masked_title(decision: Decision) -> str:
    return masked_beside(decision.title, (decision.before, decision.after))


def may_leave_machine(memory: Memory) -> bool:
    if memory.sensitivity or memory.oversized:
        return False
    return not (might_hold_secret(memory.content, memory.title) or any(map(holds_secret, memory.tags)))


def _values_in(memory: Memory) -> set[str]:
    return secret_values(memory.title, memory.content).union(*(secret_values("", tag) for tag in memory.tags))
