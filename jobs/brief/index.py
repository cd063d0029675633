"""The file that the plugin reads: a line of summary, a line of tables, then a line for each item, best first."""

import json
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel
from pydantic_core import to_json

from jobs.core.files import draft_of, replace_bytes
from jobs.core.volume import Volume

FORMAT: Literal[1] = 1
# In the order in which they stand in the brief.
GROUPS = ("pinned", "vital", "manner", "personal", "project")


class Item(NamedTuple):
    """An entry, or one passage of a long entry. plugin/brief-index.js takes the fields in this order."""

    id: str
    revision: str  # of the row, so that the plugin can tell whether it has changed since
    key: str  # equal for items that say the same
    line: str  # as it is told
    day: str  # of saving
    group: str  # one of GROUPS, or empty if it is for recall alone
    weight: float  # multiplies its score in recall
    newer: Sequence[int]  # the places of the items without which it is never told
    agent: str  # its scopes, if it has any
    workspace: str
    masked: Sequence[str] | None  # its entry's title and text, if they must not be shown as they are stored
    length: int  # how many of `words` are its own, and not cues or topics
    words: str  # each with a space on either side


class Summary(BaseModel):
    """The sizes are those of a session that has no scope."""

    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True, frozen=True)

    format: Literal[1]
    built_at: str
    checksum: int  # CRC-32 of the lines that follow
    entries: int  # that may be told
    withheld: int  # visible, but never told
    brief_entries: int
    brief_chars: int
    left_out: int  # belong in the brief, but do not fit


class Rules(BaseModel):
    """How the items are told."""

    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True, frozen=True)

    store: str  # the folder of the store, as DSH's machine knows it
    brief_chars: int
    recall_entries: int
    recall_chars: int
    texts: dict[str, str]
    scoring: dict[str, float]
    vocabulary: dict[str, Any]


@dataclass(frozen=True)
class Contents:
    rules: Rules
    items: Sequence[Item]

    def encoded(self) -> bytes:
        return b"\n".join([to_json(self.rules, by_alias=True), *map(to_json, self.items), b""])


@dataclass(frozen=True)
class Index(Contents):
    summary: Summary


def index_path(volume: Volume) -> Path:
    return volume.root / "brief.jsonl"


def write_index(volume: Volume, summary: Summary, body: bytes) -> None:
    replace_bytes(index_path(volume), summary.model_dump_json(by_alias=True).encode() + b"\n" + body)


def remove_index(volume: Volume) -> None:
    for path in index_path(volume), draft_of(index_path(volume)):
        path.unlink(missing_ok=True)


def read_summary(volume: Volume) -> Summary | None:
    """None if the file is missing, damaged or of another format."""
    with suppress(OSError, ValueError), index_path(volume).open("rb") as file:
        summary, checksum = Summary.model_validate_json(file.readline()), 0
        while chunk := file.read(1 << 16):
            checksum = zlib.crc32(chunk, checksum)
        return summary if checksum == summary.checksum else None
    return None


def read_index(volume: Volume) -> Index | None:
    """None if the file is missing, damaged or of another format."""
    with suppress(OSError, ValueError):
        head, _, body = index_path(volume).read_bytes().partition(b"\n")
        summary = Summary.model_validate_json(head)
        if zlib.crc32(body) == summary.checksum:
            rules, _, lines = body.partition(b"\n")
            rows = json.loads(b"[" + lines.rstrip().replace(b"\n", b",") + b"]")
            return Index(Rules.model_validate_json(rules), list(map(Item._make, rows)), summary)
    return None
