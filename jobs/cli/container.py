"""Started as root, every command at once acts for the owner of the user's folders."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from jobs.core.errors import UsageError
from jobs.core.files import PRIVATE_FOLDER
from jobs.core.install import in_image, variable
from jobs.core.volume import Volume
from jobs.settings.sources import data_dir, memory_dir, raw_value

NOBODY = 65534
_CAPABILITY_VERSION = 0x20080522


def become_folder_owner() -> None:
    if sys.platform == "win32" or os.geteuid() != 0:
        return
    if in_image():
        owners = _owners([variable("KEEPER_MEMORY_DIR"), variable("KEEPER_DIARY_DIR")])
        # Root comes last: an engine may have made a mistyped folder, as root. The demo has no folders.
        uid, gid = min(owners, key=lambda owner: owner[0] == 0, default=(NOBODY, NOBODY))
        _hand_over(Volume(Path(variable("KEEPER_DATA_DIR"))), uid, gid)
        os.setgroups([])
        os.setgid(gid)
        os.setuid(uid)
        return
    with suppress(UsageError, RuntimeError):  # the command reports bad settings
        uid, gid = next(iter(_owners([str(memory_dir()), raw_value("diaryDir")])), (0, 0))
        if uid:
            _hand_over(Volume(data_dir()), uid, gid)
            _create_files_as(uid, gid)


def _owners(folders: list[str]) -> list[tuple[int, int]]:
    owners = []
    for name in filter(None, folders):
        with suppress(OSError):
            found = Path(name.strip()).expanduser().stat()
            owners.append((found.st_uid, found.st_gid))
    return owners


def _hand_over(volume: Volume, uid: int, gid: int) -> None:
    # If this fails, the job says that it cannot write there.
    with suppress(OSError):
        # Only a new volume or one of ours, never some other folder of root's.
        is_ours = volume.locks.is_dir() and volume.requests.is_dir()
        if uid and volume.root.stat().st_uid == 0 and (is_ours or not any(volume.root.iterdir())):
            volume.root.chmod(PRIVATE_FOLDER)
            for path in [*sorted(volume.root.rglob("*"), reverse=True), volume.root]:
                os.chown(path, uid, gid, follow_symlinks=False)


def _create_files_as(uid: int, gid: int) -> None:
    """Root's own files would lock DSH and its user out."""
    sys.dont_write_bytecode = True  # root must never run code from files that it has given away
    if sys.platform != "linux":
        os.setegid(gid)
        os.seteuid(uid)
        return
    import ctypes

    # Python and this program may lie where only root can read, so root's capabilities are taken back.
    libc = ctypes.CDLL(None)
    header, capabilities = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION, 0), (ctypes.c_uint32 * 6)()
    libc.capget(header, capabilities)
    libc.setfsgid(gid)
    libc.setfsuid(uid)
    libc.capset(header, capabilities)
