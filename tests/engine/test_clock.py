"""A wrong clock deletes nothing early."""

import pytest

from jobs.engine.clock_guard import confirm_clock
from jobs.engine.holds import warnings
from jobs.purge.job import purge
from jobs.retention import tidy
from jobs.undo.job import undo
from tests.support.deciding import archive
from tests.support.stores import TRIVIA

TEN_YEARS = 3652


def night(world, days=0):
    world.clock.advance(days=days)
    run = purge(world.keeper(), "schedule")
    tidy(world.keeper())
    return run


def warned(world):
    with (keeper := world.keeper()).ledger() as ledger:
        return [problem["code"] for problem in warnings(keeper, ledger)]


def snapshots(world):
    return list((world.data / "snapshots").iterdir())


def test_ten_years_ahead_nothing_is_purged_or_expired_until_the_clock_is_right(world):
    run = archive(world, key := world.store.add(TRIVIA))
    archive(world, world.store.add(TRIVIA))
    kept = snapshots(world)
    assert night(world, TEN_YEARS).result == "held"
    assert night(world, 1).result == "held"
    assert snapshots(world) == kept
    assert warned(world) == ["clock_jumped"]
    assert len(world.logged("clock.jumped")) == 1
    assert night(world, -TEN_YEARS).result == "ok"
    assert warned(world) == []
    undo(world.keeper(), run.id)
    assert world.store.visible() == {key}


def test_a_first_start_ten_years_ahead_is_held_too(world):
    key = world.store.add(TRIVIA, archived=1)
    assert night(world, TEN_YEARS).result == "held"
    assert world.store.row(key)


@pytest.mark.parametrize("schema", ["0.6", "later"])
@pytest.mark.parametrize("years", [-1, -10, 10])
def test_what_was_archived_by_a_wrong_clock_ages_from_when_it_came_right(world, schema, years):
    world.use_schema(schema)
    night(world)
    world.store.add(TRIVIA, archived=1, days_ago=40)
    world.clock.advance(days=365 * years)
    run = archive(world, key := world.store.add(TRIVIA, days_ago=4000))
    assert night(world, -365 * years).counts == {"purge": 1}
    assert world.data / "snapshots" / f"first-{run.id}.db" in snapshots(world)
    assert undo(world.keeper(), run.id, dry_run=True).counts == {"restore": 1}
    assert night(world, 29).counts == {}
    assert [decision.memory for decision in night(world, 2).decisions] == [key]
    assert world.data / "snapshots" / f"first-{run.id}.db" not in snapshots(world)


def test_a_first_start_ten_years_behind_costs_nothing_once_the_right_time_is_confirmed(world):
    world.clock.advance(days=-TEN_YEARS)
    archive(world, world.store.add(TRIVIA, days_ago=4000))
    assert night(world, TEN_YEARS).result == "held"
    confirm_clock(world.keeper())
    assert night(world).counts == {}
    assert night(world, 31).counts == {"purge": 1}


def test_a_laptop_shut_for_two_months_resumes_at_once(world):
    archive(world, world.store.add(TRIVIA))
    assert night(world, 61).counts == {"purge": 1}


def test_after_years_off_purge_resumes_by_itself_once_the_clock_has_run_for_purge_days(world):
    archive(world, world.store.add(TRIVIA))
    assert night(world, 1000).result == "held"
    assert night(world, 29).result == "held"
    assert night(world, 2).counts == {"purge": 1}


def test_the_command_says_that_it_is_held_and_takes_a_confirmation(world):
    world.clock.advance(days=-1000)
    night(world)
    key = world.store.add(TRIVIA, archived=1, days_ago=40)
    assert "--confirm-clock" in world.cli("purge", code=1)
    assert "allowed again" in world.cli("purge", "--confirm-clock")
    assert world.store.row(key)
    world.cli("purge")
    assert not world.store.row(key)
