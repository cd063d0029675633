"""What newer releases of mneme attach to entries."""

import json
import shutil

import pytest

from jobs.mneme import ties
from jobs.persona.switch import follow_persona, use_persona
from jobs.purge.job import purge, purge_with_plan
from jobs.undo.job import undo
from tests.support.deciding import archive, fold
from tests.support.stores import ALLERGY, TRIVIA, MnemeStore
from tests.support.world import needs_shared

NEWER_SCHEMA = """
ALTER TABLE memories ADD COLUMN superseded_by TEXT;
ALTER TABLE memories ADD COLUMN share_external_id TEXT;
CREATE UNIQUE INDEX shared_once ON memories (share_external_id) WHERE share_external_id IS NOT NULL;
ALTER TABLE conflict_pending ADD COLUMN resolved_at TEXT;
CREATE TABLE pinned_memories (memory_id TEXT PRIMARY KEY);
CREATE TABLE differentiated_pairs (memory_a TEXT, memory_b TEXT, hash_a TEXT, hash_b TEXT);
CREATE TABLE memory_provenance (memory_id TEXT NOT NULL REFERENCES memories (id) ON DELETE CASCADE, session TEXT)
"""


@pytest.fixture
def store(world):
    for statement in NEWER_SCHEMA.split(";"):
        world.store.sql(statement)
    return world.store


def due(store, **more):
    return store.add(TRIVIA | more, archived=1, days_ago=40)


def test_purge_leaves_pins_open_conflicts_and_needed_successors(world, store):
    pinned, disputed, resolved, successor = (due(store) for _ in range(4))
    visible = store.add(ALLERGY, superseded_by=successor)
    store.sql("INSERT INTO pinned_memories VALUES (?)", pinned)
    store.sql(
        "INSERT INTO conflict_pending VALUES (1, ?1, ?2, NULL), (2, ?1, ?3, 'x')", visible, disputed, resolved
    )
    run, plan = purge_with_plan(world.keeper())
    assert [decision.memory for decision in run.decisions] == [resolved]
    assert {s.memory.id: s.reason for s in plan.spared} == {
        disputed: "in_conflict",
        successor: "successor_needed",
    }


def test_a_pair_is_distinct_until_a_text_is_known_to_have_changed(world, store):
    store.add_all(
        [
            ALLERGY | {"id": key, "content_hash": mark}
            for key, mark in zip("abcd", ["1", "2", "9", None], strict=True)
        ]
    )
    for other in "bcd":
        store.sql("INSERT INTO differentiated_pairs VALUES ('a', ?, '1', '2')", other)
    with world.keeper().store() as opened:
        assert ties.differentiated(opened) == {frozenset("ab"), frozenset("ad")}


def test_no_job_takes_a_successor_away_from_a_visible_predecessor(world, store):
    successor, other = store.add_all([ALLERGY | {"tags": ["persona:a"]}, ALLERGY])
    store.add(ALLERGY, superseded_by=successor)
    for run in archive(world, successor), fold(world, successor, other), use_persona(world.keeper(), "b"):
        assert run.skipped[successor] == "successor_needed"
    assert len(store.visible()) == 3
    started = len(world.logged("job.started"))
    follow_persona(world.keeper())
    assert len(world.logged("job.started")) == started


@pytest.mark.parametrize("dry_run", [False, True])
def test_a_whole_chain_is_hidden_together_oldest_first(world, store, dry_run):
    links = [
        {"id": "new"},
        {"id": "middle", "superseded_by": "new"},
        {"id": "old", "superseded_by": "middle"},
    ]
    store.add_all([ALLERGY | link | {"tags": ["persona:a"]} for link in links])
    run = use_persona(world.keeper(), "b", dry_run)
    assert [decision.memory for decision in run.decisions] == ["old", "middle", "new"]


def test_a_successor_stays_for_a_predecessor_that_the_same_switch_shows(world, store):
    successor = store.add(ALLERGY, tags=["persona:a"])
    store.add(ALLERGY, tags=["persona:b"], superseded_by=successor)
    use_persona(world.keeper(), "a")
    assert use_persona(world.keeper(), "b").skipped == {successor: "successor_needed"}


def test_rows_under_a_foreign_key_go_with_a_purge_and_return_with_its_undo(world, store):
    store.sql("INSERT INTO memory_provenance VALUES (?1, 's'), (?1, 't')", due(store))
    before = store.sql("SELECT * FROM memory_provenance")
    run = purge(world.keeper())
    assert store.sql("SELECT * FROM memory_provenance") == []
    undo(world.keeper(), run.id)
    assert store.sql("SELECT * FROM memory_provenance") == before


def test_a_shared_entry_that_was_imported_again_is_skipped_alone(world, store):
    clashing, plain = due(store, share_external_id="x"), due(store)
    run = purge(world.keeper())
    store.add(TRIVIA, share_external_id="x")
    assert undo(world.keeper(), run.id).skipped == {clashing: "unique_clash"}
    assert store.row(plain)


def test_the_widened_store_comes_through_a_purge_and_its_undo(world):
    source = needs_shared("data/stores/mneme-0.6.9-widened")
    folder = shutil.copytree(source, world.root / "widened", copy_function=shutil.copyfile)
    folder.chmod(0o700)
    store, ids = MnemeStore(folder, None), json.loads((source / "ids.json").read_bytes())
    before = store.rows(), store.sql("SELECT * FROM memory_provenance")
    run = purge(world.keeper(memory_dir=folder))
    assert {decision.memory for decision in run.decisions} == {ids["arch"], ids["arch_imp"]}
    assert store.sql("PRAGMA foreign_key_check") == []
    undo(world.keeper(), run.id)
    assert (store.rows(), store.sql("SELECT * FROM memory_provenance")) == before
