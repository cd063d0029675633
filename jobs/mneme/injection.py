"""An estimate of what mneme puts in the prompt.

It follows mneme's default settings on a turn with no vector search. With an embedder, entries near
the user's message come first, which cannot be known here.
"""

import json
from collections.abc import Sequence
from contextlib import suppress

from jobs.core.memory import Memory
from jobs.mneme.rows import MalformedRow, to_memory
from jobs.mneme.store import AMONG, Store

SLOTS = 5
_CONSIDERED = 200
LEAST_IMPORTANCE = 3
_LEADING_TYPES = ("summary", "preference")
_OTHER_TYPES = ("project", "decision")
_ENTRY_CHARS = 300
_BLOCK_CHARS = 1500


def injected(store: Store) -> list[Memory]:
    """The entries that mneme would inject, in its order. The user's pins in mneme come first."""
    candidates = []
    for row in store.listing(_CONSIDERED):
        with suppress(MalformedRow):
            candidates.append(to_memory(row))
    candidates = [memory for memory in candidates if is_eligible(memory)]
    quality = _quality_scores(store, [memory.id for memory in candidates])
    candidates.sort(key=lambda memory: (_tier(memory), -memory.importance * quality.get(memory.id, 100)))
    pinned = _pinned(store)
    return pinned + [memory for memory in candidates if memory not in pinned][: max(SLOTS - len(pinned), 0)]


def is_eligible(memory: Memory) -> bool:
    """Whether its state, type and importance let it compete for a slot at all."""
    important = memory.type in _OTHER_TYPES and memory.importance >= LEAST_IMPORTANCE
    return memory.visible and not memory.superseded_by and (memory.type in _LEADING_TYPES or important)


def injected_lengths(memories: Sequence[Memory]) -> list[int]:
    """How many characters of each body reach the prompt. Once the block is full, only titles do."""
    lengths, room = [], _BLOCK_CHARS
    for memory in memories:
        length = len(memory.content) if memory.stub else min(len(memory.content), _ENTRY_CHARS)
        fits = len(memory.title) + length <= room
        lengths.append(length if fits else 0)
        if fits:
            room -= len(memory.title) + length
    return lengths


def _tier(memory: Memory) -> int:
    return _LEADING_TYPES.index(memory.type) if memory.type in _LEADING_TYPES else len(_LEADING_TYPES)


def _quality_scores(store: Store, ids: list[str]) -> dict[str, float]:
    if "quality_score" not in store.columns:
        return {}
    scored = f"typeof(quality_score) IN ('integer', 'real') AND id {AMONG}"
    return dict(store.query(f"SELECT id, quality_score FROM memories WHERE {scored}", [json.dumps(ids)]))


def _pinned(store: Store) -> list[Memory]:
    if "memory_id" not in store.columns_of("pinned_memories"):
        return []
    ids = [str(key) for (key,) in store.query("SELECT memory_id FROM pinned_memories ORDER BY rowid")]
    found = store.by_id(ids)
    return [found[key] for key in ids if key in found and found[key].visible and not found[key].superseded_by]


def breaking_turns(store: Store) -> list[str]:
    """The entries with such braces that this store's mneme may inject as they are."""
    # Scopes came with 0.8.0, as did escaping for good. 0.7.4 to 0.7.10 escaped too, but left no sure sign.
    if "agent_scope" in store.columns:
        return []
    return [key for key, memory in store.by_id(store.with_template_braces()).items() if is_eligible(memory)]
