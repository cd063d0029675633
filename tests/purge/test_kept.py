"""What purge takes out of the store stays in the volume."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from jobs.core.errors import KeeperError
from jobs.engine.removed import removed_entries
from jobs.purge.job import purge
from jobs.retention import tidy
from jobs.undo.job import restore, undo
from tests.support.deciding import fold
from tests.support.stores import ALLERGY, TRIVIA
from tests.support.world import saying

VECTOR = json.dumps([0.12345] * 1000)
FULLER = ALLERGY | {"content": "用户对芒果过敏，吃了嘴唇会肿。"}


def listed(world):
    keeper = world.keeper()
    with keeper.ledger() as ledger:
        return {entry.memory.id: entry.why for entry in removed_entries(keeper, ledger)}


def let_snapshots_expire(world):
    world.clock.advance(days=15)
    tidy(world.keeper())
    assert not list((world.data / "snapshots").iterdir())


@pytest.fixture
def due(world):
    world.store.add(ALLERGY)
    return world.store.add(TRIVIA, days_ago=40, archived=1, embedding=VECTOR, agent_scope="x", tags=["a"])


def test_an_entry_comes_back_whole_but_for_its_vector_after_every_snapshot_has_gone(world, due):
    world.store.sql("INSERT INTO entity_attrs VALUES ('a', 'e', 'k', ?, ?, '', NULL)", b"\xff\0", due)
    row, attributes = world.store.row(due), world.store.sql("SELECT * FROM entity_attrs")
    run = purge(world.keeper())
    let_snapshots_expire(world)
    assert listed(world) == {due: "purged"}
    assert b"0.12345" not in (world.data / "removed.db").read_bytes()
    undo(world.keeper(), run.id)
    assert world.store.row(due) == row | {"embedding": None}
    assert world.store.sql("SELECT * FROM entity_attrs") == attributes
    assert listed(world) == {}


@pytest.mark.parametrize("damaged", [False, True])
def test_it_outlives_the_ledger(world, due, damaged):
    purge(world.keeper())
    let_snapshots_expire(world)
    (world.data / "ledger.db").unlink()
    if damaged:
        (world.data / "ledger.db").write_bytes(b"x" * 5000)
        with pytest.raises(KeeperError, check=saying("ledger was damaged")):
            restore(world.keeper(), due[:8])
    restore(world.keeper(), due[:8])
    assert due in world.store.visible()


def test_a_merge_can_be_undone_once_its_purged_member_is_back(world):
    member, survivor = world.store.add_all([ALLERGY, FULLER])
    merge = fold(world, member, survivor, content="用户对芒果过敏，嘴唇会肿。")
    world.clock.advance(days=31)
    run = purge(world.keeper())
    let_snapshots_expire(world)
    undo(world.keeper(), run.id)
    assert undo(world.keeper(), merge.id).skipped == {}
    assert world.store.row(survivor)["content"] == FULLER["content"]


def test_no_row_is_deleted_if_it_cannot_be_kept(world, due):
    world.keeper().volume.prepare()
    (world.data / "removed.db").mkdir()
    with pytest.raises(KeeperError, check=saying("removed.db")):
        purge(world.keeper())
    assert world.store.row(due)


def test_a_damaged_file_is_set_aside_and_the_latest_snapshot_is_taken_in_again(world, due):
    purge(world.keeper())
    (world.data / "removed.db").write_bytes(b"x" * 5000)
    restore(world.keeper(), due)
    assert world.logged("job.failed", reason="removed_damaged")
    assert len(list(world.data.glob("removed.damaged-*.db"))) == 1
    assert due in world.store.visible()


@pytest.mark.direct_only
@pytest.mark.parametrize(("step", "is_gone"), [("drop", False), ("write_changes", False), ("settle", True)])
def test_a_purge_killed_at_any_step_loses_nothing_and_nothing_seems_to_vanish(world, due, step, is_gone):
    script = """if True:
        import os, sys
        from jobs.core.log import Log
        from jobs.engine.keeper import Keeper
        from jobs.purge.job import purge
        from jobs.settings.load import load
        def watch(frame, event, _, step=sys.argv[1]):
            if frame.f_code.co_name == "keep_before_purge":
                sys.setprofile(lambda frame, event, _: frame.f_code.co_name == step and os._exit(9))
        sys.setprofile(watch)
        purge(Keeper(load(), Log()))
    """
    assert subprocess.run([sys.executable, "-c", script, step], env=os.environ).returncode == 9
    assert (world.store.row(due) is None) == is_gone
    shutil.rmtree(world.data / "snapshots")
    restore(world.keeper(), due)
    assert due in world.store.visible()
    assert listed(world) == {}
    assert not world.logged("entry.vanished")


def test_a_prefix_must_fit_one_entry_among_those_in_the_store_and_those_purged(world):
    world.store.add_all([TRIVIA | {"id": "ab1", "archived": 1}, ALLERGY | {"id": "ab2"}], days_ago=40)
    purge(world.keeper())
    with pytest.raises(KeeperError) as refusal:
        restore(world.keeper(), "ab")
    assert refusal.value.code == "memory_ambiguous"


@pytest.mark.direct_only
def test_going_back_to_a_snapshot_and_forth_again_loses_no_purged_entry(world, due):
    run = purge(world.keeper())
    newer = world.store.path.rename(world.root / "newer.db")
    shutil.copy(world.keeper().volume.purge_snapshot(run.id), world.store.path)
    purge(world.keeper(purge_days=1000))
    assert listed(world) == {}
    newer.replace(world.store.path)
    restore(world.keeper(), due)
    assert due in world.store.visible()
