import json

import pytest

from jobs.backup.job import back_up
from jobs.backup.state import BackupState, backup_state
from jobs.core.errors import KeeperError
from jobs.reports.status.overview import overview
from jobs.runner.ticks import Ticks
from tests.support.stores import PROJECT

pytestmark = pytest.mark.direct_only


def state(world):
    keeper = world.keeper()
    with keeper.ledger() as ledger:
        return backup_state(keeper, ledger)


def fail(world, **options):
    with pytest.raises(KeeperError):
        back_up(world.keeper(), **options)


def test_with_no_folder_backups_are_off(world):
    assert state(world) == BackupState()


def test_it_gives_the_last_good_backup_and_since_when_later_ones_fail(world, shelf):
    world.clock.set("2026-05-01T04:00Z")
    back_up(world.keeper())
    (file,) = shelf.iterdir()
    size = file.stat().st_size
    unplugged = shelf.rename(world.root / "unplugged")
    for _ in range(2):
        world.clock.advance(days=1)
        fail(world, trigger="schedule")
    found = state(world)
    assert (found.last_good.path, found.last_good.made, found.last_good.size) == (
        file,
        "2026-05-01T04:00:00.000Z",
        size,
    )
    assert found.failing_since == "2026-05-02T04:00:00.000Z"
    assert found.reason == found.error.code == "backup_dir_missing"
    unplugged.rename(shelf)
    back_up(world.keeper())
    assert state(world).failing_since is None


def test_a_backup_that_has_been_removed_is_not_the_last_good_one(world, shelf):
    back_up(world.keeper())
    world.store.add(PROJECT)
    world.clock.advance(days=1)
    back_up(world.keeper())
    max(shelf.iterdir()).unlink()
    assert state(world).last_good.path == next(shelf.iterdir())


def test_a_backup_to_another_folder_neither_hides_a_failure_nor_counts_as_one(world, shelf):
    world.clock.set("2026-05-01T03:59Z")
    fail(world, folder=world.root / "missing")
    assert state(world).failing_since is None
    shelf.rmdir()
    ticks = Ticks(world.keeper())
    ticks.nightly("backup")
    world.clock.advance(minutes=2)
    ticks.nightly("backup")
    world.clock.advance(seconds=1)
    (stick := world.root / "stick").mkdir()
    back_up(world.keeper(), folder=stick)

    assert state(world).reason == "backup_dir_missing"
    found = overview(world.keeper())
    assert found.jobs["backup"]["result"] == "failed"
    assert "backup_dir_missing" in json.dumps(found.health.as_json())
    (restarted := Ticks(world.keeper())).start()
    assert restarted.board.job("backup").last_success_ms is None
    with world.keeper().ledger() as ledger:
        assert "backup ok" not in ledger.meta.totals("runs")
