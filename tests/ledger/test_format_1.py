"""A volume written by the release at 4bfa322. format_1/write.py shows what was done in it."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from jobs.core.errors import KeeperError
from jobs.purge.job import purge, purge_with_plan
from jobs.retention import tidy
from jobs.undo.job import undo
from tests.support.stores import LONG, MnemeStore
from tests.support.world import saying


@pytest.fixture
def runs(world):
    """The first triage, the purge, the second triage and the persona switch."""
    shutil.rmtree(world.store.folder)
    folders = {"memory": world.store.folder, "ledger": world.data}
    for dump in Path(__file__).with_name("format_1").glob("*.sql"):
        (folder := folders.get(dump.stem, world.data / "snapshots")).mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(folder / f"{dump.stem}.db")) as db:
            db.executescript(dump.read_text("utf-8"))
    world.clock.set("2026-03-05T12:00Z")
    with closing(sqlite3.connect(world.data / "ledger.db")) as db:
        return [key for (key,) in db.execute("SELECT id FROM runs WHERE job != 'pin' ORDER BY rowid")]


def test_every_run_can_be_undone(world, runs):
    for run in reversed(runs):
        assert undo(world.keeper(), run).skipped == {}
    rows = world.store.rows()
    assert world.store.visible() == {"short", "long", "trivia", "project", "trait", "allergy", "fuller"}
    assert rows["long"]["content"] == LONG["content"]
    assert rows["project"]["type"] == "decision"
    assert rows["project"]["updated_at"] == "2026-01-01T00:00:00.001Z"


def test_its_merges_and_pins_are_honoured_with_no_confirmation(world, runs):
    world.clock.advance(days=31)
    assert [decision.memory for decision in purge(world.keeper(), dry_run=True).decisions] == ["allergy"]
    world.store.update("fuller", content="用户喜欢吃水果。")
    run, plan = purge_with_plan(world.keeper())
    assert run.decisions == []
    assert [(entry.memory.id, entry.reason) for entry in plan.spared] == [("allergy", "survivor_changed")]


def test_a_merge_whose_record_had_expired_is_spared_without_a_visible_copy(world, runs):
    with closing(sqlite3.connect(world.data / "ledger.db")) as db:
        db.executescript("DELETE FROM images; DELETE FROM decisions; DELETE FROM runs")
    world.clock.advance(days=31)
    assert purge(world.keeper(), dry_run=True).counts == {"purge": 1}
    world.store.update("fuller", content="用户喜欢吃水果。")
    assert purge(world.keeper()).counts == {}


def test_its_purge_can_be_undone_after_a_later_one_has_cut_its_snapshot_down(world, runs):
    world.clock.advance(days=31)
    purge(world.keeper(snapshot_days=60))
    tidy(world.keeper())
    assert not (world.data / "snapshots" / f"purge-{runs[1]}.db").exists()
    assert undo(world.keeper(), runs[1]).counts == {"restore": 2}


def test_its_runs_are_not_undone_in_another_store(world, runs):
    other = MnemeStore(world.root / "other")
    other.add(LONG)
    with pytest.raises(KeeperError, check=saying("another store")):
        undo(world.keeper(memory_dir=other.folder), runs[1])
    assert undo(world.keeper(memory_dir=world.store.folder), runs[1]).counts == {"restore": 2}
