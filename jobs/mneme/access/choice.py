"""Which way is safe. SQLite's WAL needs everyone who opens the store to share one kernel and one file."""

import os
import platform
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from jobs.core.host import is_windows_path, mount_of, on_host
from jobs.core.install import in_image, variable
from jobs.mneme import location
from jobs.mneme.access.report import Report
from jobs.settings.schema import Settings

BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
_LOCAL_MOUNTS = frozenset(
    {"ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs", "jfs", "reiserfs", "tmpfs", "overlay"}
    | {"ecryptfs", "vfat", "exfat", "ntfs", "ntfs3", "fuseblk", "fuse.fuse-overlayfs", "fuse.gocryptfs"}
)


@dataclass(frozen=True)
class Way:
    name: Literal["direct", "plugin"]
    reason: str


def choose(settings: Settings, report: Report | None) -> Way:
    if settings.store_access != "auto":
        return Way(settings.store_access, "store_access_set")
    if settings.allow_unsafe_mount:
        return Way("direct", "unsafe_mount_allowed")
    path = settings.memory_dir / location.STORE_FILE
    kind = location.mount_type(path)
    if kind in location.UNSAFE_MOUNTS:
        return Way("plugin", "shared_mount")
    if report and (way := _by_report(path, report)):
        return way
    if kind is not None and kind not in _LOCAL_MOUNTS:
        return Way("plugin", "unknown_mount")
    if in_image() and _is_from_another_system(path.parent):
        return Way("plugin", "other_system")
    return Way("direct", "local_disk")


def serves(report: Report, folder: Path) -> bool:
    """Whether the plugin's memoryDir is `folder`, where we read and write the mirror."""
    names = {_plain(str(name)) for name in (on_host(folder), folder.resolve())}
    if names & set(map(_plain, report.store.paths)):
        return True
    path, theirs = folder / location.STORE_FILE, report.store.file
    if not path.is_file():
        return in_image() and on_host(folder) == folder  # a bare `docker run` leaves nothing to compare
    if theirs is None:
        return False
    ours = path.stat()
    if (report.host.platform, report.host.boot_id) == (sys.platform, _boot_id()):
        return ours.st_ino == theirs.inode
    return (ours.st_size, ours.st_mtime_ns // 1_000_000) == (theirs.bytes, theirs.modified_ms)


def _by_report(path: Path, report: Report) -> Way | None:
    if report.host.platform != sys.platform:
        return Way("plugin", "other_system")
    theirs = report.store.folder
    if theirs is None or report.store.file is None or not serves(report, path.parent):
        return None
    can_open = path.is_file() and os.access(path, os.R_OK | os.W_OK)
    if not can_open:
        return Way("plugin", "no_access") if path.exists() or report.looks_recent else None
    ours = path.parent.stat()
    same_boot = report.host.boot_id == _boot_id()
    if same_boot and (ours.st_dev, ours.st_ino) == (theirs.device, theirs.inode):
        return Way("direct", "same_kernel")
    # An old report may be from before a reboot, which changes the boot id but not the folder's inode.
    if not same_boot and report.looks_recent:
        return Way("plugin", "other_system")
    return Way("plugin", "other_files") if in_image() and ours.st_ino != theirs.inode else None


def _is_from_another_system(folder: Path) -> bool:
    """Docker Desktop's synchronised shares are copies on the virtual machine's own disk."""
    named = variable("HOST_MEMORY_DIR") and str(on_host(folder))
    if is_windows_path(named) or named.startswith(("/Users/", "/Volumes/")):
        return True
    mount = mount_of(folder)
    return "linuxkit" in platform.release() and not (mount and "/volumes/" in mount.root)


def _boot_id() -> str | None:
    with suppress(OSError):
        return BOOT_ID.read_text("ascii").strip()
    return None


def _plain(path: str) -> str:
    path = path.replace("\\", "/").rstrip("/")
    return path.lower() if is_windows_path(path) or path.startswith("/Users/") else path
