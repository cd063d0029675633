"""Reading mneme's database. Features are told by column: it carries no version number."""

import json
import re
import sqlite3
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from sqlite_utils import Database

from jobs.core.errors import KeeperError
from jobs.core.files import PRIVATE_FILE, signature
from jobs.core.memory import COPY_SOURCE_PREFIX, HIDDEN_TAG, Memory
from jobs.mneme.connection import connect, fault, naming_faults
from jobs.mneme.location import checked_store_path
from jobs.mneme.rows import REQUIRED_COLUMNS, SCOPE_COLUMNS, MalformedRow, Row, to_memory
from jobs.mneme.writing.executor import execute
from jobs.mneme.writing.operations import Batch, Receipt

PERSONA_KEY = "current_persona"
AMONG = "IN (SELECT value FROM json_each(?))"


@dataclass
class Reading:
    memories: list[Memory] = field(default_factory=list)
    malformed: dict[str, str] = field(default_factory=dict)  # id: reason


@contextmanager
def open_store(folder: Path, allow_unsafe_mount: bool = False) -> Iterator["Store"]:
    with open_database(checked_store_path(folder, allow_unsafe_mount), "rw") as store:
        yield store


@contextmanager
def open_database(path: Path, mode: str) -> Iterator["Store"]:
    db = connect(path, f"mode={mode}")
    with closing(db.conn):
        yield Store(path, db)


class Store:
    """A store that we open ourselves. `access` has a subclass for one that only the DSH plugin opens."""

    copied_at: datetime | None = None  # set when reads come from a copy
    stale = False  # DSH is closed, so that copy cannot be brought up to date

    def __init__(self, path: Path, db: Database, identity: int | None = None) -> None:
        self.path = path
        self.db = db
        self.identity = path.stat().st_ino if identity is None else identity
        self.query("PRAGMA wal_autocheckpoint=0")  # older SQLite can corrupt when two writers checkpoint
        self._tables: dict[str, list[str]] = {}
        self.columns = self.columns_of("memories")
        if missing := [name for name in REQUIRED_COLUMNS if name not in self.columns]:
            lacks = ", ".join(f"memories.{name}" for name in missing) if self.columns else "memories"
            raise KeeperError("not_a_store", path=path, missing=lacks)
        # mneme stopped honouring this column before it gained scopes, but left it in the file.
        disposes = "session_disposed_at" in self.columns and "agent_scope" not in self.columns
        disposed = "session_disposed_at IS NOT NULL" if disposes else "0"
        stub = "_full_content IS NOT NULL" if "_full_content" in self.columns else "0"
        optional = [name for name in (*SCOPE_COLUMNS, "archived_at", "superseded_by") if name in self.columns]
        self._selection = ", ".join(
            [*REQUIRED_COLUMNS, *optional, f"{stub} AS stub", f"{disposed} AS disposed"]
        )
        self._visible = f"archived = 0 AND forgotten = 0 AND NOT ({disposed})"
        self.state_sql = f"""CASE WHEN {self._visible} THEN 'visible' WHEN instr(tags, '{HIDDEN_TAG}') THEN 'hidden'
                             WHEN archived AND NOT forgotten THEN 'archived' ELSE 'forgotten' END"""

    def commit(self, batch: Batch) -> Receipt:
        """For `writes.py`. The receipt may cover only the first units, if all would be too much at once."""
        # A write through a handle on a replaced file would put its pages into the new file's WAL.
        if (found := signature(self.path)) is None or found[2] != self.identity:
            raise KeeperError("store_replaced", path=self.path)
        with naming_faults(self.path):
            return execute(self.db.conn, batch)

    def close(self) -> None:
        self.db.conn.close()

    def refresh(self) -> None:
        """Let later reads see all that mneme has written by now. Without a copy, they always do."""

    def include_logs(self) -> None:
        """Let later reads see the rows of mneme's logs, such as `recall_runs`. Without a copy, they always do."""

    def back_up(self, target: Path) -> None:
        """Write a consistent, verified copy that needs no WAL. On failure, the caller removes `target`."""
        self.refresh()
        target.touch(PRIVATE_FILE)
        # Only the backup API is safe: opening and closing the file directly drops this process's locks.
        with naming_faults(target), closing(sqlite3.connect(target)) as copy:
            self.db.conn.backup(copy)
            copy.execute("PRAGMA journal_mode=DELETE")
            if copy.execute("SELECT integrity_check = 'ok' FROM pragma_integrity_check").fetchone() != (1,):
                raise fault(self.path, sqlite3.SQLITE_CORRUPT)

    def query(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        with naming_faults(self.path):
            return self.db.conn.execute(sql, parameters).fetchall()

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> Iterator[Row]:
        with naming_faults(self.path):
            yield from self.db.query(sql, parameters)

    def columns_of(self, table: str) -> list[str]:
        if table not in self._tables:
            self._tables[table] = [
                name for (name,) in self.query("SELECT name FROM pragma_table_info(?)", [table])
            ]
        return self._tables[table]

    def primary_key_of(self, table: str) -> list[str]:
        return [name for (name,) in self.query("SELECT name FROM pragma_table_info(?) WHERE pk", [table])]

    def visible(self) -> Reading:
        return self._read(self._visible)

    def archived(self) -> Reading:
        return self._read("archived = 1")

    def with_persona_tags(self) -> Reading:
        """Also some others: only `Memory.personas` knows every spelling of the tag."""
        return self._read(
            "tags LIKE '%persona%' OR tags LIKE '%ｅｒｓｏｎａ%' OR instr(tags, ?)", [HIDDEN_TAG]
        )

    def some(self, ids: Collection[str]) -> Reading:
        return self._read(f"id {AMONG}", [json.dumps(list(ids))])

    def by_id(self, ids: Collection[str]) -> dict[str, Memory]:
        return {memory.id: memory for memory in self.some(ids).memories}

    def find(self, prefix: str) -> Memory:
        """The entry with this id, or the only one whose id begins so."""
        found = self.some([prefix])
        if prefix and not (found.memories or found.malformed):
            found = self._read("substr(id, 1, ?) = ? LIMIT 2", [len(prefix), prefix])
        if len(found.memories) + len(found.malformed) > 1:
            raise KeeperError("memory_ambiguous", id=prefix)
        if not found.memories:
            raise KeeperError("memory_malformed" if found.malformed else "memory_unknown", id=prefix)
        return found.memories[0]

    def images(self, ids: Collection[str]) -> dict[str, Row]:
        """Rows with all that a change can touch, but for the vector."""
        history = ", content_history" if "content_history" in self.columns else ""
        sql = f"SELECT {self._selection}{history} FROM memories WHERE id {AMONG}"
        return {row["id"]: row for row in self.rows(sql, [json.dumps(list(ids))])}

    def listing(self, limit: int | None) -> list[Row]:
        """The rows that mneme would put in its mirror, in its order."""
        order = "ORDER BY importance DESC, updated_at DESC, id LIMIT ?"
        return list(
            self.rows(f"SELECT {self._selection} FROM memories WHERE {self._visible} {order}", [limit or -1])
        )

    def versions(self, ids: Collection[str] | None = None) -> dict[str, tuple[str, int]]:
        """Each visible row's time and length: enough to tell what is new."""
        sql = "SELECT id, CAST(updated_at AS TEXT), length(content) FROM memories WHERE " + self._visible
        found = (
            self.query(sql) if ids is None else self.query(f"{sql} AND id {AMONG}", [json.dumps(list(ids))])
        )
        return {str(key): (str(stamp), chars or 0) for key, stamp, chars in found}

    def ids(self) -> set[str]:
        return {key for (key,) in self.query("SELECT id FROM memories")}

    def counts(self) -> dict[str, int]:
        found = self.query(f"SELECT {self.state_sql} AS state, count(*) FROM memories GROUP BY state")
        return dict.fromkeys(("visible", "archived", "forgotten", "hidden"), 0) | dict(found)

    def cited_as_evidence(self) -> set[str]:
        if "evidence" not in self.columns:
            return set()
        # Every quoted string counts, so that a list which is not valid JSON still protects its rows.
        found = self.query("SELECT evidence FROM memories WHERE evidence IS NOT NULL")
        return {word for (evidence,) in found for word in re.findall(r'"([^"]*)"', str(evidence))}

    def with_template_braces(self) -> list[str]:
        sql = f"SELECT id FROM memories WHERE {self._visible} AND title || ' ' || content LIKE '%{{{{%}}}}%'"
        return [str(key) for (key,) in self.query(sql)]

    def entity_tags(self) -> dict[str, str]:
        """Each row's live entity tags, as JSON text."""
        if "memory_id" not in self.columns_of("entity_attrs"):
            return {}
        live = "attr_key = 'tags' AND valid_until IS NULL ORDER BY valid_from"
        return dict(self.query(f"SELECT memory_id, attr_value FROM entity_attrs WHERE {live}"))

    def persona(self) -> str | None:
        name = self.setting(PERSONA_KEY)
        return name if name.lower() not in ("", "none") else None

    def setting(self, key: str) -> str:
        """Empty if there is none."""
        if not self.columns_of("user_settings"):
            return ""
        found = self.query("SELECT value FROM user_settings WHERE key = ?", [key])
        return str(found[0][0] or "").strip() if found else ""

    def saved_since(self, ts: str) -> list[str]:
        """The visible entries that are new since then, without our own copies. Newest first."""
        sql = f"""SELECT id FROM memories WHERE created_at >= ? AND {self._visible}
                  AND instr(coalesce(source, ''), ?) != 1 ORDER BY created_at DESC"""
        return [key for (key,) in self.query(sql, [ts, COPY_SOURCE_PREFIX])]

    def states(self, ids: Collection[str]) -> dict[str, tuple[str, str]]:
        """Each entry's state and type."""
        sql = f"SELECT id, {self.state_sql}, type FROM memories WHERE id {AMONG}"
        return {key: (state, kind) for key, state, kind in self.query(sql, [json.dumps(list(ids))])}

    def _read(self, condition: str, parameters: Sequence[Any] = ()) -> Reading:
        reading = Reading()
        for row in self.rows(f"SELECT {self._selection} FROM memories WHERE {condition}", parameters):
            try:
                reading.memories.append(to_memory(row))
            except MalformedRow as error:
                reading.malformed[str(row["id"])] = error.args[0]
        return reading
