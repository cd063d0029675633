"""The volume's files that may hold an entry's text: snapshots, kept rows, ledgers set aside, logs and messages."""

import glob
import mmap
import os
import shutil
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from jobs.core.encoding import edited_as_text, to_bytes
from jobs.core.errors import KeeperError
from jobs.core.files import draft_of, rename, replace_bytes
from jobs.core.volume import Volume
from jobs.erase.redacting import Redaction, as_json
from jobs.erase.traces import parsed
from jobs.ledger.erasing import open_as_found
from jobs.ledger.kept_rows import PRESENT_FILE, REMOVED_FILE
from jobs.mneme import erasing
from jobs.mneme.mirror.cut import mirror_files
from jobs.mneme.snapshot import DAMAGE
from jobs.mneme.store import open_database

# SQLite's own files beside the store. Reading one that this process has open would drop its locks.
_SQLITE_SUFFIXES = ("", "-wal", "-shm", "-journal")
_PACKED = (".gz", ".tgz", ".zip", ".bz2", ".xz", ".zst", ".7z")


def snapshots(volume: Volume) -> list[Path]:
    """Newest first."""
    return sorted(
        volume.snapshots.glob("[!.]*.db"), key=lambda path: path.name.partition("-")[2], reverse=True
    )


def own_databases(volume: Volume) -> list[Path]:
    """The files of kept rows, and what has been set aside of those and of the ledger."""
    patterns = REMOVED_FILE, PRESENT_FILE, "ledger.?*.db", "removed.?*.db", "present.?*.db"
    return [path for pattern in patterns for path in sorted(volume.root.glob(pattern))]


def logs(volume: Volume) -> list[Path]:
    return sorted(volume.log.parent.glob(f"{volume.log.name}*"))


def holds_bytes(path: Path, needles: Iterable[bytes]) -> bool:
    with (
        suppress(FileNotFoundError, ValueError),  # an empty file cannot be mapped
        path.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        return any(data.find(needle) >= 0 for needle in needles)
    return False


def clean_databases(volume: Volume, redaction: Redaction) -> list[Path]:
    """Returns the files that are too damaged to be cleaned row by row."""
    # With the jobs' locks held, a draft can only be what a crash left.
    for draft in (*volume.snapshots.glob(".*"), *volume.root.glob(".*.db.keeper-draft")):
        draft.unlink()
    if (unpacked := draft_of(volume.root / "backup")).is_dir():
        shutil.rmtree(unpacked)

    def clean_snapshot(path: Path) -> None:
        with open_database(path, "rw") as copy:
            erasing.erase_from_copy(copy, redaction)
            erasing.compact_copy(copy)

    def clean_own(path: Path) -> None:
        with open_as_found(path, "rw") as tables:
            tables.erase(redaction)

    damaged = [path for path in snapshots(volume) if not _rewrite(path, clean_snapshot)]
    damaged += [path for path in own_databases(volume) if not _rewrite(path, clean_own)]
    for path in damaged:
        _overwrite(path, redaction.traces.as_bytes(set(), titles=True))
    return damaged


def compact_snapshots(volume: Volume, since_ns: int) -> None:
    """One taken while an erasure waited has a copy of the store's free pages."""

    def compact(path: Path) -> None:
        with open_database(path, "rw") as copy:
            erasing.compact_copy(copy)

    for path in snapshots(volume):
        if path.stat().st_mtime_ns >= since_ns:
            _rewrite(path, compact)


def clean_logs(volume: Volume, redaction: Redaction) -> None:
    """Only with `logTitles` does the log hold text."""
    with volume.lock_file("log"):
        for path in logs(volume):
            if (cleaned := cleaned_log(path, redaction)) is not None:
                replace_bytes(path, cleaned)


def cleaned_log(path: Path, redaction: Redaction) -> bytes | None:
    """None if it needs no change."""

    def cleaned(line: str) -> str:
        record = parsed(line) if '"title"' in line else None
        if not isinstance(record, dict):
            return line
        changes = redaction.changes({"title": record.get("title")}, record.get("memory"))
        return as_json(record | changes) if changes else line

    data = path.read_bytes()
    result = edited_as_text(data, lambda text: "\n".join(map(cleaned, text.split("\n"))))
    return None if result == data else result


def messages_holding(volume: Volume, redaction: Redaction) -> list[Path]:
    """Replies to slash commands, and questions for DSH's model with their answers. All are short-lived."""
    needles = redaction.traces.as_bytes(set(), titles=True)
    files = (path for folder in (volume.replies, volume.model_exchange) for path in folder.rglob("*"))
    return [path for path in files if path.is_file() and holds_bytes(path, needles)]


def others_in_volume(volume: Volume, redaction: Redaction) -> list[Path]:
    """A last search, for files that we do not know or that are not ours to change."""
    # The plugin renews its own folder.
    ours = volume.ledger, volume.locks, volume.store_exchange
    needles = redaction.traces.as_bytes(redaction.held_by_any)
    files = (path for path in sorted(volume.root.rglob("*")) if path.is_file())
    return [path for path in files if not any(map(path.is_relative_to, ours)) and _may_hold(path, needles)]


def others_beside_store(store: Path, volume: Volume, redaction: Redaction) -> list[Path]:
    """Such as a memory.db.bak, an editor's backup, or a copy of the folder. They are named, and never changed."""
    folder = store.parent
    needles = [to_bytes(redaction.memory), *redaction.traces.as_bytes(redaction.held_by_any)]
    ours = [store.with_name(store.name + suffix) for suffix in _SQLITE_SUFFIXES] + mirror_files(folder)
    identities = {path.stat().st_ino for path in ours if path.exists()}
    copies = [
        path for path in folder.parent.glob(f"{glob.escape(folder.name)}?*") if (path / store.name).is_file()
    ]
    files = (path for top in (folder, *copies) for path in sorted(top.rglob("*")) if path.is_file())
    return [
        path
        for path in files
        if path.stat().st_ino not in identities
        and not path.is_relative_to(volume.root)
        and ((path.name.startswith(store.stem) and path.suffix in _PACKED) or _may_hold(path, needles))
    ]


def _may_hold(path: Path, needles: Iterable[bytes]) -> bool:
    try:
        return holds_bytes(path, needles)
    except PermissionError:
        return True


def _rewrite(path: Path, change: Callable[[Path], None]) -> bool:
    """False if the file is damaged."""
    try:
        with _on_a_copy(path) as draft:
            change(draft)
    except KeeperError as error:
        if error.code not in DAMAGE:
            raise
        return False
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            raise KeeperError("file_error", path=path, cause=error.sqlite_errorname) from None
        return False
    return True


@contextmanager
def _on_a_copy(path: Path) -> Iterator[Path]:
    """So that neither a crash nor a reader meets the file half changed."""
    draft, was = draft_of(path), path.stat()
    try:
        shutil.copy(path, draft)
        yield draft
        os.utime(draft, ns=(was.st_atime_ns, was.st_mtime_ns))
        rename(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def _overwrite(path: Path, needles: Iterable[bytes]) -> None:
    """Byte for byte, so that whatever else could be rescued from the file still can."""
    data = path.read_bytes()
    for needle in needles:
        data = data.replace(needle, b"x" * len(needle))
    replace_bytes(path, data)
