"""Erasures that have begun and not finished: a private file for each, so that one outlives a crash."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from jobs.core.errors import KeeperError
from jobs.core.files import PRIVATE_FOLDER, replace_json
from jobs.core.health import Problem
from jobs.core.memory import digest
from jobs.engine.keeper import Keeper
from jobs.erase.traces import Version

_FORMAT = 1


@dataclass(frozen=True)
class Pending:
    memory: str
    # The text to look for. None once it is gone from every record, and only free pages are left to clear.
    versions: Sequence[Version] | None


def folder(keeper: Keeper) -> Path:
    return keeper.volume.root / "erasing"


def save(keeper: Keeper, pending: Pending) -> None:
    folder(keeper).mkdir(PRIVATE_FOLDER, exist_ok=True)
    replace_json(
        _path(keeper, pending.memory),
        {"format": _FORMAT, "memory": pending.memory, "versions": pending.versions},
    )


def noted_versions(keeper: Keeper, memory: str) -> Sequence[Version]:
    pending = load_all(keeper).get(memory)
    return (pending.versions if pending else None) or ()


def written_ns(keeper: Keeper, memory: str) -> int:
    return _path(keeper, memory).stat().st_mtime_ns


def remove(keeper: Keeper, memory: str) -> None:
    _path(keeper, memory).unlink(missing_ok=True)


def load_all(keeper: Keeper) -> dict[str, Pending]:
    return {
        pending.memory: pending for pending in map(_load, sorted(folder(keeper).glob("*.json"))) if pending
    }


def erasure_warnings(keeper: Keeper) -> Iterator[Problem]:
    try:
        waiting = load_all(keeper).values()
    except KeeperError:
        yield {"code": "erase_interrupted"}
        return
    if any(pending.versions is not None for pending in waiting):
        yield {"code": "erase_interrupted"}
    elif waiting:
        yield {"code": "erase_waiting"}


def _path(keeper: Keeper, memory: str) -> Path:
    return folder(keeper) / f"{digest(memory)}.json"


def _load(path: Path) -> Pending | None:
    try:
        saved = json.loads(path.read_bytes())
        versions = saved["versions"]
        return Pending(saved["memory"], None if versions is None else [Version(*pair) for pair in versions])
    except FileNotFoundError:  # finished just now
        return None
    except (ValueError, LookupError, TypeError):
        raise KeeperError("erase_note_damaged", path=path) from None
