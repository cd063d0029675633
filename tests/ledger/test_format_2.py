"""A volume and a backup written by the release at 1871ed1. format_2/write.py shows what was done in them."""

import hashlib
import io
import json
import shutil
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from jobs.backup.job import back_up
from jobs.backup.restore_plan import plan_restore
from jobs.backup.restoring import restore_backup
from jobs.backup.state import backup_state
from jobs.core.health import read_status
from jobs.diary.watch import DiaryWatch
from jobs.engine.removed import removed_entries
from jobs.erase.job import erase
from jobs.purge.job import purge
from jobs.retention import tidy
from jobs.undo.job import restore, undo
from tests.support.stores import LONG, TRIVIA

WRITTEN = Path(__file__).with_name("format_2")
DAY = "2026-01-31-日记.md"
ENTRIES = {"short", "long", "trivia", "project", "trait", "private", "allergy"}


@pytest.fixture
def installed(world):
    """The folders as that release left them."""
    shutil.rmtree(world.store.folder)
    folders = {"memory": world.store.folder, "ledger": world.data, "state": world.state.parent}
    for dump in WRITTEN.glob("*.sql"):
        (folder := folders.get(dump.stem, world.data / "snapshots")).mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(folder / f"{dump.stem}.db")) as db:
            db.executescript(dump.read_text("utf-8"))
    for name in "state", "status", "settings", "diary-changes":
        (folder := folders.get(name, world.data)).mkdir(exist_ok=True)
        text = (WRITTEN / f"{name}.json").read_text("utf-8").replace("/home/me", str(world.root))
        (folder / f"{name}.json").write_text(text, "utf-8")
    world.write_diary(DAY, at="2026-01-31T12:00:00Z")
    world.clock.set("2026-03-05T12:00Z")


@pytest.fixture
def archive(world, installed):
    """That release's manifest, with the checksums of the files as they have been rebuilt here."""
    manifest = json.loads((WRITTEN / "manifest.json").read_bytes())
    places = {"memory": world.store.folder, "keeper": world.data, "diary": world.diary}
    loose = {"state.json": world.state, "memories.jsonl": WRITTEN / "memories.jsonl"}
    members = {}
    for name, item in manifest["files"].items():
        top, _, rest = name.partition("/")
        members[name] = data = (loose.get(name) or places[top] / rest).read_bytes()
        item |= {"sha256": hashlib.sha256(data).hexdigest(), "size": len(data)}
    (shelf := world.root / "backups").mkdir()
    world.set(backup_dir=shelf)
    with tarfile.open(path := shelf / "dsh-keeper-20260304-120000-0a1b2c.tar.gz", "w:gz") as tar:
        for name, data in ({"manifest.json": json.dumps(manifest).encode()} | members).items():
            (header := tarfile.TarInfo(name)).size = len(data)
            tar.addfile(header, io.BytesIO(data))
    return path


@pytest.fixture(params=["volume", "backup"])
def opened(request, world, installed):
    if request.param == "backup":
        archive = request.getfixturevalue("archive")
        for folder in world.data, world.store.folder, world.diary, world.state.parent:
            shutil.rmtree(folder)
        restore_backup(world.keeper(), plan_restore(world.keeper(), archive))


def let_snapshots_expire(world):
    world.clock.advance(days=15)
    tidy(world.keeper())
    assert not list((world.data / "snapshots").iterdir())


def test_every_run_can_be_undone_after_the_snapshots_have_gone(world, opened):
    let_snapshots_expire(world)
    with world.keeper().ledger() as ledger:
        runs = ledger.column(
            "SELECT id FROM runs WHERE job IN ('triage', 'purge', 'persona') ORDER BY rowid DESC"
        )
    assert [undo(world.keeper(), run).skipped for run in runs] == [{}, {}, {}]
    assert world.store.visible() == ENTRIES
    assert world.store.row("long")["content"] == LONG["content"]
    assert world.store.row("project")["type"] == "decision"


def test_the_pin_the_verdict_and_the_settings_stand(world, opened):
    world.clock.advance(days=31)
    assert purge(world.keeper()).counts == {}
    view = DiaryWatch(world.keeper()).check()
    assert view.changed == []
    assert view.state.confirmed
    assert world.keeper().settings.person == "小禾"
    assert [line for line in world.lines if line["level"] != "info"] == []


def test_its_status_is_read(world, installed):
    assert read_status(world.keeper().volume)["heartbeatMs"] == 1772625600000


def test_its_purged_entries_are_taken_in_even_without_its_ledger(world, installed):
    (world.data / "ledger.db").unlink()
    let_snapshots_expire(world)
    restore(world.keeper(), "trivia")
    assert world.store.row("trivia")["content"] == TRIVIA["content"]


def test_its_backup_is_the_last_good_one_until_the_next(world, archive):
    def last_good():
        with world.keeper().ledger() as ledger:
            return backup_state(world.keeper(), ledger).last_good.path

    assert last_good() == archive
    back_up(world.keeper())
    assert last_good() != archive


def test_what_has_been_erased_since_does_not_come_back_with_its_backup(world, archive):
    for key in "private", "trivia":
        erase(world.keeper(), key)
    assert restore_backup(world.keeper(), plan_restore(world.keeper(), archive)).erased_again.entries == 2
    files = [path for path in world.root.rglob("*") if path.is_file()]
    assert [path for path in files if "心脏".encode() in path.read_bytes()] == []
    with world.keeper().ledger() as ledger:
        assert [entry.memory.id for entry in removed_entries(world.keeper(), ledger)] == ["short"]
