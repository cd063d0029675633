"""What a failure says, and what it does not."""

import sqlite3
from contextlib import closing, suppress

import pytest

from jobs.core.errors import KeeperError
from jobs.persona.switch import use_persona
from jobs.purge.job import purge
from jobs.undo.job import undo
from jobs.wording.problems import describe_error
from tests.support.deciding import archive
from tests.support.stores import ALLERGY, TRIVIA

PRIVATE = {"title": "private title", "content": "private body"}


def flip_a_bit(path):
    assert b"private" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"private", b"private"[:-1] + bytes([ord("e") | 0x80])))


def test_a_flipped_bit_in_the_ledger_puts_no_text_in_the_log(world):
    run = archive(world, world.store.add(PRIVATE))
    flip_a_bit(world.data / "ledger.db")
    with pytest.raises(KeeperError):
        undo(world.keeper(), run.id)
    assert world.logged("job.failed", reason="ledger_damaged")
    assert "privat" not in str(world.lines)


@pytest.mark.parametrize("damaged", ["ledger", "store", "removed"])
def test_a_damaged_schema_that_quotes_a_memory_puts_no_text_in_the_log(world, damaged):
    world.store.add(TRIVIA, archived=1, days_ago=40)
    run = purge(world.keeper())
    paths = {"ledger": world.data / "ledger.db", "store": world.store.path}
    with closing(sqlite3.connect(paths.get(damaged, world.data / "removed.db"))) as db:
        db.executescript(
            "PRAGMA writable_schema=ON; INSERT INTO sqlite_master VALUES ('table', 'private', 'x', 0, 'private')"
        )
    with suppress(KeeperError):
        undo(world.keeper(), run.id)
    assert world.logged("job.failed")
    assert "private" not in str(world.logged("job.failed")).replace(str(world.root), "")


def test_any_other_message_of_sqlite_is_replaced_by_its_code():
    with pytest.raises(sqlite3.Error) as caught, closing(sqlite3.connect(":memory:")) as db:
        db.execute("SELECT body_of_a_memory")
    message = describe_error(KeeperError("ledger_error", path="ledger.db", cause=caught.value), "en")
    assert "SQLITE_ERROR" in message
    assert "body_of_a_memory" not in message


def test_a_mirror_that_cannot_be_written_names_the_changes_and_the_run(world):
    world.store.add_all([ALLERGY | {"tags": ["persona:a"]}, ALLERGY])
    world.store.write_mirror()
    (world.store.folder / ".preferences.md.keeper-draft").mkdir()  # root ignores a read-only folder
    output = world.cli("persona", "use", "b", code=1)
    with world.keeper().ledger() as ledger:
        assert f"Run {ledger.runs.latest('persona').id} had already made these changes: hide 1." in output


def test_a_secret_in_a_title_is_masked_in_the_log(world):
    secret = "sk-" + "a1B2c3D4" * 5
    world.store.add(ALLERGY, title=f"key {secret}", tags=["persona:a"])
    use_persona(world.keeper(log_titles=True), "b")
    assert world.logged("decision")[0]["title"].startswith("key ")
    assert secret not in str(world.lines)
