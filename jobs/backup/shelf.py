"""The backups in a folder."""

import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from jobs.backup.archive import read_manifest, verify
from jobs.core.errors import KeeperError, UsageError, as_keeper_error
from jobs.core.host import mount_of
from jobs.core.install import in_image
from jobs.settings.schema import Settings

# A copy that a person has renamed is theirs to remove.
ARCHIVE_NAME = re.compile(r"dsh-keeper-[0-9]{8}-[0-9]{6}-[0-9a-f]{6}\.tar\.gz")


@dataclass(frozen=True)
class Backup:
    path: Path
    size: int
    problem: str | None = None  # why the manifest cannot be read; what follows is then unknown
    created: datetime | None = None
    origin: str | None = None
    fingerprint: str | None = None
    memories: int | None = None
    diary_files: int | None = None


def archive_name(run_id: str) -> str:
    return f"dsh-keeper-{run_id}.tar.gz"


def backup_folder(settings: Settings, chosen: Path | None = None) -> Path:
    """Never created, since a missing one is most likely on an unplugged disk."""
    folder = chosen.expanduser().absolute() if chosen else settings.backup_dir
    if folder is None:
        raise UsageError("backup_off")
    if in_image() and _goes_with_container(folder):
        raise KeeperError("backup_dir_unmounted", path=folder)
    if not folder.is_dir():
        raise KeeperError("backup_dir_missing", path=folder)
    return folder


def list_backups(settings: Settings, folder: Path | None = None) -> list[Backup]:
    """In the order of their names, newest first. Only their manifests are read."""
    paths = [path for path in backup_folder(settings, folder).iterdir() if ARCHIVE_NAME.fullmatch(path.name)]
    return [
        described(path) for path in sorted(paths, reverse=True) if path.is_file() and not path.is_symlink()
    ]


def is_sound(archive: Path) -> bool:
    try:
        verify(archive)
    except (KeeperError, OSError):
        return False
    return True


def _goes_with_container(folder: Path) -> bool:
    mount = mount_of(folder)
    # A folder mounted from a tmpfs of the host has a root of its own.
    return mount is not None and (mount.point == Path("/") or (mount.kind, mount.root) == ("tmpfs", "/"))


def described(path: Path) -> Backup:
    size = path.stat().st_size
    try:
        found = read_manifest(path)
    except (KeeperError, OSError) as error:
        return Backup(path, size, as_keeper_error(error).code)
    return Backup(
        path, size, None, found.created, found.origin, found.fingerprint, found.memories, found.diary_files
    )
