"""Writes the files in this folder. Run it with a checkout of 1871ed1 as the working directory and PYTHONPATH."""

import sqlite3
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from jobs.triage.review import pin

from jobs.backup import back_up
from jobs.diary.watch import DiaryWatch
from jobs.persona.switch import use_persona
from jobs.purge import purge
from jobs.runner.board import Board
from jobs.settings.load import save
from jobs.triage.job import triage
from tests.support.stores import ALLERGY, LONG, PROJECT, SHORT, TRIVIA
from tests.support.world import World

SAVED = {"created_at": "2026-01-01T00:00:00.000Z", "updated_at": "2026-01-01T00:00:00.000Z"}
HERE = Path(__file__).parent


def add(world, **entries):
    world.store.add_all([entry | SAVED | {"id": key} for key, entry in entries.items()])


def write(name, text):
    (HERE / name).write_text(text.replace(root, "/home/me"), "utf-8")


with tempfile.TemporaryDirectory() as root, pytest.MonkeyPatch.context() as patch:
    world = World(Path(root), patch)
    world.use_schema("0.6")
    world.clock.set("2026-02-01T12:00Z")
    (shelf := world.root / "backups").mkdir()
    world.set(backup_dir=shelf)
    world.write_diary("2026-01-31-日记.md", at="2026-01-31T12:00:00Z")
    add(
        world,
        short=SHORT | {"content": "用户想要回答先给出例子。"},
        long=LONG,
        trivia=TRIVIA,
        project=PROJECT,
    )
    add(
        world,
        pinned=TRIVIA | {"archived": 1},
        trait={"title": "语气", "content": "语气温和。", "tags": ["persona:a"]},
        private={"title": "手术", "content": "用户去年做过一次心脏手术。"},
    )
    triage(world.keeper())
    pin(world.keeper(), "pinned")
    world.clock.advance(days=31)
    purge(world.keeper())
    add(world, allergy=ALLERGY)
    use_persona(world.keeper(), "b")
    DiaryWatch(world.keeper()).record_verdict("yes", "理由", "搭档")
    save(world.keeper().volume, {"person": "小禾"})
    back_up(world.keeper())
    Board(world.keeper()).publish()
    for path in world.store.path, world.data / "ledger.db", *world.data.glob("snapshots/rows-*"):
        with closing(sqlite3.connect(path)) as db:
            (version,) = db.execute("PRAGMA user_version").fetchone()
            write(f"{path.stem}.sql", "\n".join([*db.iterdump(), f"PRAGMA user_version = {version};\n"]))
    for path in world.state, *world.data.glob("*.json"):
        write(path.name, path.read_text("utf-8"))
    with tarfile.open(next(shelf.iterdir())) as tar:
        for name in "manifest.json", "memories.jsonl":
            write(name, tar.extractfile(name).read().decode())
