"""Merging entries so that nothing is lost."""

import re
from collections.abc import Sequence
from dataclasses import replace

from jobs.model import Decider, Decision, Memory, change
from jobs.triage.compare import title_adds_to
from jobs.triage.gist import locate, tokens
from jobs.triage.spelling import spelled_differently
from jobs.triage.text import fold

_SENTENCE_END = re.compile(r"(?<=[。！？；])(?![”’」』）。！？])|(?<=[.!?;])\s+")


def sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE_END.split(text) if sentence.strip()]


def combined_text(kept: str, added: str) -> str:
    """`kept`, then each sentence of `added` that it does not already hold."""
    if kept == added:
        return kept
    held = tokens(fold(kept))

    def is_held(part: str) -> bool:
        return bool(locate(tokens(fold(part)), held)) and not spelled_differently(kept, part)

    if is_held(added):
        return kept
    # Lines may be a list or code, which would be garbled if some were left out.
    parts = [added.strip()] if "\n" in added.strip() else sentences(added)
    missing = [part for part in parts if not is_held(part)]
    # Only trimmed LF text survives the mirror.
    return "\n".join([kept.strip(), *missing]).replace("\r\n", "\n").strip() if missing else kept


def merge(keeper: Memory, members: Sequence[Memory], by: Decider, reason: str) -> list[Decision]:
    """One unit: the keeper's new state first, then each member's archiving."""
    content = keeper.content
    for member in members:
        # The rules merge only where a title is a mere label. Others may merge where it holds a fact.
        known = fold(f"{keeper.title}\n{content}\n{member.content}")
        if by != "rule" and title_adds_to(fold(member.title), known):
            content = combined_text(content, member.title)
        content = combined_text(content, member.content)
    extra_tags = dict.fromkeys(tag for member in members for tag in member.tags if tag not in keeper.tags)
    importance = max(memory.importance for memory in (keeper, *members))
    merged = replace(keeper, content=content, tags=(*keeper.tags, *extra_tags), importance=importance)
    unit = f"merge {members[0].id}"
    return [
        change(keeper, merged, "keep", by, "merge_keeper", unit=unit),
        *(
            change(m, replace(m, archived=True), "merge", by, reason, into=keeper.id, unit=unit)
            for m in members
        ),
    ]
