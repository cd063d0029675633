"""A wrong clock deletes nothing early, and what expired by it comes back."""

import pytest

from jobs.engine.clock_guard import confirm_clock
from jobs.engine.holds import warnings
from jobs.purge.job import purge
from jobs.retention import tidy
from jobs.triage.job import triage
from jobs.undo.job import undo
from tests.support.deciding import archive
from tests.support.stores import TRIVIA

TEN_YEARS = 3652
HAIRCUT = {"title": "Haircut", "content": "haircut next Wednesday at 3pm"}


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


def expire_by_a_wrong_clock(world, days):
    world.clock.advance(days=days)
    assert triage(world.keeper()).counts["archive"]
    world.clock.advance(days=-days)


@pytest.mark.parametrize(("days", "trigger"), [(30, "activity"), (200, "manual"), (400, "schedule")])
def test_what_expired_by_a_wrong_clock_comes_back_and_expires_when_its_time_comes(world, days, trigger):
    key = world.store.add(HAIRCUT)
    triage(world.keeper())
    expire_by_a_wrong_clock(world, days)
    triage(world.keeper(), trigger)
    assert world.store.visible() == {key}
    assert world.logged("decision", memory=key, action="restore", reason="clock_was_wrong")
    assert triage(world.keeper()).counts == {}
    world.clock.advance(days=25)
    assert triage(world.keeper()).counts == {"archive": 1}


def test_what_is_over_by_the_right_clock_too_stays_archived(world):
    world.store.add(HAIRCUT, days_ago=60)
    expire_by_a_wrong_clock(world, 200)
    triage(world.keeper())
    assert world.store.visible() == set()
    assert triage(world.keeper()).counts == {}


def test_a_clock_that_reads_earlier_than_an_entry_was_saved_brings_nothing_back(world):
    world.store.add(HAIRCUT, days_ago=60)
    triage(world.keeper())
    world.clock.advance(days=-TEN_YEARS)
    assert triage(world.keeper()).counts == {}


def test_a_person_who_takes_the_return_back_is_not_overruled(world):
    world.store.add(HAIRCUT)
    expire_by_a_wrong_clock(world, 200)
    undo(world.keeper(), triage(world.keeper()).id)
    triage(world.keeper())
    assert world.store.visible() == set()


def test_an_entry_that_was_forgotten_meanwhile_does_not_come_back(world):
    key = world.store.add(HAIRCUT)
    expire_by_a_wrong_clock(world, 200)
    world.store.update(key, forgotten=1)
    assert triage(world.keeper()).counts == {}
