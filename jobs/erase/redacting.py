"""Taking an entry's text out of records, at any depth of JSON."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ahocorasick_rs import BytesAhoCorasick, Implementation

from jobs.core.encoding import edited_as_text, to_bytes
from jobs.erase.traces import ERASED, TEXT_FIELDS, Traces, parsed
from jobs.mneme.rows import compact_json

_PROSE_FIELDS = (*TEXT_FIELDS, "query", "expected", "actual")


@dataclass(frozen=True)
class Redaction:
    memory: str
    traces: Traces
    # By id, the traces that another entry still holds. Its own records keep those, or no undo would match it.
    held: Mapping[str, set[str]]

    @property
    def held_by_any(self) -> set[str]:
        return set().union(*self.held.values())

    @cached_property
    def _anchors(self) -> BytesAhoCorasick:
        return BytesAhoCorasick(
            [to_bytes(self.memory), *self.traces.anchors()], implementation=Implementation.DFA
        )

    def may_concern(self, *cells: bytes | None) -> bool:
        return any(map(self._anchors.find_matches_as_indexes, filter(None, cells)))

    def mentions(self, name: str) -> bool:
        return self.traces.mention(name)

    def changes(self, row: Mapping[str, Any], owner: str | None, title: str = "") -> dict[str, Any]:
        title = row["title"] if isinstance(row.get("title"), str) else title
        cleaned = {name: self._cleaned(value, name, owner, title) for name, value in row.items()}
        return {name: value for name, value in cleaned.items() if value != row[name]}

    def _cleaned(self, value: Any, name: str, owner: str | None, title: str) -> Any:
        if isinstance(value, list):
            return [
                self._cleaned(item, name, owner, title) if self._may_be_in(item, owner) else item
                for item in value
            ]
        if isinstance(value, dict):
            named = value.get("id")
            is_entry = isinstance(named, str) and "content" in value
            return value | self.changes(value, named if is_entry or named == self.memory else owner, title)
        if isinstance(value, bytes):
            spared = self.held.get(owner or "", set())
            return edited_as_text(value, lambda text: self.traces.without(text, spared))
        if not isinstance(value, str) or not value or name == "id" or name.endswith(("_id", "_at")):
            return value
        if not self._may_be_in(value, owner):
            return value
        if name not in _PROSE_FIELDS and (inner := parsed(value)) is not None:
            cleaned = self._cleaned(inner, name, owner, title)
            return value if cleaned == inner else as_json(cleaned)
        return self._cleaned_text(value, name, owner, title)

    def _may_be_in(self, value: Any, owner: str | None) -> bool:
        return owner == self.memory or self.may_concern(
            to_bytes(value if isinstance(value, str) else compact_json(value))
        )

    def _cleaned_text(self, text: str, name: str, owner: str | None, title: str) -> str:
        if owner == self.memory and name in TEXT_FIELDS:
            return ERASED
        spared = self.held.get(owner or "", set())
        text = self.traces.without(text, spared, title)
        # Another entry may well have had the same title.
        if name in _PROSE_FIELDS and not (name == "title" and owner):
            return self.traces.without_lines(text, spared)
        return text


def as_json(value: object) -> str:
    return to_bytes(compact_json(value)).decode()
