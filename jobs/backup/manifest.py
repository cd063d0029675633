"""What an archive holds, and under which names."""

import hashlib
import json
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path, PurePath
from typing import Annotated, NamedTuple

from pydantic import AwareDatetime, Field, TypeAdapter

from jobs.core.clock import to_iso
from jobs.core.encoding import to_bytes
from jobs.core.errors import KeeperError
from jobs.mneme.export import FILE_FOLDERS
from jobs.mneme.location import STORE_FILE
from jobs.mneme.mirror.render import MIRROR_NAMES

FORMAT = 2
MAX_MANIFEST_BYTES = 100_000_000

MANIFEST = "manifest.json"
MEMORIES = "memories.jsonl"
MEMORY = "memory/"
STORE = MEMORY + STORE_FILE
MIRROR = tuple(MEMORY + name for name in MIRROR_NAMES)
MEMORY_FOLDERS = {name: f"{MEMORY}{name}/" for name in FILE_FOLDERS}
VERDICT = "state.json"
DIARY = "diary/"
VOLUME = "keeper/"
LEDGER = VOLUME + "ledger.db"
REMOVED = VOLUME + "removed.db"
ERASED = VOLUME + "erased-ids.txt"
LEDGER_LOST = VOLUME + "ledger.lost"
SAVED_SETTINGS = VOLUME + "settings.json"
DIARY_CHANGES = VOLUME + "diary-changes.json"
SNAPSHOTS = VOLUME + "snapshots/"  # only in format 1
_FIXED_NAMES = (
    MEMORIES,
    STORE,
    VERDICT,
    LEDGER,
    REMOVED,
    ERASED,
    LEDGER_LOST,
    SAVED_SETTINGS,
    DIARY_CHANGES,
    *MIRROR,
)


class Item(NamedTuple):
    sha256: str
    size: Annotated[int, Field(ge=0)]
    mtime_ns: int

    @classmethod
    def of(cls, path: Path) -> "Item":
        modified = path.stat().st_mtime_ns
        checksum, size = hashlib.sha256(), 0
        with path.open("rb", buffering=0) as file:
            while chunk := file.read(1 << 16):
                checksum.update(chunk)
                size += len(chunk)
        return cls(checksum.hexdigest(), size, modified)


@dataclass(frozen=True)
class Manifest:
    created: AwareDatetime
    origin: str  # tells this installation's archives from another's in the same folder
    fingerprint: str  # the same for two backups with nothing new between them
    ledger_format: int
    memories: int | None  # None without a store
    has_diary: bool
    files: dict[str, Item]
    linked_folders: tuple[str, ...] = ()  # by their names in the archive
    keys_left_out: tuple[str, ...] = ()  # mneme's settings that had one
    format: int = FORMAT

    @property
    def diary_files(self) -> int:
        return sum(name.startswith(DIARY) for name in self.files)

    def as_bytes(self) -> bytes:
        files = {name: item._asdict() for name, item in self.files.items()}
        values = vars(self) | {"created": to_iso(self.created), "files": files}
        return to_bytes(json.dumps(values, ensure_ascii=False)) + b"\n"

    @classmethod
    def parse(cls, data: bytes, archive: Path) -> "Manifest":
        try:
            values = json.loads(data, object_hook=_item_or_mapping)
            if values["format"] > FORMAT:
                raise KeeperError("backup_newer", path=archive)
            manifest = _MANIFEST.validate_python(values)
        except (ValueError, LookupError, TypeError, RecursionError):
            raise KeeperError("backup_damaged", path=archive) from None
        if not all(map(is_allowed, manifest.files)):
            raise KeeperError("backup_unsafe", path=archive)
        if LEDGER not in manifest.files or not 1 < manifest.created.year < datetime.max.year:  # noqa: DTZ901
            raise KeeperError("backup_damaged", path=archive)
        return manifest


_MANIFEST = TypeAdapter(Manifest)


def _item_or_mapping(values: dict[str, object]) -> object:
    # Tuples take a third of the memory, which matters with tens of thousands of files.
    return tuple(values[key] for key in Item._fields) if "sha256" in values else values


def is_allowed(name: str) -> bool:
    """Whether a member has a place of its own in the folders that a restore fills."""
    if name in _FIXED_NAMES:
        return True
    if not name.startswith((DIARY, SNAPSHOTS, *MEMORY_FOLDERS.values())) or "\0" in name:
        return False
    parts = name.split("/")[1:]
    # The first test catches this system's own separators, drives and empty parts.
    path = PurePath(*parts)
    return list(path.parts) == parts and not path.anchor and not any(part.startswith(".") for part in parts)
