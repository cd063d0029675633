"""Writes the dumps in this folder. Run it with a checkout of 4bfa322 as the working directory and PYTHONPATH."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from jobs.triage.review import pin

from jobs.persona.switch import use_persona
from jobs.purge import purge
from jobs.triage.job import triage
from tests.support.stores import ALLERGY, LONG, PROJECT, SHORT, TRIVIA
from tests.support.world import World

SAVED = {"created_at": "2026-01-01T00:00:00.000Z", "updated_at": "2026-01-01T00:00:00.000Z"}
FULLER_ALLERGY = ALLERGY | {"content": "用户对芒果过敏，吃了嘴唇会肿。"}


def add(world, **entries):
    world.store.add_all([entry | SAVED | {"id": key} for key, entry in entries.items()])


with tempfile.TemporaryDirectory() as root, pytest.MonkeyPatch.context() as patch:
    world = World(Path(root), patch)
    world.use_schema("0.6")
    world.clock.set("2026-02-01T12:00Z")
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
    )
    triage(world.keeper())
    pin(world.keeper(), "pinned")
    world.clock.advance(days=31)
    purge(world.keeper())
    add(world, allergy=ALLERGY, fuller=FULLER_ALLERGY)
    triage(world.keeper())
    use_persona(world.keeper(), "b")
    for path in world.store.path, world.data / "ledger.db", *world.data.glob("snapshots/purge-*"):
        with closing(sqlite3.connect(path)) as db:
            lines = [
                *db.iterdump(),
                "PRAGMA user_version = {};".format(*db.execute("PRAGMA user_version").fetchone()),
            ]
        Path(__file__).with_name(f"{path.stem}.sql").write_text("\n".join(lines) + "\n", "utf-8")
