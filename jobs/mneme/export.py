"""The store as plain files: its memories as JSON lines, and the files that make it up."""

from pathlib import Path

from sqlite_utils.db import quote_identifier

from jobs.core.encoding import to_text
from jobs.core.files import PRIVATE_FILE
from jobs.mneme.location import STORE_FILE
from jobs.mneme.mirror.render import MIRROR_NAMES
from jobs.mneme.store import open_database


def export_memories(copy: Path, target: Path) -> int:
    """Write each row of a copy of the store, in whatever state, but for its vector. Returns their number."""
    count = 0
    target.touch(PRIVATE_FILE)
    with open_database(copy, "ro") as store, target.open("w", encoding="utf-8", newline="\n") as file:
        names = [name for name in store.columns if name != "embedding"]
        # SQLite writes JSON several times as fast as Python does.
        pairs = ", ".join(f"?, {_json_value(name)}" for name in names)
        for row in store.rows(f"SELECT CAST(json_object({pairs}) AS BLOB) AS line FROM memories", names):
            file.write(to_text(row["line"]) + "\n")
            count += 1
    return count


def _json_value(name: str) -> str:
    column = quote_identifier(name)
    value = f"iif(typeof({column}) = 'blob', CAST({column} AS TEXT), {column})"
    return f"iif(json_valid({value}), json({value}), {value})" if name == "tags" else value


def store_files(folder: Path) -> list[Path]:
    """All that must leave with a store: SQLite would replay an old WAL, and mneme would fold an old mirror in."""
    database = [STORE_FILE + suffix for suffix in ("", "-wal", "-shm", "-journal")]
    return [folder / name for name in (*database, *MIRROR_NAMES)]
