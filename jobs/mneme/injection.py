"""The entries that fail a DSH turn when an older mneme puts them in the prompt."""

from jobs.core.memory import Memory
from jobs.mneme.store import Store

_LEAST_IMPORTANCE = 3


def breaking_turns(store: Store) -> list[str]:
    """The entries with `{{…}}` that this store's mneme may inject as they are."""
    # Scopes came with 0.8.0, as did escaping for good. 0.7.4 to 0.7.10 escaped too, but left no sure sign.
    if "agent_scope" in store.columns:
        return []
    return [
        key for key, memory in store.by_id(store.with_template_braces()).items() if _may_be_injected(memory)
    ]


def _may_be_injected(memory: Memory) -> bool:
    is_important = memory.type in ("project", "decision") and memory.importance >= _LEAST_IMPORTANCE
    return memory.type in ("summary", "preference") or is_important
