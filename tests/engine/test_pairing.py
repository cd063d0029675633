"""A ledger knows its store, and a store shows which ledgers have worked on it."""

import shutil

import pytest

from jobs.core.errors import KeeperError
from jobs.engine.holds import warnings
from jobs.engine.pins import pin
from jobs.purge.job import confirm_ledger_loss, purge
from jobs.retention import tidy
from jobs.review.backlog import backlog
from jobs.triage.job import triage
from jobs.undo.job import restore, undo
from tests.support.deciding import archive
from tests.support.stores import ALLERGY, PROJECT, TRIVIA, MnemeStore
from tests.support.world import saying

CONFLICT = [{"title": "香菜", "content": text} for text in ("用户喜欢吃香菜。", "用户不喜欢吃香菜。")]


def due(store):
    return store.add(TRIVIA, archived=1, days_ago=40)


def is_held(keeper):
    try:
        purge(keeper)
    except KeeperError as error:
        return error.code == "ledger_lost"
    return False


def warned(keeper):
    with keeper.ledger() as ledger:
        return [problem["code"] for problem in warnings(keeper, ledger)]


@pytest.mark.parametrize("lost", ["ledger", "volume"])
def test_a_loss_is_noticed_with_no_snapshot_to_show_it(world, lost):
    pin(world.keeper(), key := due(world.store))
    if lost == "volume":
        shutil.rmtree(world.data)
    else:
        (world.data / "ledger.db").unlink()
    tidy(world.keeper())
    assert warned(world.keeper()) == ["ledger_lost"]
    assert is_held(world.keeper())
    confirm_ledger_loss(world.keeper())
    assert warned(world.keeper()) == []
    assert [decision.memory for decision in purge(world.keeper()).decisions] == [key]


def test_a_running_keeper_notices_at_once_that_its_volume_is_gone(world):
    pin(keeper := world.keeper(), due(world.store))
    shutil.rmtree(world.data)
    assert warned(keeper) == ["ledger_lost"]


def test_runs_that_change_nothing_leave_no_trace_in_the_store(world):
    world.store.add(ALLERGY)
    triage(world.keeper())
    purge(world.keeper())
    assert world.store.sql("SELECT * FROM user_settings") == []


@pytest.mark.parametrize("second", ["new", "an earlier copy"])
def test_a_second_volume_neither_purges_nor_redoes_until_confirmed(world, second):
    first, other = world.data, world.root / "second"
    undone = world.store.add(TRIVIA)
    run = triage(world.keeper())
    if second != "new":
        shutil.copytree(first, other)
    undo(world.keeper(), run.id)
    pin(world.keeper(), pinned := due(world.store))
    newer = world.store.add(PROJECT)

    triage(world.keeper(data_dir=other))
    assert undone in world.store.visible()
    assert world.store.row(newer)["type"] == "project"
    assert is_held(world.keeper())
    assert not is_held(world.keeper(data_dir=first))
    assert world.store.row(pinned)

    confirm_ledger_loss(world.keeper(data_dir=other))
    assert not is_held(world.keeper())
    assert is_held(world.keeper(data_dir=first))


def test_a_pin_in_a_second_volume_holds_the_first(world):
    archive(world, world.store.add(TRIVIA))
    pin(world.keeper(data_dir=world.root / "second"), due(world.store))
    assert is_held(world.keeper(data_dir=world.data))


def test_a_store_and_volume_copied_together_are_the_same_pair(world):
    pin(world.keeper(), pinned := due(world.store))
    purged = due(world.store)
    run = purge(world.keeper())
    moved = MnemeStore(shutil.copytree(world.store.folder, world.root / "new" / "memory"), None)
    keeper = world.keeper(
        memory_dir=moved.folder, data_dir=shutil.copytree(world.data, world.root / "new" / "data")
    )
    assert purge(keeper).counts == {}
    undo(keeper, run.id)
    assert moved.rows().keys() == {pinned, purged}


@pytest.mark.parametrize("dry_run", [False, True])
def test_one_stores_rows_are_never_put_into_another(world, dry_run):
    private = due(world.store)
    run = purge(world.keeper())
    other = MnemeStore(world.root / "other")
    for job, argument in (undo, run.id), (restore, private):
        with pytest.raises(KeeperError, check=saying("another store")):
            job(world.keeper(memory_dir=other.folder), argument, dry_run)
    assert other.rows() == {}
    undo(world.keeper(memory_dir=world.store.folder), run.id)
    assert world.store.row(private)


def test_work_on_another_store_leaves_the_first_ones_review_queue(world):
    world.store.add_all(CONFLICT)
    triage(world.keeper())
    waiting = backlog(world.keeper()).total
    assert waiting
    other = MnemeStore(world.root / "other")
    other.add(TRIVIA)
    assert triage(world.keeper(memory_dir=other.folder)).counts == {"archive": 1}
    tidy(world.keeper())
    assert backlog(world.keeper()).total == 0
    assert backlog(world.keeper(memory_dir=world.store.folder)).total == waiting


def test_writes_in_doubt_wait_for_their_own_store(world, monkeypatch):
    key = due(world.store)

    def crash(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("jobs.engine.apply.write_changes", crash)
        purge(world.keeper())
    triage(world.keeper(memory_dir=MnemeStore(world.root / "other").folder))
    assert not world.logged("ledger.reconciled")
    pin(world.keeper(memory_dir=world.store.folder), key)
    assert world.logged("ledger.reconciled", pending=1, applied=0)


def test_after_a_return_to_a_snapshot_triage_does_its_work_again(world):
    world.store.add_all([TRIVIA, PROJECT])
    first = triage(world.keeper())
    pin(world.keeper(), due(world.store))
    shutil.rmtree(world.store.folder)
    world.store.folder.mkdir()
    shutil.copy(next(world.data.glob("snapshots/first-*")), world.store.path)
    for dry_run in True, False:
        assert triage(world.keeper(), dry_run=dry_run).counts == first.counts
    assert not is_held(world.keeper())
