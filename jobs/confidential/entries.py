"""Secrets in whole entries. A title such as "Wi-Fi password" makes a secret of a bare value in the body."""

from dataclasses import replace

from jobs.confidential.finding import holds_secret, masked_entry, might_hold_secret
from jobs.core.memory import Memory


def has_secret(memory: Memory) -> bool:
    return holds_secret(memory.content, memory.title)


def masked_memory(memory: Memory) -> Memory:
    """For showing only."""
    title, content = masked_entry(memory.title, memory.content)
    return replace(memory, title=title, content=content)


def may_leave_machine(memory: Memory) -> bool:
    return not (memory.sensitivity or memory.oversized or might_hold_secret(memory.content, memory.title))
