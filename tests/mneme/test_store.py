import shutil
import sqlite3

import pytest

from jobs.core import host
from jobs.core.errors import KeeperError
from jobs.triage.job import triage
from tests.support.stores import PROJECT, TRIVIA


def failure(world):
    before = sorted(world.store.folder.glob("*"))
    with pytest.raises(KeeperError) as caught:
        triage(world.keeper())
    for plugin in world.plugins:
        plugin.stop()
    assert sorted(world.store.folder.glob("*")) == before
    assert len(world.logged("job.failed", reason=caught.value.code)) == 1
    return caught.value.code


def test_a_missing_folder_is_not_created(world):
    shutil.rmtree(world.store.folder)
    assert failure(world) == "memory_dir_missing"
    assert not world.store.folder.exists()


def test_a_missing_store_is_not_created(world):
    world.store.path.unlink()
    assert failure(world) == "store_missing"


@pytest.mark.parametrize(
    ("data", "code"), [(b"just some text, " * 100, "store_damaged"), (b"", "not_a_store")]
)
def test_a_file_that_is_no_store_is_named_and_left_as_it_is(world, data, code):
    world.store.path.write_bytes(data)
    assert failure(world) == code
    assert world.store.path.read_bytes() == data


def test_another_programs_database_is_refused(world):
    world.store.sql("ALTER TABLE memories RENAME COLUMN title TO heading")
    assert failure(world) == "not_a_store"


@pytest.mark.direct_only
@pytest.mark.parametrize("kind", ["fakeowner", "9p", "fuse.sshfs", "nfs4"])
def test_an_unsafe_mount_is_not_opened_unless_allowed(world, monkeypatch, kind):
    point = str(world.store.folder).replace(" ", "\\040")
    table = world.root / "mountinfo"
    table.write_text(
        f"2 1 0:2 / {point} rw shared:1 - {kind} host rw\n1 0 0:1 / / rw - ext4 disk rw\n", "utf-8"
    )
    monkeypatch.setattr(host, "MOUNT_TABLE", table)
    world.store.add(TRIVIA)
    assert failure(world) == "unsafe_mount"
    assert triage(world.keeper(allow_unsafe_mount=True)).counts == {"archive": 1}


@pytest.mark.parametrize(
    ("assignment", "reason"),
    [
        ("tags = 'a, b'", "bad_tags"),
        ("tags = '{\"a\": 1}'", "bad_tags"),
        ("tags = '[1]'", "bad_tags"),
        ("tags = '[\"\\ud83d\"]'", "bad_tags"),
        ("updated_at = 'yesterday'", "bad_time"),
        ("content = CAST(x'ff00fe' AS TEXT)", "bad_text"),
        ("importance = 'high'", "bad_number"),
    ],
)
def test_one_malformed_row_is_reported_and_the_rest_are_triaged(world, assignment, reason):
    bad, good = world.store.add_all([TRIVIA, PROJECT])
    world.store.write_mirror()
    world.store.sql(f"UPDATE memories SET {assignment} WHERE id = ?", bad)
    assert triage(world.keeper(), "schedule").skipped == {bad: reason}
    assert world.store.row(good)["type"] == "project" and bad in world.store.visible()
    assert not triage(world.keeper(), "schedule").skipped


def test_the_store_is_snapshotted_once_before_its_first_change(world):
    key = world.store.add(TRIVIA)
    schema = world.store.sql("SELECT sql FROM sqlite_master")
    triage(world.keeper())
    world.store.add(PROJECT)
    triage(world.keeper())
    (snapshot,) = (world.data / "snapshots").iterdir()
    assert sqlite3.connect(snapshot).execute("SELECT id, archived FROM memories").fetchall() == [(key, 0)]
    assert world.store.sql("SELECT sql FROM sqlite_master") == schema


@pytest.mark.parametrize(("schema", "archived"), [("0.6", 0), ("later", 1)])
def test_a_disposed_row_is_invisible_only_where_mneme_honours_that(world, schema, archived):
    world.use_schema(schema)
    key = world.store.add(TRIVIA, session_disposed_at="2026-01-01T00:00:00.000Z")
    triage(world.keeper())
    assert world.store.row(key)["archived"] == archived
