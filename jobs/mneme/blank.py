"""A new store with mneme's core tables, for the demo. A user's store is never created here."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from jobs.core.memory import Memory
from jobs.mneme.location import STORE_FILE
from jobs.mneme.rows import REQUIRED_COLUMNS, compact_json

_SCHEMA = """
PRAGMA journal_mode=WAL;
CREATE TABLE memories (
    id TEXT PRIMARY KEY, type TEXT, title TEXT, content TEXT, tags TEXT DEFAULT '[]', importance INTEGER DEFAULT 3,
    forgotten INTEGER DEFAULT 0, archived INTEGER DEFAULT 0, source TEXT, content_history TEXT,
    created_at TEXT, updated_at TEXT);
CREATE TABLE user_settings (key TEXT PRIMARY KEY, value TEXT);
"""


def create_store(folder: Path, memories: Iterable[Memory]) -> None:
    folder.mkdir(parents=True)
    rows = (
        [compact_json(memory.tags) if name == "tags" else getattr(memory, name) for name in REQUIRED_COLUMNS]
        for memory in memories
    )
    with closing(sqlite3.connect(folder / STORE_FILE)) as connection, connection:
        connection.executescript(_SCHEMA)
        marks = ", ".join("?" * len(REQUIRED_COLUMNS))
        connection.executemany(f"INSERT INTO memories ({', '.join(REQUIRED_COLUMNS)}) VALUES ({marks})", rows)
