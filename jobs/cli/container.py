"""In the image, every command starts as root and at once becomes the owner of the user's folders."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from jobs.settings.sources import in_image, variable

NOBODY = 65534


def become_folder_owner() -> None:
    if sys.platform == "win32" or not in_image() or os.geteuid() != 0:
        return
    uid = gid = NOBODY  # the demo has no folders to own
    for name in filter(None, map(variable, ("KEEPER_DIARY_DIR", "KEEPER_MEMORY_DIR"))):
        with suppress(OSError):
            found = Path(name).stat()
            uid, gid = found.st_uid, found.st_gid
    volume = Path(variable("KEEPER_DATA_DIR"))
    # Docker makes a missing bind source as root. If this fails, the job says that it cannot write there.
    with suppress(OSError):
        if uid and volume.stat().st_uid == 0 and not any(volume.iterdir()):
            volume.chmod(0o700)
            os.chown(volume, uid, gid)
    os.setgroups([])
    os.setgid(gid)
    os.setuid(uid)
