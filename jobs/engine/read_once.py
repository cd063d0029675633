"""Keeping what the rules make of each entry, so that an unchanged one is not read again."""

import hashlib
import json
import sys
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

import jobs
from jobs.core.memory import Memory, digest
from jobs.ledger.database import Ledger


@cache
def rules_version() -> str:
    """A digest of all our code, word lists and weights, so that no change to a rule can leave old readings in use."""
    found = hashlib.blake2b(sys.version.encode(), digest_size=12)
    for path in sorted(Path(jobs.__file__).parent.rglob("*")):
        if path.suffix in (".py", ".toml", ".json"):
            found.update(path.read_bytes())
    return found.hexdigest()


def read_once(
    ledger: Ledger,
    kind: str,
    memories: Iterable[Memory],
    read: Callable[[Memory], Any],
    depends_on: Callable[[Memory], object] = lambda memory: "",
    keep: bool = True,
) -> dict[str, Any]:
    """`read(memory)` for each entry, by id, as it comes back from JSON.

    `read` may use the title, the content and whatever `depends_on` returns. A reading of None is not kept:
    give that for an entry with a secret, since even a digest of a short secret could be guessed back.
    """
    memories, version = list(memories), rules_version()
    kept = ledger.readings.of(kind, [memory.id for memory in memories])
    values, fresh, outdated = [], [], []
    for memory in memories:
        key = digest(version, depends_on(memory), len(memory.title), memory.title, memory.content)
        kept_key, value = kept.get(memory.id, ("", ""))
        if kept_key != key:
            reading = read(memory)
            value = json.dumps(reading, ensure_ascii=False, separators=(",", ":"))
            if reading is not None:
                fresh.append((memory.id, key, value))
            elif kept_key:
                outdated.append(memory.id)
        values.append(value)
    if keep:
        ledger.readings.keep(kind, fresh)
        ledger.readings.drop(kind, outdated)
    return dict(zip((memory.id for memory in memories), json.loads(f"[{','.join(values)}]"), strict=True))
