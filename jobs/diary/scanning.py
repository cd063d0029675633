"""Listing the diary's Markdown files, subfolders included."""

import hashlib
import os
from collections import deque
from pathlib import Path

from jobs.core.encoding import to_text

MAX_DEPTH = 3
STUB_SUFFIX = ".icloud"
UNREACHABLE_SUFFIX = " → ?"
_HIDDEN = ".~#"
_DATALESS = 0x40000000  # macOS's SF_DATALESS
_RECALLED = 0x00400000  # Windows' FILE_ATTRIBUTE_RECALL_ON_DATA_ACCESS
SYSTEM_FOLDERS = frozenset({"lost+found", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "__MACOSX"})

Scan = dict[str, tuple[int, int]]  # path from the diary folder, with slashes: modification time in ns, size


class Links:
    """The folders that one walk has reached through links."""

    def __init__(self, folder: Path) -> None:
        self._reached = [folder.resolve()]

    def admit(self, subfolder: os.DirEntry[str]) -> bool:
        """A link into or above what is read anyway is a loop, or a second name for the same files."""
        if subfolder.is_symlink():
            target = Path(subfolder.path).resolve()
            if any(target.is_relative_to(known) or known.is_relative_to(target) for known in self._reached):
                return False
            self._reached.append(target)
        return True


def scan_folder(folder: Path) -> Scan:
    """The Markdown files and their iCloud stubs, without hidden and swap files.

    A subfolder that is too deep or cannot be read is listed itself, with a closing slash, and a link whose
    target cannot be reached with `UNREACHABLE_SUFFIX`.
    """
    found: Scan = {}
    links = Links(folder)
    waiting = deque(_list(str(folder), "", found))
    while waiting:
        prefix, item = waiting.popleft()
        if not links.admit(item):
            continue
        if prefix.count("/") > MAX_DEPTH or printable_name(prefix) != prefix:
            found[prefix] = 0, 0
            continue
        try:
            waiting += _list(item.path, prefix, found)
        except FileNotFoundError:
            continue  # removed between the listing and the look
        except PermissionError:
            found[prefix] = 0, 0
    return found


def text_digest(path: Path) -> str | None:
    """None for a file that cannot be read, or that reading would fetch from a cloud."""
    try:
        found = path.stat()
        if getattr(found, "st_flags", 0) & _DATALESS or getattr(found, "st_file_attributes", 0) & _RECALLED:
            return None
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    except OSError:
        return None


def is_unreachable(item: os.DirEntry[str]) -> bool:
    """A link to what is gone, forbidden, or not mounted in this container."""
    return item.is_symlink() and not os.path.exists(item.path)  # noqa: PTH110 - Path's raises if forbidden


def printable_name(name: str) -> str:
    """A name that is not valid text could not be printed or logged."""
    return to_text(os.fsencode(name))


def _list(path: str, prefix: str, found: Scan) -> list[tuple[str, os.DirEntry[str]]]:
    """Add one folder's files to `found`, and return its subfolders."""
    subfolders = []
    with os.scandir(path) as listing:
        for item in listing:
            name = item.name
            try:
                if name[0] in _HIDDEN:
                    if name[0] == "." and name[1:2] not in _HIDDEN and name.endswith(".md" + STUB_SUFFIX):
                        found[prefix + name] = 0, 0
                elif is_unreachable(item):
                    found[prefix + name + UNREACHABLE_SUFFIX] = 0, 0
                elif name[-3:].lower() == ".md" and item.is_file():
                    stat = item.stat()
                    found[prefix + name] = stat.st_mtime_ns, stat.st_size
                elif name not in SYSTEM_FOLDERS and item.is_dir():
                    subfolders.append((f"{prefix}{name}/", item))
            except OSError:
                if not item.is_symlink() and os.path.lexists(item.path):
                    raise  # neither a link that leads nowhere, nor a file removed since the listing
    return sorted(subfolders, key=lambda subfolder: subfolder[0])
