"""Between bytes and text, where a file may hold invalid UTF-8 and JSON may hold half a surrogate pair."""

from collections.abc import Callable


def to_text(data: bytes) -> str:
    return data.decode(errors="replace")


def to_bytes(text: str) -> bytes:
    """Half a pair becomes its escape, which JSON reads back as it was."""
    return text.encode(errors="backslashreplace")


def printable(text: str) -> str:
    """Of the same length, with a `?` for half a pair, which SQLite, pages and terminals refuse."""
    return text.encode(errors="replace").decode()


def edited_as_text(data: bytes, edit: Callable[[str], str]) -> bytes:
    """Bytes that are not text come through unchanged."""
    return edit(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")
