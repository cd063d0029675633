"""The invented store and diary that `demo` runs on."""

import secrets
import tomllib
import uuid
from datetime import datetime, timedelta
from pathlib import Path

from jobs.core.clock import to_iso
from jobs.core.memory import Memory
from jobs.diary.layers import WHO_PAGE, name_for
from jobs.mneme.blank import create_store


def write_sample(memory_dir: Path, diary_dir: Path, now: datetime) -> None:
    """Neither folder may exist yet, so the sample cannot land among a user's files."""
    sample = tomllib.loads(Path(__file__).with_name("sample.toml").read_text("utf-8"))
    memories = []
    for entry in sample["memories"]:
        written = to_iso(now - timedelta(days=entry.pop("days_old", 1)))
        entry["content"] = entry["content"].format(password=f"Fern-{secrets.token_hex(4)}-7")
        entry["tags"] = tuple(entry.get("tags", ()))
        memories.append(
            Memory(str(uuid.uuid4()), **entry, source="sample", created_at=written, updated_at=written)
        )
    create_store(memory_dir, memories)
    diary_dir.mkdir(parents=True)
    (diary_dir / WHO_PAGE).write_text(sample["who_page"], "utf-8")
    for entry in sample["diary"]:
        name = name_for(entry["layer"], now.date() - timedelta(days=entry["days_old"]))
        (diary_dir / name).write_text(entry["text"], "utf-8")
