"""mneme fills its prompt with the newest entries, so our writes keep each entry's place."""

import json

import pytest

from jobs.core.clock import from_iso
from jobs.persona.switch import use_persona
from jobs.retention import tidy
from jobs.triage.job import triage
from jobs.undo.job import restore, undo
from tests.support.deciding import archive, fold, move
from tests.support.stores import ALLERGY, TRIVIA


def saved(world, key):
    return from_iso(world.store.row(key)["updated_at"])


@pytest.mark.parametrize("schema", ["0.6", "later"])
def test_moves_switches_and_undos_make_a_new_version_in_the_same_place(world, schema):
    world.use_schema(schema)
    key = world.store.add(ALLERGY, tags=["persona:a"], days_ago=100)
    versions = [saved(world, key)]

    def step(run):
        versions.append(saved(world, key))
        return run

    step(undo(world.keeper(), step(move(world, key)).id))
    step(use_persona(world.keeper(), "b"))
    step(use_persona(world.keeper(), "none"))
    undone = step(undo(world.keeper(), archive(world, key).id))
    step(undo(world.keeper(), undo(world.keeper(), undone.id).id))
    archive(world, key)
    step(restore(world.keeper(), key))
    assert versions == sorted(set(versions))
    assert (versions[-1] - versions[0]).total_seconds() < 0.02


def test_a_restore_keeps_the_place_after_the_run_has_expired(world):
    key = world.store.add(TRIVIA, days_ago=100)
    original = saved(world, key)
    archive(world, key)
    triage(world.keeper())
    world.clock.advance(days=200)
    tidy(world.keeper())
    restore(world.keeper(), key)
    assert (saved(world, key) - original).total_seconds() == 0.001


@pytest.mark.parametrize("content", [None, "用户对芒果过敏。\n也对腰果过敏。"])
def test_a_survivor_takes_its_newest_members_place_until_the_merge_is_undone(world, content):
    survivor, member = (world.store.add(ALLERGY, days_ago=days) for days in (100, 10))
    own, newest = saved(world, survivor), saved(world, member)
    run = fold(world, member, survivor, content=content)
    assert (saved(world, survivor) - newest).total_seconds() == 0.001
    history = json.loads(world.store.row(survivor)["content_history"] or "[]")
    assert [from_iso(entry["updated_at"]) for entry in history] == [saved(world, survivor)] * bool(content)
    undo(world.keeper(), run.id)
    assert (saved(world, survivor) - own).total_seconds() == 0.001
    assert (saved(world, member) - newest).total_seconds() == 0.001


def test_a_hand_edit_is_a_new_saving(world):
    key = world.store.add(ALLERGY, days_ago=100)
    world.store.write_mirror()
    world.store.edit_mirror("preferences.md", "用户对芒果过敏。", "用户对腰果过敏。")
    use_persona(world.keeper(), "none")
    assert (world.clock() - saved(world, key)).total_seconds() < 60
