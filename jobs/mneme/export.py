"""The store as plain files: its memories as JSON lines, a copy without its keys, and the files that make it up."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from sqlite_utils.db import quote_identifier

from jobs.core.encoding import to_bytes, to_text
from jobs.core.files import PRIVATE_FILE
from jobs.mneme.location import STORE_FILE
from jobs.mneme.mirror.render import MIRROR_NAMES
from jobs.mneme.rows import compact_json
from jobs.mneme.store import Store, open_database
from jobs.mneme.writing.writes import write_setting

FILE_FOLDERS = ("diaries", "documents")  # beside the store; their files are in no table
_NAMES_A_KEY = re.compile(r"(api_?key|token|secret|password)$", re.IGNORECASE)
_ADDRESS = re.compile(r"\A(https?://)(?:[^/\s]*@)?([^?\s]*)(?:\?\S*)?\Z")


def copy_without_keys(copy: Path, target: Path) -> list[str]:
    """Rebuilt, so that no free page holds a key or erased text. Returns the settings that had a key."""
    target.touch(PRIVATE_FILE)
    with open_database(copy, "rw") as store:
        settings = dict(_settings_without_keys(store))
        for name, value in settings.items():
            write_setting(store, name, value)
        store.query("VACUUM INTO ?", [str(target)])
    return sorted(settings)


def _settings_without_keys(store: Store) -> Iterator[tuple[str, str]]:
    if not store.columns_of("user_settings"):
        return
    for name, value in store.query("SELECT key, value FROM user_settings"):
        if value and _NAMES_A_KEY.search(str(name)):
            yield name, ""
            continue
        with suppress(ValueError, TypeError):  # not every setting is JSON
            if (blanked := json.loads(value, object_hook=_keys_blanked)) != json.loads(value):
                yield name, to_bytes(compact_json(blanked)).decode()


def _keys_blanked(values: dict[str, object]) -> dict[str, object]:
    texts = {name: value for name, value in values.items() if isinstance(value, str)}
    return values | {name: "" if _NAMES_A_KEY.search(name) else _bare(text) for name, text in texts.items()}


def _bare(text: str) -> str:
    """An address loses its password and its query, where some services take the key."""
    return _ADDRESS.sub(r"\1\2", text)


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
