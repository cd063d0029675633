"""In the image, every command starts as root and at once becomes the owner of the user's folders."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from jobs.files import PRIVATE_FOLDER
from jobs.settings.sources import in_image, variable
from jobs.volume import Volume

NOBODY = 65534


def become_folder_owner() -> None:
    if sys.platform == "win32" or not in_image() or os.geteuid() != 0:
        return
    owners = []
    for name in filter(None, map(variable, ("KEEPER_MEMORY_DIR", "KEEPER_DIARY_DIR"))):
        with suppress(OSError):
            found = Path(name).stat()
            owners.append((found.st_uid, found.st_gid))
    # Root comes last: an engine may have made a mistyped folder, as root. The demo has no folders.
    uid, gid = min(owners, key=lambda owner: owner[0] == 0, default=(NOBODY, NOBODY))
    volume = Volume(Path(variable("KEEPER_DATA_DIR")))
    # If this fails, the job says that it cannot write there.
    with suppress(OSError):
        # Only a new volume or one of ours, never some other folder of root's.
        is_ours = volume.locks.is_dir() and volume.requests.is_dir()
        if uid and volume.root.stat().st_uid == 0 and (is_ours or not any(volume.root.iterdir())):
            volume.root.chmod(PRIVATE_FOLDER)
            for path in [*sorted(volume.root.rglob("*"), reverse=True), volume.root]:
                os.chown(path, uid, gid, follow_symlinks=False)
    os.setgroups([])
    os.setgid(gid)
    os.setuid(uid)
