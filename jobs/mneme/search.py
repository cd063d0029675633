"""Finding entries by their text, state, type and persona, and reading an entry's earlier texts."""

import json
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from jobs.core.encoding import printable, to_text
from jobs.core.memory import Memory
from jobs.language.matching import Words
from jobs.mneme.store import AMONG, Store

STATES = ("visible", "archived", "hidden", "forgotten")


@dataclass(frozen=True)
class Query:
    """An empty field leaves nothing out."""

    text: str = ""  # every word must be in the title, the body or the tags, or begin the id
    state: str = ""
    type: str = ""
    persona: str = ""
    among: Collection[str] | None = None
    without: Collection[str] = ()


@dataclass(frozen=True)
class Found:
    total: int
    memories: list[Memory]
    malformed: dict[str, str]  # id: reason


@dataclass(frozen=True)
class EarlierText:
    content: str
    replaced_at: str


def search(store: Store, query: Query, limit: int, offset: int = 0) -> Found:
    """Entries in use first, then the newest."""
    condition, values = _condition(store, query)
    order = "archived OR forgotten, updated_at DESC, id"
    ids = [
        str(key)
        for (key,) in store.query(f"SELECT id FROM memories WHERE {condition} ORDER BY {order}", values)
    ]
    wanted = ids[offset : offset + limit]
    reading = store.some(wanted)
    return Found(
        len(ids), sorted(reading.memories, key=lambda memory: wanted.index(memory.id)), reading.malformed
    )


def count(store: Store, query: Query) -> int:
    condition, values = _condition(store, query)
    return int(store.query(f"SELECT count(*) FROM memories WHERE {condition}", values)[0][0])


def types_in(store: Store) -> list[str]:
    found = store.query("SELECT DISTINCT type FROM memories ORDER BY type")
    return [name for (name,) in found if isinstance(name, str)]


def earlier_texts(store: Store, memory_id: str) -> list[EarlierText]:
    """Newest first. A history that cannot be read is empty, as it is for mneme."""
    try:
        versions = json.loads(store.images([memory_id])[memory_id]["content_history"])
        return [
            EarlierText(printable(str(version["content"])), str(version.get("updated_at")))
            for version in versions
        ]
    except (KeyError, ValueError, TypeError):
        return []


def overwrites(store: Store, ids: Collection[str]) -> dict[str, str]:
    """When each entry's text was last replaced, for those whose history tells. Adding to it does not count."""
    if "content_history" not in store.columns:
        return {}
    sql = f"SELECT id, content_history FROM memories WHERE length(content_history) > 2 AND id {AMONG}"
    found = {}
    for key, history in store.query(sql, [json.dumps(list(ids))]):
        with suppress(ValueError, TypeError, KeyError):  # mneme reads a damaged history as empty too
            found[key] = max(
                str(item["updated_at"]) for item in json.loads(history) if item["source"] != "auto_merge"
            )
    return found


def _condition(store: Store, query: Query) -> tuple[str, list[Any]]:
    parts: list[tuple[str, list[Any]]] = [("1", [])]
    if query.type:
        parts.append(("type = ?", [query.type]))
    if query.among is not None:
        parts.append((f"id {AMONG}", [json.dumps(list(query.among))]))
    if query.without:
        parts.append((f"id NOT {AMONG}", [json.dumps(list(query.without))]))
    if query.persona:
        owned = [
            memory.id for memory in store.with_persona_tags().memories if query.persona in memory.personas
        ]
        parts.append((f"id {AMONG}", [json.dumps(owned)]))
    if query.state:
        parts.append((f"{store.state_sql} = ?", [query.state]))
    if query.text:
        words = Words(query.text)
        # As bytes, since Python refuses a function an argument that is not valid text.
        store.db.conn.create_function("has_words", 2, lambda *texts: words.are_in(*map(to_text, texts)))
        whole = "title || ' ' || content || ' ' || coalesce(tags, '')"
        parts.append((f"has_words(CAST(coalesce({whole}, '') AS BLOB), CAST(id AS BLOB))", []))
    return " AND ".join(sql for sql, _ in parts), [value for _, values in parts for value in values]
