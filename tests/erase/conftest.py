import json
import sqlite3
from contextlib import closing

import pytest

from jobs.erase.job import finish_erasures

AUDIT_TABLES = """
CREATE TABLE dream_runs (id TEXT PRIMARY KEY, status TEXT, input TEXT, decisions TEXT);
CREATE TABLE recall_runs (id TEXT PRIMARY KEY, query TEXT, candidates TEXT);
CREATE TABLE failure_memories (id TEXT PRIMARY KEY, expected TEXT, actual TEXT, before TEXT, memory_id TEXT);
CREATE TABLE pinned_memories (memory_id TEXT PRIMARY KEY, note TEXT);
CREATE TABLE added_later (note TEXT, raw BLOB);
"""


@pytest.fixture(autouse=True)
def audit_tables(world):
    with closing(sqlite3.connect(world.store.path)) as db:
        db.executescript(AUDIT_TABLES)


@pytest.fixture
def holding(world):
    """The names of the files whose bytes hold any of the texts, plain or escaped."""

    def search(*texts):
        forms = {form.encode() for text in texts for form in (text, json.dumps(text)[1:-1])}
        files = (path for path in world.root.rglob("*") if path.is_file())
        return sorted(path.name for path in files if any(form in path.read_bytes() for form in forms))

    return search


@pytest.fixture
def left(world, holding):
    """As `holding`, once DSH has exited: through the plugin, only then are free pages cleared."""

    def search(*texts):
        for plugin in world.plugins:
            if plugin.process.returncode is None:
                plugin.stop()
                finish_erasures(world.keeper())
        return holding(*texts)

    return search
