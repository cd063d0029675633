"""mneme logs every recall in the store. That is no change, and is not copied."""

import pytest

from jobs.mneme.access.direct import LOG_TABLES
from jobs.mneme.store import open_database
from tests.support.stores import ALLERGY
from tests.support.world import wait_for

BOTH_WAYS = pytest.mark.parametrize("way", ["direct", "plugin"])
THROUGH_PLUGIN = pytest.mark.parametrize("way", ["plugin"])


@pytest.fixture
def key(world):
    world.store.sql("CREATE TABLE recall_runs (id INTEGER PRIMARY KEY AUTOINCREMENT, query TEXT)")
    world.store.sql("CREATE INDEX by_query ON recall_runs (query)")
    if (
        "last_accessed_at"
        not in world.store.sql("SELECT sql FROM sqlite_master WHERE name = 'memories'")[0]["sql"]
    ):
        world.store.sql("ALTER TABLE memories ADD last_accessed_at TEXT")
    return world.store.add(ALLERGY)


def take_a_turn(world):
    world.store.sql("INSERT INTO recall_runs (query) VALUES ('what was typed')")
    world.store.sql("UPDATE memories SET last_accessed_at = random()")


def files(world, pattern):
    return sorted((world.data / "store").glob(pattern))


def token(world):
    """Through the plugin, as of the report after next."""
    with world.keeper().store():
        for plugin in world.plugins:
            beat = plugin.report()["beat"]
            wait_for(lambda plugin=plugin, beat=beat: plugin.report()["beat"] > beat)
    return wait_for(lambda: world.keeper().access.change_token())


@BOTH_WAYS
def test_a_turn_with_no_save_is_no_change_and_an_edit_of_the_same_size_and_time_is(world, key):
    before = token(world)
    take_a_turn(world)
    assert token(world) == before
    world.store.sql("UPDATE memories SET content = replace(content, '芒果', '花生')")
    assert token(world) != before


@THROUGH_PLUGIN
def test_the_working_copy_lacks_the_logs_and_is_made_again_only_for_another_change(world, key):
    take_a_turn(world)
    world.store.sql("CREATE TABLE `odd ``name` (a PRIMARY KEY, b AS (a || 1), c) WITHOUT ROWID")
    world.store.sql("CREATE VIRTUAL TABLE words USING fts5(text)")
    with world.keeper().store() as store:
        (copy,) = files(world, "*.copy")
        assert b"what was typed" not in copy.read_bytes()
        take_a_turn(world)
        store.refresh()
        assert files(world, "*.copy") == [copy]
        world.store.sql("INSERT INTO `odd ``name` VALUES (x'00ff', 1.5)")
        store.refresh()
        assert store.query("SELECT a, c FROM `odd ``name`") == [(b"\0\xff", 1.5)]
    assert world.plugins[0].send("read", {})["copy"]["without"] == list(LOG_TABLES)


@THROUGH_PLUGIN
def test_a_query_on_a_log_and_a_backup_see_all_of_it_and_leave_no_whole_copy(world, key):
    take_a_turn(world)
    with world.keeper().store() as store:
        store.back_up(world.root / "saved.db")
        assert store.ids() == {key}
        assert not files(world, "*.whole")
        take_a_turn(world)
        assert store.query("SELECT count(*) FROM recall_runs") == [(2,)]
    assert not files(world, "*.whole")
    with open_database(world.root / "saved.db", "ro") as saved:
        assert saved.query("SELECT query FROM recall_runs") == [("what was typed",)]
