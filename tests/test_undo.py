import pytest

from jobs.errors import KeeperError
from jobs.persona.switch import use_persona
from jobs.purge import purge
from jobs.triage.job import triage
from jobs.undo import restore, undo
from tests.support.stores import LONG, PROJECT, SHORT, TRIVIA

REWORDED = SHORT | {"content": "用户想要回答先给出例子。"}


@pytest.mark.parametrize("schema", ["0.1", "0.2", "0.6", "later"])
def test_undo_puts_every_column_back_and_triage_respects_it(world, schema):
    world.use_schema(schema)
    world.store.add_all([TRIVIA, PROJECT, PROJECT | {"tags": '[ "spaced" ]'}, REWORDED, LONG])
    before = world.store.rows(ignoring=["updated_at"])
    run = triage(world.keeper())
    assert run.counts.keys() >= {"archive", "move", "merge"}
    assert undo(world.keeper(), run.id, dry_run=True).decisions and world.store.rows(["updated_at"]) != before
    undo(world.keeper(), run.id)
    assert world.store.rows(["updated_at"]) == before
    triage(world.keeper())
    assert world.store.rows(["updated_at"]) == before
    assert set(undo(world.keeper(), run.id).skipped.values()) == {"already_undone"}


def test_a_large_group_merges_and_comes_back(world):
    ids = world.store.add_all([SHORT | {"tags": [f"t{n}"]} for n in range(130)])
    run = triage(world.keeper())
    assert len(world.store.visible()) == 1
    assert not undo(world.keeper(), run.id).skipped and world.store.visible() == set(ids)


@pytest.mark.parametrize("cause", ["changed_since", "purged_since"])
def test_a_merge_goes_back_whole_or_not_at_all(world, cause):
    member, keeper = world.store.add_all([REWORDED, LONG])
    moved = world.store.add(PROJECT)
    run = triage(world.keeper())
    if cause == "changed_since":
        world.store.update(keeper, content="后来改写的内容。")
    else:
        world.clock.advance(days=31)
        purge(world.keeper())
    merged = world.store.row(keeper), world.store.row(member)
    assert undo(world.keeper(), run.id).skipped == {member: cause, keeper: cause}
    assert (world.store.row(keeper), world.store.row(member)) == merged
    assert world.store.row(moved)["type"] == "decision"


def test_a_merge_can_be_undone_while_its_persona_is_hidden(world):
    ids = world.store.add_all([entry | {"tags": ["persona:a"]} for entry in (REWORDED, LONG)])
    before = world.store.rows(["updated_at"])
    run = triage(world.keeper())
    use_persona(world.keeper(), "b")
    undo(world.keeper(), run.id)
    assert world.store.visible() == set()
    use_persona(world.keeper(), "none")
    assert world.store.visible() == set(ids) and world.store.rows(["updated_at"]) == before


def test_restore_brings_back_an_archived_moved_or_purged_entry_for_good(world):
    purged = world.store.add(TRIVIA, archived=1, days_ago=40)
    archived, moved = world.store.add_all([TRIVIA, PROJECT])
    triage(world.keeper())
    purge(world.keeper())
    for key in archived, moved, purged:
        restore(world.keeper(), key[:8])
    triage(world.keeper())
    assert world.store.visible() == {archived, moved, purged} and world.store.row(moved)["type"] == "decision"


def test_a_preview_of_restore_changes_nothing(world):
    archived, purged = (world.store.add(TRIVIA | {"archived": 1}, days_ago=days) for days in (1, 40))
    assert "Archived entries that stay: 1." in world.cli("purge")
    before = world.store.rows()
    for key in archived, purged:
        output = world.cli("restore", key, "--dry-run")
        assert output.startswith(f"restore  {key[:8]}") and "preview only" in output
    assert world.store.rows() == before


def test_unknown_and_ambiguous_ids_are_named(world):
    world.store.add_all([TRIVIA | {"id": "ab1"}, TRIVIA | {"id": "ab2"}])
    for job, argument, message in (
        (undo, "x", "no run x"), (restore, "' OR 1", "no entry"), (restore, "", "no entry"),
        (restore, "ab", "More than one"), (restore, "ab1", "is visible"),
    ):  # fmt: skip
        with pytest.raises(KeeperError, match=message):
            job(world.keeper(), argument)
