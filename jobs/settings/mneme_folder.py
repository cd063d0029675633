"""Where dsh-mneme keeps its store when its row names no folder. plugin/mneme-folder.js follows the same rules."""

import os
from contextlib import suppress
from pathlib import Path

from jobs.core.install import expanded, variable

ALWAYS_SEARCHED = ("~/.mneme/memory", "~/.dsh/memory")  # whatever the variables
_STORE_FILE = "memory.db"
# mneme takes a new store that is this much smaller than the old one for an accident, and stays with the old.
_ACCIDENT_RATIO = 0.1


def dsh_home() -> Path:
    return expanded(variable("DSH_HOME") or "~/.dsh")


def find_memory_dir() -> Path:
    if named := _named():
        return named
    new, *older = _usual_folders()
    old = next(filter(has_store, older), None)
    if has_store(new):
        return old if old and _size(new) < _size(old) * _ACCIDENT_RATIO else new
    # With no store anywhere, a backup is best restored to ~/.dsh/memory, where every release of mneme looks.
    return old or (new if _named_home() or os.access(new, os.F_OK) else older[-1])


def other_stores(folder: Path) -> list[Path]:
    """The usual folders that hold a store too. A link to a folder is not another one."""
    found = {path.resolve(): path for path in filter(None, [_named(), *_usual_folders()]) if has_store(path)}
    return [path for real, path in found.items() if real != folder.resolve()]


def has_store(folder: Path) -> bool:
    return os.access(folder / _STORE_FILE, os.F_OK)


def _named() -> Path | None:
    named = variable("MNEME_MEMORY_DIR") or variable("DSH_MNEME_MEMORY_DIR")
    return expanded(named) if named else None


def _named_home() -> str:
    return variable("MNEME_HOME") or variable("DSH_MNEME_HOME")


def _usual_folders() -> list[Path]:
    return [
        expanded(_named_home() or "~/.mneme") / "memory",
        dsh_home() / "memory",
        expanded("~/.dsh/memory"),
    ]


def _size(folder: Path) -> int:
    size = 0
    for suffix in "", "-wal", "-shm":
        with suppress(OSError):
            size += (folder / (_STORE_FILE + suffix)).stat().st_size
    return size
