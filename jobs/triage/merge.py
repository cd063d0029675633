"""Merging entries so that nothing is lost."""

import re
from collections.abc import Sequence
from dataclasses import replace

from jobs.model import Decider, Decision, Memory, change
from jobs.triage.gist import locate, tokens
from jobs.triage.text import fold

_SENTENCE_END = re.compile(r"(?<=[。！？；])(?![”’」』）。！？])|(?<=[.!?;])\s+")


def sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE_END.split(text) if sentence.strip()]


def combined_text(kept: str, added: str) -> str:
    """`kept`, then each sentence of `added` that it does not already hold."""
    if kept == added:
        return kept
    held = tokens(fold(kept))
    whole = tokens(fold(added))
    if locate(whole, held):
        return kept
    # Lines may be a list or code, which would be garbled if some were left out.
    parts = [added.strip()] if "\n" in added.strip() else sentences(added)
    missing = [part for part in parts if not locate(tokens(fold(part)), held)]
    # Only trimmed LF text survives the mirror.
    return "\n".join([kept.strip(), *missing]).replace("\r\n", "\n").strip() if missing else kept


def merge(keeper: Memory, members: Sequence[Memory], by: Decider, reason: str) -> list[Decision]:
    """One unit: the keeper's new state first, then each member's archiving."""
    content = keeper.content
    for member in members:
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
