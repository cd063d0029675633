"""Between rows of `memories` and Memory values."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from jobs.core.clock import MILLISECOND, from_iso, to_iso
from jobs.core.encoding import to_bytes
from jobs.core.memory import EDITING_REASONS, Decision, Memory

Row = dict[str, Any]

REQUIRED_COLUMNS = (
    "id", "type", "title", "content", "tags", "importance", "forgotten", "archived", "source",
    "created_at", "updated_at",
)  # fmt: skip
SCOPE_COLUMNS = (
    "agent_scope", "workspace_scope", "sensitivity", "agent_scope_source", "workspace_scope_source",
    "scope_decided_at",
)  # fmt: skip
VECTOR_COLUMNS = ("embedding", "embedding_model", "content_hash")
_STATE_COLUMNS = ("type", "title", "content", "tags", "importance", "archived", "forgotten")
HISTORY_LENGTH = 20
_LAST_TIME = datetime(9999, 1, 1, tzinfo=UTC)
_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


class MalformedRow(Exception):
    """Its argument is a reason code."""


@dataclass(frozen=True, slots=True)
class Change:
    """One write to one row, made only while the row still matches `before`."""

    id: str
    before: Row | None  # None inserts
    values: Row | None  # None deletes; empty only checks
    hides: bool | None = None
    references: Mapping[str, list[Row]] = field(default_factory=dict)

    @property
    def guard(self) -> Row:
        return {name: self.before[name] for name in ("updated_at", *_STATE_COLUMNS)} if self.before else {}


def compact_json(value: object) -> str:
    return _ENCODER.encode(value)


def parse_tags(text: Any) -> tuple[str, ...]:
    if text in ("[]", "", None):
        return ()
    try:
        tags = json.loads(text)
        "".join(tags).encode()
    except (ValueError, TypeError):
        raise MalformedRow("bad_tags") from None
    if not isinstance(tags, list) or not isinstance(text, str):
        raise MalformedRow("bad_tags")
    return tuple(tags)


def to_memory(row: Row) -> Memory:
    texts = row["id"], row["type"], row["title"], row["content"]
    if set(map(type, texts)) != {str} or bytes in map(type, row.values()):
        raise MalformedRow("bad_text")
    if from_iso(row["updated_at"]) is None:
        raise MalformedRow("bad_time")
    if not isinstance(row["importance"], int) or {row["archived"], row["forgotten"]} - {0, 1}:
        raise MalformedRow("bad_number")
    return Memory(
        row["id"],
        row["type"],
        row["title"],
        row["content"],
        parse_tags(row["tags"]),
        row["importance"],
        bool(row["archived"]),
        bool(row["forgotten"]),
        str(row["created_at"]),
        row["updated_at"],
        row.get("archived_at"),
        row["source"],
        row.get("agent_scope"),
        row.get("workspace_scope"),
        row.get("sensitivity"),
        bool(row.get("stub")),
        bool(row.get("disposed")),
        row.get("superseded_by"),
    )


def version_of(row: Row) -> str:
    return str(row["updated_at"])


def text_of(row: Row) -> tuple[str, str]:
    return row["title"], row["content"]


def shows_write(row: Row, written: Row) -> bool:
    """Whether a row that mneme has changed since still has the most telling of the values that we wrote."""
    changed = [name for name in ("type", "archived", "forgotten", "tags", "content") if name in written]
    return bool(changed) and row[changed[0]] == written[changed[0]]


def put_back_verbatim(before: Row, written: Row, same_visibility: bool) -> Row:
    """The columns that an undo copies from the before-image, since a Memory does not hold their exact text."""
    names = ("tags", "content_history", "archived_at") if same_visibility else ("content_history",)
    return {name: before[name] for name in names if name in written and name in before}


def to_change(decision: Decision, row: Row | None, stamp: str, columns: Collection[str]) -> Change:
    """The write that carries `decision` out on `row` at the time `stamp`, in a store that has these columns.

    mneme fills its prompt by `updated_at`, so a write that is no new saving adds one millisecond to it: to the
    time of `decision.after` if the decision changes that, and otherwise to the row's own.
    """
    before, after = decision.before, decision.after
    if after is None:
        return Change(decision.memory, row, None)
    given = dict(decision.columns or {})
    if before is None or row is None:
        times = {"created_at": after.created_at or stamp, "updated_at": after.updated_at or stamp}
        values = {"id": after.id, "source": after.source} | times | _state_values(after) | given
        return Change(after.id, None, _only(values, columns), references=decision.references or {})
    old = _state_values(before)
    values = {name: value for name, value in _state_values(after).items() if value != old[name]}
    redated = after.updated_at != before.updated_at
    version = _just_after(after.updated_at if redated else version_of(row))
    if "archived" in values and before.hidden == after.hidden:
        values["archived_at"] = stamp if after.archived else None
    is_own_text = decision.reason in EDITING_REASONS and not values.keys().isdisjoint(("title", "content"))
    # In older stores only this time shows how long an entry has been archived. An undo dates it back.
    if is_own_text or values.get("archived_at"):
        version = max(version, stamp)
    if version == version_of(row):
        version = _just_after(version)
    if "title" in values or "content" in values:
        # Cleared, never replaced: a running mneme caches vectors by id.
        values |= dict.fromkeys(VECTOR_COLUMNS)
    if "content" in values:
        source = "human_override" if is_own_text else "auto_merge"
        values["content_history"] = _with_history(row, source, version)
    if values or redated:
        values |= given | {"updated_at": version}
    hides = after.out_of_reach if after.out_of_reach != before.out_of_reach else None
    return Change(after.id, row, _only(values, columns), hides)


def _just_after(version: str) -> str:
    return to_iso(min(from_iso(version) or _LAST_TIME, _LAST_TIME) + MILLISECOND)


def _state_values(memory: Memory) -> Row:
    return dict(zip(_STATE_COLUMNS, memory.state, strict=True)) | {
        "tags": compact_json(memory.tags),
        "archived": int(memory.archived),
        "forgotten": int(memory.forgotten),
    }


def _only(values: Row, columns: Collection[str]) -> Row:
    return {name: value for name, value in values.items() if name in columns}


def _with_history(row: Row, source: str, stamp: str) -> str:
    try:
        earlier = json.loads(row.get("content_history") or "[]")
    except (ValueError, TypeError):
        earlier = []  # mneme reads it as empty too; the ledger keeps the raw text
    newest = {"content": row["content"], "source": source, "updated_at": stamp}
    history = [newest, *(earlier if isinstance(earlier, list) else [])][:HISTORY_LENGTH]
    return to_bytes(compact_json(history)).decode()
