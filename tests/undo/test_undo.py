import pytest

from jobs.core.errors import KeeperError
from jobs.persona.switch import use_persona
from jobs.purge.job import purge
from jobs.retention import tidy
from jobs.triage.job import triage
from jobs.undo.job import restore, restore_all, undo
from jobs.undo.standing import standings
from tests.support.deciding import archive, fold, move
from tests.support.stores import LONG, PROJECT, SHORT, TRIVIA
from tests.support.world import saying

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
    culprit, partner = (keeper, member) if cause == "changed_since" else (member, keeper)
    assert undo(world.keeper(), run.id).skipped == {culprit: cause, partner: "partner_skipped"}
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
        with pytest.raises(KeeperError, check=saying(message)):
            job(world.keeper(), argument)


def standing(world, *runs):
    with (keeper := world.keeper()).ledger() as ledger:
        found = standings(keeper, ledger, [ledger.runs.get(run.id) for run in runs])
    return [found[run.id] for run in runs]


def test_after_a_purge_is_undone_a_chain_of_merges_before_it_can_be(world):
    first, second, third = world.store.add_all([REWORDED, LONG, PROJECT])
    before = world.store.rows(["updated_at"])
    merges = [fold(world, first, second, content="合并后的内容。"), fold(world, second, third, "supersede")]
    world.clock.advance(days=31)
    undone = undo(world.keeper(), purge(world.keeper()).id)
    assert undone.notes == [("note.unpurged_archived", {"count": 2})]
    assert [undo(world.keeper(), run.id).skipped for run in reversed(merges)] == [{}, {}]
    assert world.store.rows(["updated_at"]) == before
    assert undo(world.keeper(), undone.id).notes == [("note.only_purge_deletes", {})]


def test_undoing_an_undo_says_what_it_does_and_can_be_taken_back(world):
    member, keeper, trivia, project = world.store.add_all([REWORDED, LONG, TRIVIA, PROJECT])
    original = world.store.rows(["updated_at"])
    run = triage(world.keeper())
    triaged = world.store.rows(["updated_at"])
    undone = undo(world.keeper(), run.id)
    assert standing(world, run, undone) == ["undone", "undoable"]
    redone = undo(world.keeper(), undone.id)
    assert {d.memory: (d.action, d.reason, d.into) for d in redone.decisions} == {
        member: ("merge", "redone", keeper), keeper: ("keep", "redone", None),
        trivia: ("archive", "redone", None), project: ("move", "redone", None),
    }  # fmt: skip
    assert world.store.rows(["updated_at"]) == triaged
    assert standing(world, run, undone, redone) == ["undoable", "undone", "undoable"]
    world.clock.advance(days=31)
    assert purge(world.keeper(), dry_run=True).counts == {"purge": 2}
    undo(world.keeper(), redone.id)
    triage(world.keeper())
    assert world.store.rows(["updated_at"]) == original
    assert standing(world, run, redone) == ["undone", "undone"]


def test_undoing_a_restore_is_called_archiving(world):
    run = restore(world.keeper(), world.store.add(TRIVIA, archived=1))
    assert undo(world.keeper(), run.id).counts == {"archive": 1}


def test_undoing_a_restore_says_so_and_ends_its_protection(world):
    archived, moved = world.store.add(TRIVIA, archived=1), world.store.add(PROJECT)
    move(world, moved)
    undone = undo(world.keeper(), restore_all(world.keeper(), [archived, moved]).id)
    assert [decision.reason for decision in undone.decisions] == ["restore_undone"] * 2
    with world.keeper().ledger() as ledger:
        assert ledger.choices.of("restored") == set()
    undo(world.keeper(), undone.id)
    with world.keeper().ledger() as ledger:
        assert ledger.choices.of("restored") == {archived, moved}


def test_a_switch_stands_again_once_its_undo_is_undone(world):
    world.store.add(TRIVIA, tags=["persona:a"])
    run = use_persona(world.keeper(), "b")
    undone = undo(world.keeper(), run.id)
    assert standing(world, run) == ["undone"]
    undo(world.keeper(), undone.id)
    assert standing(world, run, undone) == ["undoable", "undone"]
    assert undo(world.keeper(), run.id).counts == {"show": 1}


def test_a_partial_undo_names_what_it_skipped_and_why(world):
    changed, _ = world.store.add_all([PROJECT, TRIVIA])
    run = triage(world.keeper())
    world.store.update(changed, content="后来改写的内容。")
    undone = undo(world.keeper(), run.id)
    assert undone.skipped_titles == {changed: PROJECT["title"]}
    assert undone.notes == [("note.partly_undone", {})]
    assert standing(world, run) == ["partly_undone"]
    with world.keeper().ledger() as ledger:
        assert ledger.runs.get(undone.id).detail["skipped"] == {changed: "changed_since"}


def test_a_purge_can_be_undone_after_its_snapshot_and_the_history_have_expired(world):
    noodles, _ = world.store.add_all([TRIVIA, PROJECT])
    for key in world.store.visible():
        archive(world, key, "reviewed", "user")
    world.clock.advance(days=31)
    run = purge(world.keeper(history_days=1))
    assert "想吃面" in world.cli("history", noodles)
    assert standing(world, run) == ["undoable"]
    world.clock.advance(days=200)
    purge(world.keeper())
    tidy(world.keeper())
    assert not list((world.data / "snapshots").iterdir())
    with world.keeper().ledger() as ledger:
        assert ledger.runs.get(run.id) is None
    assert undo(world.keeper(), run.id).counts == {"restore": 2}


def test_several_entries_are_restored_in_one_run(world):
    purged, archived = (world.store.add(TRIVIA, archived=1, days_ago=days) for days in (40, 1))
    visible, moved = world.store.add_all([LONG, PROJECT])
    move(world, moved)
    purge(world.keeper())
    run = restore_all(world.keeper(), [purged, archived, visible, moved])
    assert run.skipped == {visible: "nothing_to_restore"}
    assert world.store.visible() == {purged, archived, visible, moved}
    assert world.store.row(moved)["type"] == "decision"
