"""What the history says of each step is what happened to the row."""

import pytest

from jobs.edit.correcting import Correction, correct
from jobs.edit.forgetting import forget
from jobs.persona.assigning import assign_persona
from jobs.triage.job import triage
from jobs.undo.job import restore, undo
from jobs.wording.catalogue import explain
from tests.support.stores import ALLERGY, LONG, PROJECT, SHORT, TRIVIA

pytestmark = pytest.mark.direct_only

PUT_BACK = ("restore", "put back as it was, by an undo")
REDONE = "an undo was taken back"
FIRST_STEPS = {
    "archive": (TRIVIA, lambda keeper, key: triage(keeper)),
    "move": (PROJECT, lambda keeper, key: triage(keeper)),
    "edit": (ALLERGY, lambda keeper, key: correct(keeper, key, Correction("用户对花生过敏。"))),
    "forget": (ALLERGY, lambda keeper, key: forget(keeper, [key])[0]),
}


def said(run, key):
    (decision,) = [decision for decision in run.decisions if decision.memory == key]
    return decision.action, explain("en", decision.reason, decision.action)


def skipped(run):
    return {key: explain("en", reason) for key, reason in run.skipped.items()}


@pytest.mark.parametrize("action", FIRST_STEPS)
def test_an_undo_and_a_redo_each_say_what_they_did(world, action):
    entry, first_step = FIRST_STEPS[action]
    key, keeper = world.store.add(entry), world.keeper()
    run = first_step(keeper, key)
    assert said(run, key)[0] == action
    for expected in PUT_BACK, (action, REDONE), PUT_BACK:
        run = undo(keeper, run.id)
        assert said(run, key) == expected


@pytest.mark.parametrize("action", ["archive", "move", "forget"])
def test_only_the_undo_of_a_restore_says_that_a_restore_was_taken_back(world, action):
    entry, first_step = FIRST_STEPS[action]
    key, keeper = world.store.add(entry), world.keeper()
    first = first_step(keeper, key)
    restored = restore(keeper, key)
    assert skipped(undo(keeper, first.id)) == {key: "it is already as it was before that run"}
    assert said(undo(keeper, restored.id), key) == (action, "a restore was taken back")


def test_putting_a_persona_tag_back_is_not_called_taking_it_off(world):
    key, keeper = world.store.add(ALLERGY, tags=["persona:甲"]), world.keeper()
    shared = assign_persona(keeper, key, "none")
    assert said(undo(keeper, shared.id), key) == ("restore", "a change of its persona was undone")


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("UPDATE memories SET content = '改过了' WHERE id = ?", "it has changed since"),
        ("DELETE FROM memories WHERE id = ?", "it is no longer in the store"),
        ("UPDATE memories SET tags = '{' WHERE id = ?", "its tags are not a JSON list of texts"),
        ("UPDATE memories SET archived = 0 WHERE id = ?", "it is already as it was before that run"),
    ],
)
def test_each_entry_of_a_merge_that_cannot_be_undone_gets_its_own_reason(world, statement, reason):
    member, survivor = world.store.add_all([SHORT, LONG])
    merged = triage(keeper := world.keeper())
    assert world.store.visible() == {survivor}
    world.store.sql(statement, member)
    assert skipped(undo(keeper, merged.id)) == {
        member: reason,
        survivor: "it goes together with an entry that was skipped",
    }
