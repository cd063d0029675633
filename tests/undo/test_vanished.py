"""Entries that leave the store by another hand than ours."""

import shutil

import pytest

from jobs.core.errors import KeeperError
from jobs.engine.removed import removed_entries
from jobs.engine.vanishing import notice_vanished
from jobs.erase.job import erase
from jobs.persona.switch import use_persona
from jobs.purge.job import purge
from jobs.runner.ticks import Ticks
from jobs.triage.job import triage
from jobs.undo.job import restore
from tests.support.deciding import fold
from tests.support.stores import ALLERGY, LONG, SHORT, TRIVIA, UNCLEAR, MnemeStore
from tests.support.world import wait_for

NOTES = [{"title": f"笔记 {n}", "content": f"第 {n} 条。"} for n in range(30)]


def delete(world, *ids):
    """As mneme does."""
    for key in ids:
        world.store.sql("DELETE FROM memories WHERE id = ?", key)
        world.store.sql("UPDATE mirror_state SET generation = generation + 1")


def listed(world):
    keeper = world.keeper()
    assert notice_vanished(keeper)
    with keeper.ledger() as ledger:
        return {e.memory.id: e.why for e in removed_entries(keeper, ledger) if e.why != "replaced"}


def test_it_is_logged_once_listed_and_restored_as_it_last_was(world):
    key, _ = world.store.add_all([ALLERGY, UNCLEAR])
    triage(world.keeper())
    world.store.update(key, content="用户对芒果和腰果过敏。")
    triage(world.keeper())
    row = world.store.row(key)
    delete(world, key)
    triage(world.keeper())
    assert listed(world) == {key: "vanished"}
    assert [line["memory"] for line in world.logged("entry.vanished")] == [key]
    assert "芒果" not in str(world.lines)
    assert restore(world.keeper(), key[:8]).counts == {"restore": 1}
    assert world.store.row(key) == row
    assert listed(world) == {}


@pytest.mark.parametrize("dry_run", [False, True])
def test_restore_notices_it_by_itself_even_in_a_store_of_one(world, dry_run):
    key = world.store.add(ALLERGY)
    triage(world.keeper())
    delete(world, key)
    assert restore(world.keeper(), key, dry_run).counts == {"restore": 1}
    assert world.store.visible() == (set() if dry_run else {key})


def test_our_own_last_change_to_it_is_in_the_copy(world):
    member, survivor = world.store.add_all([SHORT, LONG])
    fold(world, member, survivor, content="合并之后的文字。")
    delete(world, survivor)
    restore(world.keeper(), survivor)
    assert world.store.row(survivor)["content"] == "合并之后的文字。"


def test_another_personas_entry_comes_back_hidden(world):
    key, other = world.store.add_all([ALLERGY | {"tags": ["persona:a"]}, UNCLEAR])
    use_persona(world.keeper(), "b")
    delete(world, key)
    restore(world.keeper(), key)
    assert world.store.row(key)
    assert world.store.visible() == {other}


def test_what_we_purge_or_erase_has_not_vanished(world):
    purged, erased, _ = world.store.add_all([TRIVIA | {"archived": 1}, ALLERGY, UNCLEAR], days_ago=40)
    purge(world.keeper())
    erase(world.keeper(), erased)
    assert listed(world) == {purged: "purged"}
    assert not world.logged("entry.vanished")


@pytest.mark.parametrize("noticed", [False, True])
def test_erase_removes_our_copy(world, noticed):
    key, _ = world.store.add_all([ALLERGY, UNCLEAR])
    listed(world)
    delete(world, key)
    if noticed:
        listed(world)
    erase(world.keeper(), key[:8])
    assert [path.name for path in world.data.glob("*.db") if "芒果".encode() in path.read_bytes()] == []
    with pytest.raises(KeeperError):
        restore(world.keeper(), key)


@pytest.mark.parametrize("kept", [0, 5])
def test_a_mass_deletion_is_kept_whole(world, kept):
    ids = world.store.add_all(NOTES)
    listed(world)
    delete(world, *ids[kept:])
    assert listed(world) == dict.fromkeys(ids[kept:], "vanished")


@pytest.mark.direct_only
@pytest.mark.parametrize("put", [shutil.move, shutil.copyfile])
@pytest.mark.parametrize("by", ["an empty store", "another store", "an older copy", "a slightly older copy"])
def test_a_replaced_store_is_not_a_mass_deletion(world, by, put):
    other = MnemeStore(world.root / "other")
    older = 28 if by == "a slightly older copy" else 10
    world.store.add_all(NOTES[:older])
    if by == "another store":
        other.add_all(NOTES[:3])
    elif by != "an empty store":
        shutil.copyfile(world.store.path, other.path)
    world.store.add_all(NOTES[older:])
    if by == "a slightly older copy":
        world.store.sql("UPDATE mirror_state SET generation = generation + 2")
    listed(world)
    put(other.path, world.store.path)
    assert listed(world) == {}
    assert world.logged("store.replaced")
    key, _ = world.store.add_all([ALLERGY, UNCLEAR])
    listed(world)
    delete(world, key)
    assert listed(world) == {key: "vanished"}


@pytest.mark.direct_only
def test_a_deletion_is_noticed_in_a_store_that_was_written_to_a_new_file(world):
    key, *_ = world.store.add_all(NOTES[:3])
    listed(world)
    shutil.copyfile(world.store.path, world.root / "synced").replace(world.store.path)
    delete(world, key)
    assert listed(world) == {key: "vanished"}


@pytest.mark.direct_only
def test_the_entries_of_a_lost_store_can_be_restored_into_a_new_one(world):
    key, _ = world.store.add_all([ALLERGY, UNCLEAR])
    listed(world)
    MnemeStore(world.root / "new").path.replace(world.store.path)
    assert listed(world) == {}
    restore(world.keeper(), key)
    assert world.store.row(key)["content"] == ALLERGY["content"]


def test_a_damaged_copy_stops_no_job_and_is_made_afresh(world):
    key, _ = world.store.add_all([ALLERGY, UNCLEAR])
    listed(world)
    (world.data / "present.db").write_bytes(b"x" * 5000)
    assert triage(world.keeper()).result == "ok"
    assert world.logged("job.failed", reason="present_damaged")
    listed(world)
    delete(world, key)
    assert listed(world) == {key: "vanished"}


def test_it_does_not_wait_for_a_job_that_holds_the_store(world):
    with world.keeper().volume.locked("store"):
        assert not notice_vanished(world.keeper())


def test_the_runner_notices_it_at_its_next_poll(world):
    key, _ = world.store.add_all([ALLERGY, UNCLEAR])
    ticks = Ticks(world.keeper())
    ticks.store()
    delete(world, key)
    wait_for(lambda: ticks.store() or world.logged("entry.vanished", memory=key))
