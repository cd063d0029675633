"""Whether a store may be opened from here at all."""

import os
import sys
from pathlib import Path

from jobs.core.errors import KeeperError
from jobs.core.host import mount_of

STORE_FILE = "memory.db"
# WAL needs memory shared within one kernel. Across these, even a query can corrupt the store.
UNSAFE_MOUNTS = frozenset(
    {"fakeowner", "virtiofs", "9p", "drvfs", "wslfs", "osxfs", "vboxsf", "nfs", "nfs4", "cifs", "smb3"}
    | {f"fuse.{name}" for name in ("virtiofs", "grpcfuse", "osxfs", "sshfs", "rclone")}
)


def mount_type(path: Path) -> str | None:
    """The file system under `path`, or None where the system keeps no mount table."""
    mount = mount_of(path)
    return mount.kind if mount else None


def checked_store_path(folder: Path, allow_unsafe_mount: bool) -> Path:
    path = folder / STORE_FILE
    if not folder.is_dir():
        raise KeeperError("memory_dir_missing", path=folder)
    if not path.is_file():
        raise KeeperError("store_missing", path=folder)
    if not allow_unsafe_mount and (kind := mount_type(path)) in UNSAFE_MOUNTS:
        raise KeeperError("unsafe_mount", path=folder, kind=kind)
    # Another user's -wal and -shm files would lock mneme out. SQLite gives root's to the owner.
    if sys.platform != "win32" and os.geteuid() not in (0, owner := path.stat().st_uid):
        raise KeeperError("not_owner", path=path, owner=owner)
    return path
