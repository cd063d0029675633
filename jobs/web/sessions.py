"""Signed-out sessions. A signed cookie stays valid by itself, so the volume lists those that have ended."""

from pathlib import Path

from jobs.core.files import PRIVATE_FILE
from jobs.core.memory import digest
from jobs.core.volume import Volume


def _list_in(volume: Volume) -> Path:
    return volume.root / "signed-out"


def end_session(volume: Volume, form_key: str) -> None:
    path = _list_in(volume)
    path.touch(PRIVATE_FILE)
    with path.open("a", encoding="ascii") as file:
        file.write(digest(form_key) + "\n")


def has_ended(volume: Volume, form_key: str) -> bool:
    path = _list_in(volume)
    return path.exists() and digest(form_key).encode() in path.read_bytes()
