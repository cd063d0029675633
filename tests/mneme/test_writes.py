"""Guarded operations. Each test runs directly and through the plugin."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jobs.core.errors import KeeperError
from jobs.mneme.references import References
from jobs.mneme.rows import Change
from jobs.mneme.store import open_database
from jobs.mneme.writing.operations import Delete, Insert, Require, Update
from jobs.mneme.writing.writes import write_changes, write_operations, write_setting
from jobs.wording.problems import describe_error
from tests.support.stores import ALLERGY, PROJECT, TRIVIA
from tests.support.world import needs_shared

DEPENDANTS = """
CREATE TABLE memory_provenance (memory_id TEXT NOT NULL REFERENCES memories ON DELETE CASCADE, seq INTEGER);
CREATE TABLE "odd `notes`" (id INTEGER PRIMARY KEY, about TEXT REFERENCES Memories(id) ON DELETE CASCADE, body BLOB);
CREATE TABLE remarks (note INTEGER REFERENCES "odd `notes`" ON DELETE CASCADE, weight REAL);
CREATE TABLE topics (name TEXT PRIMARY KEY, example TEXT REFERENCES memories ON DELETE SET NULL);
CREATE TABLE pairs (a TEXT REFERENCES memories ON DELETE CASCADE, b TEXT REFERENCES memories ON DELETE CASCADE);
INSERT INTO memory_provenance VALUES ('a', 1), ('a', 1), ('b', 2), ('c', 3);
INSERT INTO "odd `notes`" VALUES (7, 'a', x'00ff');
INSERT INTO remarks VALUES (7, 0.5);
INSERT INTO topics VALUES ('food', 'a');
INSERT INTO pairs VALUES ('a', 'b');
INSERT INTO entities VALUES ('e', 'noodles', 'a');
INSERT INTO conflict_pending VALUES ('p', 'c', 'a');
"""


def run_script(world, script):
    with closing(sqlite3.connect(world.store.path)) as db:
        db.executescript(script)


def dump(world):
    with closing(sqlite3.connect(world.store.path)) as db:
        return sorted(line for line in db.iterdump() if "mirror_state" not in line)


def delete(world, *ids, scrub=False):
    """The outcomes, and the units that would put the rows back."""
    with world.keeper().store() as store:
        saved = References(store).rows_of(ids)
        undoing = [[Change(key, None, world.store.row(key), references=saved[key])] for key in ids]
        rows = store.images(ids)
        return write_changes(store, [[Change(key, rows[key], None)] for key in ids], scrub), undoing


def write(world, units):
    with world.keeper().store() as store:
        return write_changes(store, units)


def test_a_deletion_breaks_no_foreign_key_and_all_that_went_with_it_can_be_put_back(world):
    world.store.add_all([TRIVIA | {"id": key} for key in "abc"])
    run_script(world, DEPENDANTS)
    before = dump(world)
    outcomes, undoing = delete(world, "a", "b")
    assert outcomes == [None, None]
    assert world.store.sql("PRAGMA foreign_key_check") == []
    assert world.store.sql("SELECT * FROM memory_provenance") == [{"memory_id": "c", "seq": 3}]
    assert [line for line in dump(world) if "'a'" in line] == []
    assert write(world, undoing) == [None, None]
    assert dump(world) == before


def test_rows_that_an_earlier_release_left_behind_are_not_doubled(world):
    world.store.add_all([TRIVIA | {"id": key} for key in "abc"])
    run_script(world, DEPENDANTS)
    before = dump(world)
    with world.keeper().store() as store:
        undoing = Change("a", None, world.store.row("a"), references=References(store).rows_of(["a"])["a"])
    world.store.sql("DELETE FROM memories WHERE id = 'a'")
    assert write(world, [[undoing]]) == [None]
    assert dump(world) == before


def test_every_row_of_a_newer_store_can_be_deleted_and_put_back(world):
    shutil.copy(needs_shared("data/stores/mneme-0.6.9-widened/memory.db"), world.store.path)
    before = dump(world)
    _, undoing = delete(world, *world.store.rows())
    assert world.store.sql("SELECT * FROM memory_provenance") == []
    write(world, undoing)
    assert dump(world) == before
    with world.keeper().store() as store:
        assert References(store).unknown_tables() == []


@pytest.mark.parametrize("rule", ["", "ON DELETE RESTRICT", "DEFERRABLE INITIALLY DEFERRED"])
def test_a_memory_that_a_foreign_key_holds_on_to_stays(world, rule):
    held, free = world.store.add_all([TRIVIA, PROJECT])
    run_script(
        world, f"CREATE TABLE holds (m REFERENCES memories {rule}); INSERT INTO holds VALUES ('{held}')"
    )
    world.store.sql("INSERT INTO entity_relations VALUES ('r', ?)", held)
    assert delete(world, held, free)[0] == ["still_referenced", None]
    assert world.store.rows().keys() == {held}
    assert world.store.sql("SELECT memory_id FROM entity_relations") == [{"memory_id": held}]


def test_a_clash_skips_its_whole_unit_and_no_other(world):
    run_script(
        world,
        "ALTER TABLE memories ADD share_external_id; CREATE UNIQUE INDEX share ON memories (share_external_id)",
    )
    first, shared, last = world.store.add_all([TRIVIA, PROJECT | {"share_external_id": "x"}, TRIVIA])
    _, undoing = delete(world, first, shared, last)
    newer = world.store.add(ALLERGY, share_external_id="x")
    assert write(world, [undoing[0] + undoing[1], undoing[2]]) == ["unique_clash", None]
    assert world.store.rows().keys() == {newer, last}


def test_a_failed_guard_or_constraint_takes_back_what_its_unit_had_written(world):
    key = world.store.add(TRIVIA)
    retitle = Update("memories", {"id": key}, {"title": "x"})
    units = [
        [retitle, Require("memories", {"id": "gone"})],
        [retitle, Update("memories", {"id": key}, {"type": None})],
    ]
    with world.keeper().store() as store:
        assert write_operations(store, units) == ["changed_since", "constraint"]
    assert world.store.row(key)["title"] == TRIVIA["title"]


def test_any_value_is_stored_as_it_was_given_and_serves_as_a_guard(world):
    world.store.sql("CREATE TABLE cells (place, value)")
    cell = st.none() | st.text() | st.binary() | st.integers(-(2**63), 2**63 - 1) | st.floats(allow_nan=False)

    @settings(max_examples=8)
    @given(st.lists(cell, min_size=10, max_size=20))
    def check(drawn):
        values = [*drawn, "a\0b 😀", b"", 2**53 + 1, 3.0, float("-inf")]
        inserts = [Insert("cells", {"place": place, "value": value}) for place, value in enumerate(values)]
        with world.keeper().store() as store:
            write_operations(store, [inserts])
            assert repr([value for (value,) in store.query("SELECT value FROM cells")]) == repr(values)
            units = [[Require("cells", row.values), Delete("cells", row.values)] for row in inserts]
            assert write_operations(store, units) == [None] * len(values)

    check()


def test_a_row_can_be_named_by_its_rowid(world):
    run_script(
        world, "CREATE TABLE log (line); INSERT INTO log VALUES (1), (2), (3); DELETE FROM log WHERE line = 1"
    )
    with world.keeper().store() as store:
        ((rowid,),) = store.query("SELECT rowid FROM log WHERE line = 3")
        write_operations(store, [[Delete("log", {"rowid": rowid})]])
    assert world.store.sql("SELECT line FROM log") == [{"line": 2}]


def test_reads_see_our_own_writes_and_after_a_refresh_mnemes(world):
    with world.keeper().store() as store:
        write_setting(store, "current_persona", "ada")
        assert store.persona() == "ada"
        key = world.store.add(TRIVIA)
        store.refresh()
        assert store.ids() == {key}


def test_a_backup_holds_the_latest_writes_and_needs_no_wal(world):
    with world.keeper().store() as store:
        key = world.store.add(TRIVIA)
        store.back_up(world.root / "copy.db")
    with open_database(world.root / "copy.db", "ro") as copy:
        assert copy.ids() == {key}
        assert copy.query("PRAGMA journal_mode") == [("delete",)]


def test_erased_text_is_gone_from_every_file_once_dsh_has_closed(world):
    word = "一句要抹掉的话"
    key, _ = world.store.add_all([TRIVIA | {"content": word * 2000}, PROJECT])
    with closing(sqlite3.connect(world.store.path)) as mneme:
        mneme.execute("PRAGMA secure_delete=OFF")
        mneme.execute("UPDATE memories SET content = ? WHERE id = ?", [word, key])
        mneme.commit()
        delete(world, key, scrub=True)
        assert world.keeper().access.is_open_elsewhere()
        assert not world.keeper().access.compact()
    for plugin in world.plugins:
        plugin.stop()
    assert not world.keeper().access.is_open_elsewhere()
    assert world.keeper().access.compact()
    assert [
        path for path in world.root.rglob("*") if path.is_file() and word.encode() in path.read_bytes()
    ] == []


def test_an_error_does_not_repeat_what_sqlite_said(world):
    key = world.store.add(TRIVIA)
    run_script(
        world, "CREATE TRIGGER t AFTER DELETE ON memories BEGIN SELECT json_extract('{}', old.title); END"
    )
    with pytest.raises(KeeperError) as caught:
        delete(world, key)
    assert caught.value.code == "store_error"
    assert TRIVIA["title"] not in describe_error(caught.value, "en")
    assert world.store.visible() == {key}


def test_unknown_tables_that_point_at_memories_are_named(world):
    run_script(
        world, DEPENDANTS + "CREATE TABLE hunches (source_memory_id); CREATE TABLE other (memory_limit)"
    )
    with world.keeper().store() as store:
        assert References(store).unknown_tables() == ["hunches", "odd `notes`", "pairs", "topics"]
