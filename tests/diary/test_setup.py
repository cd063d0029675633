import json
from pathlib import Path

import pytest

from jobs.core.errors import KeeperError
from jobs.diary.setup import add_first_files, missing_first_files
from jobs.diary.watch import DiaryWatch
from tests.support.world import saying


def contents(folder):
    return {path.name: path.read_text("utf-8") for path in folder.iterdir()}


def test_auto_init_uses_the_users_name_and_template_once(world):
    world.clock.set("2026-11-03T23:00Z")
    options = {"init_file_name": "{{date}}.md", "diary_template": "# {{date}} {{x}}", "tz": "Asia/Shanghai"}
    watch = DiaryWatch(world.keeper(diary_dir=world.diary, auto_init=True, **options))
    watch.check()
    world.clock.advance(days=1)
    watch.check()
    assert contents(world.diary) == {"2026-11-04.md": "# 2026-11-04 {{x}}\n"}


def test_memory_setup_adds_the_who_page_and_keeps_the_guide_in_every_turn(world):
    world.write_diary("2026-11-03-日记.md")
    DiaryWatch(world.keeper(memory_setup=True, person="小禾")).check()
    assert "小禾" in contents(world.diary)["我是谁.md"] and "日记的写法" in world.text("memory.md")


def test_init_never_overwrites_nor_shadows_a_file(world):
    world.write_diary("我是誰.md", text="原文")
    assert len(add_first_files(world.keeper())) == 1
    before = contents(world.diary)
    assert (
        "already" in world.cli("diary", "init")
        and contents(world.diary) == before
        and before["我是誰.md"] == "原文"
    )


def test_the_missing_first_files_are_named_without_making_their_folder(world):
    keeper = world.keeper(diary_dir=world.diary)
    missing = missing_first_files(keeper)
    assert not world.diary.exists()
    assert missing == add_first_files(keeper) != []


def test_init_refuses_a_root_a_strangers_folder_and_a_missing_parent(world):
    world.write_diary("README.md")
    for options, message in (
        ({}, "none is a diary entry"),
        ({"diary_dir": world.root / "disk" / "diary"}, "is missing"),
        ({"diary_dir": world.root / "empty", "diary_dir_on_host": "D:\\"}, "root of a file system"),
    ):
        with pytest.raises(KeeperError, check=saying(message)):
            add_first_files(world.keeper(**options))
    assert list(contents(world.diary)) == ["README.md"] and not (world.root / "empty").exists()


def test_an_imported_state_never_overwrites_a_verdict(world):
    world.write_diary("2026-11-03-日记.md", at="2020-01-01T00:00Z")
    world.cli("diary", "verdict", "unsure", "现有的")
    (old := world.root / "old.json").write_text("{", "utf-8")
    assert "not a state.json" in world.cli("diary", "import", old, code=1)
    old.write_text(
        '{"lastCheckMs": 1700000000000, "verdict": "yes", "reason": "旧的", "more": 1}', "utf-8-sig"
    )
    assert "--replace" in world.cli("diary", "import", old, code=1)
    world.cli("diary", "import", old, "--replace")
    assert json.loads(world.state.read_bytes()) == json.loads(old.read_bytes())
    assert "现有的" in "".join(contents(world.state.parent).values())


def test_rename_previews_then_backs_up_and_changes_names_only(world):
    renames = {
        "2026-11-3.md": "2026-11-03-日记.md", "20261104.md": "2026-11-04-日记.md", "2026年11月5日.md": "2026-11-05-日记.md",
        "2026.1.6 日记.md": "2026-01-06-日记.md", "2026-w5.md": "2026-W05-周记.md", "2026年3月.md": "2026-03-月记.md",
        "2025年记.md": "2025-年记.md",
    }  # fmt: skip
    refused = {
        "3-4-2026.md": "ambiguous_date", "2026113.md": "ambiguous_date", "2026-2-30.md": "impossible_date",
        "2026-1-1.md": "name_taken", "20260101.md": "name_taken", "2026-1-2.md": "name_taken",
        "2026-1-9 会议.md": "no_date",
    }  # fmt: skip
    for name in *renames, *refused, "2026-01-02-日記.md", "2026-12-01-日记.md":
        world.write_diary(name, text=name, at="2020-01-01T00:00Z")
    before = contents(world.diary)
    assert json.loads(world.cli("diary", "rename", "--json")) == {
        "renames": renames,
        "refused": refused,
        "backup": None,
    }
    assert contents(world.diary) == before

    backup = Path(json.loads(world.cli("diary", "rename", "--apply", "--json", code=1))["backup"])
    assert contents(world.diary) == {renames.get(name, name): text for name, text in before.items()}
    assert contents(backup) == {name: name for name in renames}
    assert {path.stat().st_mtime for path in world.diary.iterdir()} == {1577836800}
