"""Every file of the diary, or of another folder of the person's files, for a backup."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from jobs.diary.scanning import STUB_SUFFIX, SYSTEM_FOLDERS, Links, is_unreachable


@dataclass
class DiaryContents:
    """Paths from the diary folder."""

    files: list[str] = field(default_factory=list)
    offloaded: list[str] = field(default_factory=list)  # in iCloud, and not on this disk
    unreachable: list[str] = field(default_factory=list)  # links that lead nowhere, and what we may not read
    linked_folders: list[str] = field(default_factory=list)


def diary_contents(folder: Path, without: Iterable[Path] = ()) -> DiaryContents:
    """The files at any depth, but for hidden ones, and what cannot be read here."""
    # By identity, since a container can see one folder under two mounts.
    unwanted = {_identity(path.stat()) for path in without if path.exists()}
    links, found = Links(folder), DiaryContents()
    waiting = [(str(folder), "")]
    for path, prefix in waiting:
        if prefix and not os.access(path, os.R_OK | os.X_OK):
            found.unreachable.append(prefix.removesuffix("/"))
            continue
        with os.scandir(path) as listing:
            items = sorted(listing, key=lambda item: item.name)
        for item in items:
            if item.name.startswith("."):
                if item.name.endswith(STUB_SUFFIX):
                    found.offloaded.append(prefix + item.name[1 : -len(STUB_SUFFIX)])
            elif is_unreachable(item):
                found.unreachable.append(prefix + item.name)
            elif item.name in SYSTEM_FOLDERS or _is_gone_or_among(item, unwanted):
                continue
            elif item.is_file():
                found.files.append(prefix + item.name)
            elif item.is_dir() and links.admit(item):
                waiting.append((item.path, f"{prefix}{item.name}/"))
                if item.is_symlink():
                    found.linked_folders.append(prefix + item.name)
    return found


def stub_of(path: Path) -> Path:
    """What iCloud leaves in place of a file that it has taken off the disk."""
    return path.with_name(f".{path.name}{STUB_SUFFIX}")


def _is_gone_or_among(item: os.DirEntry[str], identities: set[tuple[int, int]]) -> bool:
    try:
        return _identity(item.stat()) in identities
    except FileNotFoundError:
        return True  # removed since the listing


def _identity(found: os.stat_result) -> tuple[int, int]:
    return found.st_dev, found.st_ino
