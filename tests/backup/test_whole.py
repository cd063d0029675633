"""What a backup must hold, what it must not, and what a restore must not bring back."""

import json
import os
import shutil
import tarfile
from pathlib import Path

import pytest

from jobs.backup.job import back_up
from jobs.backup.manifest import Item
from jobs.backup.restore_plan import plan_restore
from jobs.backup.restoring import restore_backup
from jobs.core.errors import KeeperError
from jobs.engine.removed import removed_entries
from jobs.engine.vanishing import notice_vanished
from jobs.erase.job import erase, finish_erasures
from jobs.purge.job import purge
from jobs.triage.job import triage
from jobs.undo.job import restore
from tests.support.deciding import archive
from tests.support.stores import ALLERGY, PROJECT, TRIVIA

PRIVATE = {"title": "私事", "content": "用户去年做过一次心脏手术。"}
DAY = "2026/12/2026-12-05-日记.md"


def backed_up(world, shelf):
    back_up(world.keeper())
    world.clock.advance(seconds=2)
    return max(shelf.glob("*.tar.gz"))


def members(file):
    with tarfile.open(file) as tar:
        return {member.name: tar.extractfile(member).read() for member in tar}


def close_dsh(world):
    for plugin in world.plugins:
        if plugin.process.returncode is None:
            plugin.stop()
            finish_erasures(world.keeper())
    world.set(store_access="direct")


def go_back(world, file, losing=()):
    close_dsh(world)
    for folder in losing:
        shutil.rmtree(folder)
    keeper = world.keeper()
    return restore_backup(keeper, plan_restore(keeper, file))


def removed(world):
    notice_vanished(keeper := world.keeper())
    with keeper.ledger() as ledger:
        return {entry.memory.id for entry in removed_entries(keeper, ledger)}


@pytest.mark.parametrize("state", ["visible", "archived by us", "purged", "disputed in the mirror"])
@pytest.mark.parametrize("loses_volume", [False, True])
def test_an_entry_erased_since_the_backup_is_erased_again(world, shelf, state, loses_volume):
    others = world.store.rows()
    key = world.store.add(PRIVATE)
    if state in ("archived by us", "purged"):
        archive(world, key, "reviewed", "user")
    if state == "purged":
        world.clock.advance(days=31)
        purge(world.keeper())
    if state == "disputed in the mirror":
        world.store.write_mirror()
        world.store.edit_mirror("preferences.md", "一次心脏", "两次心脏")
        world.store.update(key, content=PRIVATE["content"] + "恢复得不错。")
    file = backed_up(world, shelf)
    assert "心脏".encode() in b"".join(members(file).values())
    erase(world.keeper(), key)
    assert (shelf / "erased-ids.txt").read_text() == f"{key}\n"

    assert go_back(world, file, losing=[world.data] if loses_volume else []).erased_again == (1, [])

    assert world.store.rows() == others
    files = [path for path in world.root.rglob("*") if path.is_file() and path != file]
    assert [path for path in files if "心脏".encode() in path.read_bytes()] == []
    assert (world.data / "erased-ids.txt").read_text() == f"{key}\n"


def test_an_entry_that_comes_back_with_erased_text_in_it_is_named(world, shelf):
    key, other = world.store.add_all(
        [PRIVATE, {"title": "近况", "content": PRIVATE["content"] + "现在爱跑步。"}]
    )
    file = backed_up(world, shelf)
    world.store.update(other, content="现在爱跑步。")
    erase(world.keeper(), key)
    close_dsh(world)
    assert f"Edit or erase them: {other}" in world.cli("backup", "restore", file, "--yes")


def test_mnemes_keys_stay_out_and_a_restore_says_what_to_enter_again(world, shelf):
    old, key, token = (f"{name}-" + "q7" * 12 for name in ("old", "key", "token"))
    vector, api = {"enabled": True, "model": "m", "apiKey": key}, {"port": 8790, "token": token}
    vector["baseUrl"] = f"https://me:{key}@embed.example/v1?key={key}"
    for name, value in ("vector", {"apiKey": old * 400}), ("vector", vector), ("external_api", api):
        world.store.sql("REPLACE INTO user_settings VALUES (?, ?)", name, json.dumps(value))
    world.store.sql("INSERT INTO user_settings VALUES ('profile', '我是小禾')")
    settings = world.store.sql("SELECT * FROM user_settings")
    file = backed_up(world, shelf)
    assert b"q7q7" not in b"".join(members(file).values())
    assert world.store.sql("SELECT * FROM user_settings") == settings
    close_dsh(world)
    said = world.cli("backup", "restore", file, "--yes")
    assert "no API key for mneme's vector search" in said
    assert "no token for mneme's external API" in said
    restored = {row["key"]: row["value"] for row in world.store.sql("SELECT * FROM user_settings")}
    assert json.loads(restored["vector"]) == vector | {"apiKey": "", "baseUrl": "https://embed.example/v1"}
    assert restored["profile"] == "我是小禾"


def test_a_hand_edit_that_waits_in_the_mirror_is_in_the_backup_once(world, shelf):
    (key,) = rows = world.store.rows()
    world.store.write_mirror()
    backed_up(world, shelf)
    world.store.edit_mirror("preferences.md", ALLERGY["content"], "用户对芒果和腰果过敏。")
    file = backed_up(world, shelf)
    assert backed_up(world, shelf) == file
    assert world.store.rows() == rows
    assert "腰果".encode() in members(file)["memories.jsonl"]
    go_back(world, file, losing=[world.store.folder, world.data])
    assert world.store.row(key)["content"] == "用户对芒果和腰果过敏。"
    with world.keeper().ledger() as ledger:
        assert ledger.choices.of("edited") == {key}


def test_an_edit_that_only_mneme_can_settle_comes_back_in_its_file(world, shelf):
    (key,) = world.store.rows()
    world.store.write_mirror()
    world.store.edit_mirror("preferences.md", ALLERGY["content"], "用户对腰果过敏。")
    world.store.update(key, content="用户对花生过敏。")
    mirror = world.store.mirror_files()
    go_back(world, backed_up(world, shelf), losing=[world.store.folder])
    assert world.store.mirror_files() == mirror


def test_removed_entries_are_carried_and_going_back_forgets_none_and_invents_none(world, shelf):
    early = world.store.add(TRIVIA, archived=1, days_ago=40)
    purge(world.keeper())
    file = backed_up(world, shelf)
    late = world.store.add(TRIVIA, archived=1, days_ago=40)
    purge(world.keeper())
    world.store.add(PROJECT)
    triage(world.keeper())
    go_back(world, file)
    assert removed(world) == {early, late}
    go_back(world, file, losing=[world.data])
    restore(world.keeper(), early)
    assert early in world.store.visible()


@pytest.mark.parametrize("seconds", [15032385535, -2147483648, 0])
def test_a_file_of_any_time_is_backed_up_and_restored(world, shelf, seconds):
    os.utime(world.diary / DAY, (seconds, seconds))
    modified = (world.diary / DAY).stat().st_mtime_ns
    go_back(world, backed_up(world, shelf), losing=[world.diary])
    assert (world.diary / DAY).stat().st_mtime_ns == modified


def test_a_file_that_may_not_be_read_is_left_out_with_a_warning(world, shelf, monkeypatch):
    def refusing(path, real=Item.of):
        if path == world.diary / DAY:
            raise PermissionError
        return real(path)

    monkeypatch.setattr(Item, "of", refusing)  # permissions do not bind root
    assert [name for name in members(backed_up(world, shelf)) if name.startswith("diary/")] == [
        "diary/我是谁.md"
    ]
    assert world.logged("backup.incomplete", count=1)


@pytest.mark.parametrize("change", ["edited", "deleted"])
def test_a_file_behind_a_linked_folder_is_restored_there(world, shelf, change):
    elsewhere = (world.diary / "2026").rename(world.root / "elsewhere")
    (world.diary / "2026").symlink_to(elsewhere)
    file = backed_up(world, shelf)
    (world.diary / DAY).write_text("后来的。", "utf-8")
    if change == "deleted":
        shutil.rmtree(elsewhere / "12")
    folders = go_back(world, file).set_aside_in
    assert (world.diary / "2026").is_symlink()
    assert (world.diary / DAY).read_text("utf-8") == "一些事。"
    set_aside = [path.read_text("utf-8") for folder in folders for path in Path(folder).glob("12/*.md")]
    assert set_aside == (["后来的。"] if change == "edited" else [])


@pytest.mark.parametrize("is_also_the_diary", [False, True])
def test_mnemes_folders_are_backed_up_and_restored(world, shelf, is_also_the_diary):
    files = {"diaries/2026/12-05.md": "日记".encode(), "documents/合同.pdf": b"%PDF\xff"}
    for name, data in files.items():
        (world.store.folder / name).parent.mkdir(parents=True)
        (world.store.folder / name).write_bytes(data)
    if is_also_the_diary:
        world.set(diary_dir=world.store.folder / "diaries")
    first = backed_up(world, shelf)
    (world.store.folder / "documents/合同.pdf").write_bytes(b"changed")
    (world.store.folder / "documents/later.md").write_bytes(b"later")
    assert backed_up(world, shelf) != first
    shutil.rmtree(world.store.folder / "diaries")
    go_back(world, first)
    assert {name: (world.store.folder / name).read_bytes() for name in files} == files
    assert (world.store.folder / "documents/later.md").exists()
    assert [path.read_bytes() for path in world.store.folder.glob("documents/.before-*/*")] == [b"changed"]


def test_a_damaged_file_of_removed_entries_goes_into_no_backup(world, shelf):
    world.store.add(TRIVIA, archived=1, days_ago=40)
    purge(world.keeper())
    path = world.data / "removed.db"
    data = path.read_bytes()
    path.write_bytes(data[:4096] + b"x" * 4096 + data[8192:])
    with pytest.raises(KeeperError) as failure:
        back_up(world.keeper())
    assert failure.value.code == "removed_damaged"
    assert not list(shelf.iterdir())


def test_a_user_with_no_diary_is_backed_up_and_restored(world, shelf):
    world.set(diary_dir="")
    rows = world.store.rows()
    go_back(world, backed_up(world, shelf), losing=[world.store.folder])
    assert world.store.rows() == rows
