"""Replacing a file so that no reader, and no crash, sees half of it."""

import errno
import json
import os
import stat
import sys
import time
from contextlib import suppress
from pathlib import Path

from jobs.core.encoding import to_bytes

PRIVATE_FILE = 0o600
PRIVATE_FOLDER = 0o700
_RENAME_PAUSES_SECONDS = (0.01, 0.05, 0.1, 0.3, 0.5, 1.0)

Signature = tuple[int, int, int] | None


def signature(path: Path) -> Signature:
    """Changes when the file does; None when there is no file."""
    try:
        found = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return found.st_mtime_ns, found.st_size, found.st_ino


def draft_of(path: Path) -> Path:
    # A fixed name, so crashes cannot pile drafts up. Writers of one path hold a lock.
    return path.with_name(f".{path.name}.keeper-draft")


def write_draft(path: Path, data: bytes, like: os.stat_result | None = None) -> Path:
    """Write the next version of `path` beside it: private, or with the owner and mode of `like`."""
    draft = draft_of(path)
    try:
        draft.touch(PRIVATE_FILE)
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if like:
            draft.chmod(stat.S_IMODE(like.st_mode))
            if sys.platform != "win32":
                with suppress(PermissionError):  # the owner need not be in the file's group
                    os.chown(draft, like.st_uid, like.st_gid)
    except OSError:
        with suppress(OSError):
            draft.unlink()
        raise
    return draft


def rename(draft: Path, path: Path) -> None:
    """Windows refuses while another program has either file open, also from inside a container."""
    for pause in _RENAME_PAUSES_SECONDS:
        try:
            draft.replace(path)
            return
        except OSError as error:
            if error.errno not in (errno.EACCES, errno.EPERM, errno.EBUSY):
                raise
        time.sleep(pause)
    draft.replace(path)


def replace_bytes(path: Path, data: bytes, like: os.stat_result | None = None) -> None:
    rename(write_draft(path, data, like), path)


def replace_text(path: Path, text: str) -> bool:
    """Give `path` this text, and say whether that changed it."""
    data = to_bytes(text)
    with suppress(FileNotFoundError):
        if path.read_bytes() == data:
            return False
    replace_bytes(path, data)
    return True


def replace_json(path: Path, value: object, indent: int | None = 2) -> bool:
    return replace_text(path, json.dumps(value, ensure_ascii=False, indent=indent) + "\n")
