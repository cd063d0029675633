import io
import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from jobs.backup.job import back_up
from jobs.backup.restore_plan import plan_restore
from jobs.backup.restoring import restore_backup
from jobs.core.errors import KeeperError
from jobs.diary.watch import DiaryWatch
from jobs.purge.job import purge
from jobs.settings.load import save
from jobs.triage.job import triage
from jobs.undo.job import undo
from tests.support.stores import LONG, PROJECT, SHORT, TRIVIA, MnemeStore
from tests.support.world import saying

pytestmark = pytest.mark.direct_only
DAY = "2026/12/2026-12-05-日记.md"


@pytest.fixture
def archive(world, shelf):
    back_up(world.keeper())
    return next(shelf.iterdir())


def restore(world, archive, **settings):
    keeper = world.keeper(**settings)
    return restore_backup(keeper, plan_restore(keeper, archive)).set_aside_in


def files(world):
    ours = [path for path in world.root.rglob("*") if not {"logs", "locks"} & set(path.parts)]
    return {path: path.read_bytes() for path in ours if path.is_file()}


def repacked(archive, change):
    """An archive whose members, as (header, data), have been through `change`."""
    with tarfile.open(archive) as tar:
        members = [(member, tar.extractfile(member).read()) for member in tar]
    with tarfile.open(archive, "w:gz") as tar:
        for member, data in change(members):
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return archive


def with_manifest(members, change):
    manifest = json.loads(members[0][1])
    change(manifest)
    return [(members[0][0], json.dumps(manifest).encode()), *members[1:]]


def test_on_a_new_machine_pins_undo_and_the_verdict_work_and_the_diary_is_unchanged(world, shelf):
    keeper = world.keeper()
    world.store.add_all([SHORT, LONG])
    pinned, purged = world.store.add_all([TRIVIA | {"archived": 1}] * 2, days_ago=90)
    world.cli("pin", pinned)
    visible = world.store.visible()
    merge, purging = triage(keeper), purge(keeper)
    world.store.add(PROJECT | {"archived": 1}, days_ago=90)
    purge(keeper)  # which drops the first purge's whole snapshot
    assert world.store.visible() < visible
    assert world.store.row(purged) is None
    DiaryWatch(keeper).record_verdict("yes", "理由", "搭档")
    save(keeper.volume, {"person": "小禾"})
    back_up(keeper)
    for folder in world.data, world.diary, world.state.parent, world.store.folder:
        shutil.rmtree(folder)

    home = world.root / "new home"
    world.set(data_dir=home / "data", memory_dir=home / ".dsh/memory", diary_dir=home / "日记")
    world.set(state_file=home / "data/state.json")
    assert "is restored" in world.cli("backup", "restore", next(shelf.iterdir()).name, "--yes")

    world.clock.advance(days=3)
    keeper, store = world.keeper(), MnemeStore(home / ".dsh/memory", None)
    view = DiaryWatch(keeper).check()
    assert view.changed == []
    assert view.state.confirmed
    assert keeper.settings.person == "小禾"
    purge(keeper)
    assert store.row(pinned)
    undo(keeper, purging.id)
    assert store.row(purged)["content"] == TRIVIA["content"]
    undo(keeper, merge.id)
    assert store.visible() == visible
    assert not [line for line in world.lines if line["level"] != "info"]


def test_going_back_sets_aside_what_it_replaces_and_keeps_later_entries(world, shelf):
    world.store.add_all([SHORT, LONG])
    DiaryWatch(world.keeper()).record_verdict("unsure", "先前的")
    back_up(world.keeper())
    rows = world.store.rows()
    triage(world.keeper())
    world.write_diary(DAY, "2026-12-06-日记.md", text="后来的。")
    DiaryWatch(world.keeper()).record_verdict("not-yet", "后来的")
    os.utime(world.diary / "我是谁.md")
    later = world.store.rows()

    memory, verdict, diary, volume = map(Path, restore(world, next(shelf.iterdir())))

    assert world.store.rows() == rows
    assert MnemeStore(memory, None).rows() == later
    assert (world.diary / DAY).read_text("utf-8") == "一些事。"
    assert (diary / DAY).read_text("utf-8") == "后来的。"
    assert "not-yet" in (verdict / "state.json").read_text("utf-8")
    assert (volume / "ledger.db").exists()
    assert DiaryWatch(world.keeper()).check().changed == ["2026-12-06-日记.md"]
    assert purge(world.keeper()).result == "ok"


def test_an_old_wal_and_mirror_cannot_revert_the_restored_store(world, archive):
    rows = world.store.rows()
    crash = "import os, sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.execute(sys.argv[2]); db.commit(); os._exit(0)"
    world.store.write_mirror("A")
    world.store.edit_mirror("preferences.md", "用户对芒果过敏。", "改坏了。")
    subprocess.run(
        [sys.executable, "-c", crash, world.store.path, "UPDATE memories SET title = '坏'"], check=True
    )
    aside = Path(restore(world, archive)[0])
    assert {path.name for path in world.store.folder.iterdir()} == {"memory.db", aside.name}
    assert world.store.rows() == rows
    assert MnemeStore(aside, None).sql("SELECT title FROM memories") == [{"title": "坏"}]
    assert (aside / "preferences.md").exists()


def test_a_ruined_store_and_ledger_do_not_stand_in_the_way(world, archive):
    rows = world.store.rows()
    for path in world.store.path, world.data / "ledger.db":
        path.write_bytes(b"ruined" * 1000)
    restore(world, archive)
    assert world.store.rows() == rows
    assert purge(world.keeper()).result == "ok"


def test_without_a_yes_it_only_previews(world, archive):
    world.write_diary(DAY, text="后来的。")
    before = files(world)
    assert f"Diary files in {world.diary}: write 1, set aside 1" in world.cli(
        "backup", "restore", archive, "--dry-run"
    )
    assert "Add --yes" in world.cli("backup", "restore", archive, code=2)
    assert files(world) == before


def test_it_refuses_while_dsh_has_the_store_open(world, archive):
    later = world.store.add(PROJECT)
    with closing(sqlite3.connect(world.store.path)) as dsh:
        dsh.execute("SELECT count(*) FROM memories").fetchall()
        assert "Quit it" in world.cli("backup", "restore", archive, "--yes", code=1)
    assert world.store.row(later)


def test_through_the_plugin_it_backs_up_while_dsh_runs_and_restores_once_it_is_closed(
    world, shelf, start_plugin
):
    plugin, keeper = start_plugin(), world.keeper(store_access="plugin")
    world.store.add_all([SHORT, LONG])
    visible, merge = world.store.visible(), triage(keeper)
    back_up(keeper)
    back_up(keeper)
    (archive,) = shelf.iterdir()
    world.store.add(PROJECT)
    with pytest.raises(KeeperError, check=saying("Quit it")):
        restore(world, archive)
    plugin.stop()
    restore(world, archive)
    start_plugin()
    undo(keeper, merge.id)
    assert world.store.visible() == visible
    assert purge(keeper).result == "ok"


def test_it_refuses_beside_the_runner(world, archive):
    with world.keeper().volume.lock_file("serve"), pytest.raises(KeeperError, check=saying("runner is up")):
        restore(world, archive)


def test_a_flipped_bit_or_a_cut_is_refused(world, archive):
    sound, keeper, chance = archive.read_bytes(), world.keeper(), random.Random(1)
    # Apart from gzip's header, whose time and system nothing reads, and the padding before its checksum.
    places = [*chance.sample(range(10, len(sound) - 200), 60), len(sound) - 6, len(sound) - 1]
    manifest = plan_restore(keeper, archive).manifest
    for place in places:
        archive.write_bytes(sound[:place])
        with pytest.raises(KeeperError, check=saying("damaged")):
            plan_restore(keeper, archive)
        archive.write_bytes(sound[:place] + bytes([sound[place] ^ 4]) + sound[place + 1 :])
        try:
            assert plan_restore(keeper, archive).manifest == manifest  # deflate can say one thing in two ways
        except KeeperError as error:
            assert error.code in ("backup_damaged", "backup_foreign", "backup_unsafe", "backup_newer")


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (lambda members: members[:-1], "backup_damaged"),
        (lambda members: [*members, members[-1]], "backup_damaged"),
        (
            lambda members: [*members[:-1], (members[-1][0], members[-1][1].replace(b"1", b"2"))],
            "backup_damaged",
        ),
        (lambda members: members[1:], "backup_foreign"),
        (lambda members: with_manifest(members, lambda found: found.update(files=None)), "backup_damaged"),
        (lambda members: with_manifest(members, lambda found: found.update(format=3)), "backup_newer"),
        (
            lambda members: with_manifest(members, lambda found: found.update(ledger_format=99)),
            "backup_newer",
        ),
    ],
)
def test_an_archive_that_differs_from_its_manifest_changes_nothing(world, archive, change, code):
    repacked(archive, change)
    before = files(world)
    with pytest.raises(KeeperError) as refusal:
        restore(world, archive)
    assert refusal.value.code == code
    assert files(world) == before


@pytest.mark.parametrize(
    "name", ["../out.md", "diary/../out.md", "diary/{root}/out.md", "{root}/out.md", "keeper/token", None]
)
def test_a_path_that_leaves_the_target_or_a_link_is_refused(world, archive, name):
    def change(members):
        member = next(member for member, _ in members if member.name == "diary/我是谁.md")
        if name is None:
            member.type, member.linkname = tarfile.SYMTYPE, str(world.root / "out.md")
            return members
        old, member.name, member.pax_headers = member.name, name.format(root=world.root), {}
        return with_manifest(
            members, lambda found: found["files"].update({member.name: found["files"].pop(old)})
        )

    repacked(archive, change)
    before = files(world)
    with pytest.raises(KeeperError, check=saying("leaves the folders")):
        restore(world, archive)
    assert files(world) == before


def test_nothing_is_written_through_a_link_that_the_files_did_not_come_from(world, archive):
    rows = world.store.rows()
    world.store.add(PROJECT)
    shutil.rmtree(world.diary / "2026")
    (elsewhere := world.root / "elsewhere").mkdir()
    (world.diary / "2026").symlink_to(elsewhere)
    assert "linked folder are LEFT OUT" in world.cli("backup", "restore", archive, "--yes")
    assert not list(elsewhere.iterdir())
    assert world.store.rows() == rows


def test_a_restore_that_fails_half_way_is_taken_back(world, archive):
    world.store.add(PROJECT)
    shutil.rmtree(world.diary / "2026")
    (world.diary / "2026").write_text("a file where a folder must go")
    before = files(world)
    with pytest.raises(KeeperError, check=saying("taken back")):
        restore(world, archive)
    assert files(world) == before


def test_what_has_no_folder_here_or_is_offloaded_is_left_out_and_said_to_be(world, archive):
    (world.diary / "我是谁.md").rename(world.diary / ".我是谁.md.icloud")
    assert plan_restore(world.keeper(), archive).left_out == ["offloaded"]
    assert plan_restore(world.keeper(diary_dir=""), archive).left_out == ["diary"]


def test_odd_file_names_come_back_as_they_were(world, shelf):
    names = [os.fsdecode(b"\xc8\xd5\xbc\xc7.md"), "长" * 80 + ".md", "a\\b: c\n.md", "-rf"]
    world.write_diary(*names)
    back_up(world.keeper())
    restore(world, next(shelf.iterdir()), diary_dir=world.root / "new")
    assert {path.name for path in (world.root / "new").iterdir()} == {*names, "我是谁.md", "2026"}


@pytest.mark.parametrize("text", ['{"person": "小', '{"purgeDays": -3}', '{"unheardOf": 1}'])
def test_damaged_saved_settings_do_not_stand_in_the_way(world, shelf, text):
    save(world.keeper().volume, {"person": "小禾"})
    back_up(world.keeper())
    (world.data / "settings.json").write_text(text, "utf-8")
    world.cli("backup", "restore", next(shelf.iterdir()), "--yes")
    assert world.keeper().settings.person == "小禾"


def test_after_a_restore_an_unplugged_backup_disk_still_fails_loudly(world, shelf, archive):
    restore(world, archive)
    archive.unlink()
    with pytest.raises(KeeperError, check=saying("now has none")):
        back_up(world.keeper())


def test_a_backup_on_the_day_of_a_restore_spares_the_archive_restored_from(world, shelf, archive):
    restore(world, archive, data_dir=world.root / "new home")
    world.store.add(PROJECT)
    back_up(world.keeper())
    assert archive.exists()
    assert len(list(shelf.iterdir())) == 2
