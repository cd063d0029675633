"""Diaries as people keep them: in subfolders, in Traditional characters, and in synced folders."""

import json
import os
import shutil
from datetime import datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jobs.core.errors import KeeperError
from jobs.diary.layers import Diary
from jobs.diary.scanning import scan_folder
from jobs.diary.setup import add_first_files
from jobs.diary.texts import nudges
from jobs.diary.watch import DiaryWatch
from tests.support.world import saying

DAY = "2026-12-05-日记.md"
PRECISE_NS = 1_600_000_001_623_456_789


def write(world, *names, **options):
    for name in names:
        (world.diary / name).parent.mkdir(parents=True, exist_ok=True)
    world.write_diary(*names, **options)


def judged(world, *names):
    write(world, *names)
    for name in names:
        os.utime(world.diary / name, ns=(PRECISE_NS, PRECISE_NS))
    watch = DiaryWatch(world.keeper())
    watch.record_verdict("unsure", "理由")
    return watch


def offload(path):
    return path.rename(path.with_name(f".{path.name}.icloud"))


def test_an_entry_in_a_subfolder_is_listed_and_counts_for_today(world):
    world.clock.set("2026-12-05T19:00Z")
    write(world, f"2026/12/{DAY}")
    text = DiaryWatch(world.keeper(diary_dir_on_host="D:\\日记")).check().reminder
    assert f"D:\\日记\\2026\\12\\{DAY}【有更新】" in text
    assert "今天的日记还没写" not in text


def test_init_starts_no_second_diary_beside_one_in_subfolders(world):
    write(world, f"2026/12/{DAY}", "关于/我是谁.md")
    assert add_first_files(world.keeper()) == []


def test_hidden_folders_and_link_loops_are_skipped_and_a_deep_folder_is_named(world):
    write(world, f"a/b/c/{DAY}", f"a/b/c/d/{DAY}", f".trash/{DAY}", f"@eaDir/{DAY}")
    (outside := world.root / "elsewhere").mkdir()
    (outside / "2025-年记.md").touch()
    links = {
        "loop": ".",
        "a/up": "../..",
        "latest": "a/b",
        "self.md": "self.md",
        "2025": outside,
        "z": outside,
    }
    for name, target in links.items():
        (world.diary / name).symlink_to(target)
    diary = Diary.of(scan_folder(world.diary))
    assert diary.names == ["2025/2025-年记.md", f"a/b/c/{DAY}"]
    assert diary.unrecognised == ["a/b/c/d/", "self.md → ?"]


def test_init_refuses_a_diary_that_lies_too_deep_to_read(world):
    write(world, f"a/b/c/d/{DAY}")
    with pytest.raises(KeeperError, check=saying("none is a diary entry")):
        add_first_files(world.keeper())


@pytest.mark.parametrize(
    ("names", "now", "wanted"),
    [
        ([f"2026/12/{DAY}"], "2027-01-01", ["2027/01/2027-01-01-日记.md"]),
        ([f"2026年/12月/{DAY}", "2026年/9月/2026-09-01-日记.md"], "2027-01-01", ["2027年/1月/2027-01-01-日记.md"]),
        ([f"Journal/2026-12 December/{DAY}"], "2027-01-01", ["Journal/2027-01 January/2027-01-01-日记.md"]),
        ([f"2026/十二月/{DAY}"], "2027-01-01", ["2027/一月/2027-01-01-日记.md"]),
        (["2026/12/12/2026-12-12-日记.md"], "2027-01-02", ["2027/01/02/2027-01-02-日记.md"]),
        (["2026/2026-12/2026-12-12-日记.md"], "2027-01-02", ["2027/2027-01/2027-01-02-日记.md"]),
        ([f"2026/Q4/{DAY}"], "2027-01-01", ["2027/Q1/2027-01-01-日记.md"]),
        ([DAY, "2025/2025-12-05-日记.md"], "2027-01-01", ["2027-01-01-日记.md"]),
        (["2026/12/2026-12-31-日记.md"], "2026-12-31", ["2026/12/2026-12-月记.md", "2026/2026-年记.md"]),
        (["2027-01-03-日记.md", "周/2026/2026-W01-周记.md"], "2027-01-03", ["周/2026/2026-W53-周记.md"]),
        (["2026-12-06-日記.md"], "2026-12-06", ["2026-W49-週記.md"]),
        (["2026-12-06-日記.md", "2026-W48-周記.md"], "2026-12-06", ["2026-W49-周記.md"]),
        (["我是誰.md"], "2027-01-01", ["2027-01-01-日記.md"]),
    ],
)  # fmt: skip
def test_nudges_follow_the_layout_and_the_script(names, now, wanted):
    due = nudges(Diary.of(names), datetime.fromisoformat(f"{now}T20:00Z"))
    assert [name for _, name in due] == wanted


@pytest.mark.parametrize("language", ["zh", "en"])
def test_a_traditional_diary_is_taught_no_simplified_name(world, language):
    write(world, "2026/12/2026-12-05-日記.md")
    DiaryWatch(world.keeper(language=language)).check()
    told = world.text("reminder.md") + world.text("memory.md")
    assert "YYYY/MM/YYYY-MM-DD-日記.md" in told
    assert "记.md" not in told
    assert "谁.md" not in told
    assert add_first_files(world.keeper()) == ["我是誰.md"]


def test_an_offloaded_file_is_never_asked_for_nor_shadowed(world):
    world.clock.set("2026-12-05T19:00Z")
    write(world, ".我是誰.md.icloud", f"2026/.{DAY}.icloud", "2026/2026-12-04-日记.md")
    DiaryWatch(world.keeper(language="en", auto_init=True, memory_setup=True)).check()
    for text in world.text("reminder.md"), world.text("memory.md"):
        assert "please write" not in text.lower()
        assert "not write it afresh" in text
    assert not list(world.diary.glob("*.md"))


def test_offloading_and_downloading_change_nothing(world):
    watch = judged(world, DAY)
    stub = offload(world.diary / DAY)
    assert watch.check().changed == []
    stub.rename(world.diary / DAY)
    assert watch.check().changed == []


def test_two_who_pages_draw_a_warning_and_a_deeper_copy_stays_out_of_the_prompt(world):
    write(world, "我是谁.md", "我是誰.md")
    write(world, "旧/我是谁.md", text="过时的")
    assert DiaryWatch(world.keeper()).check().diary.warnings == ["who_page_twice"]
    assert world.logged("diary.warning", level="warning", reason="who_page_twice")
    assert "过时的" not in world.text("memory.md")


@pytest.mark.parametrize(
    ("time_ns", "reminds"),
    [
        (1_600_000_001_000_000_000, False),
        (1_600_000_002_000_000_000, False),
        (1_600_000_000_000_000_000, False),
        (1_600_000_001_623_000_000, False),
        (1_600_000_001_623_456_700, False),
        (1_600_000_001_923_456_789, True),
        (1_600_000_004_000_000_000, True),
    ],
)
def test_a_rounded_time_is_no_change_but_a_quick_edit_of_the_same_size_is(world, time_ns, reminds):
    watch = judged(world, DAY)
    os.utime(world.diary / DAY, ns=(time_ns, time_ns))
    assert bool(watch.check().changed) == reminds


def test_filing_an_entry_into_a_subfolder_is_no_change(world):
    watch = judged(world, DAY)
    (world.diary / "2026").mkdir()
    (world.diary / DAY).rename(world.diary / "2026" / DAY)
    assert watch.check().changed == []


@pytest.mark.parametrize("same_place", [False, True])
def test_in_a_copied_diary_only_what_was_edited_counts_as_changed(world, same_place):
    judged(world, *(f"2026-12-0{day}-日记.md" for day in range(1, 8)))
    copy = shutil.copytree(world.diary, world.root / "copy", copy_function=shutil.copyfile)
    (copy / DAY).write_text("多写了一些事。", "utf-8")
    if same_place:
        shutil.rmtree(world.diary)
        copy = copy.rename(world.diary)
    assert DiaryWatch(world.keeper(diary_dir=copy)).check().changed == [DAY]


@pytest.mark.parametrize("days", [5, 8])
def test_an_edit_of_the_same_size_is_told_from_a_sync_that_gives_every_file_a_new_time(world, days):
    names = [f"2026-12-0{day}-日记.md" for day in range(1, days + 1)]
    watch = judged(world, *names)
    world.write_diary(*names)
    world.write_diary(DAY, text="另些事。")
    assert watch.check().changed == [DAY]
    assert "些事" not in world.text("diary-changes.json")


def test_an_edit_of_the_same_size_is_told_from_a_rounded_time(world):
    watch = judged(world, DAY)
    (world.diary / DAY).write_text("另些事。", "utf-8")
    os.utime(world.diary / DAY, ns=(1_600_000_002_000_000_000,) * 2)
    assert watch.check().changed == [DAY]


def test_a_record_that_has_no_digests_opens_and_gains_them(world):
    judged(world, DAY)
    record = json.loads(world.text("diary-changes.json"))
    digests = record.pop("digests")
    (world.data / "diary-changes.json").write_text(json.dumps(record))
    assert DiaryWatch(world.keeper()).check().changed == []
    assert json.loads(world.text("diary-changes.json"))["digests"] == digests


def link_last_year(world):
    (outside := world.root / "elsewhere").mkdir()
    world.diary.mkdir()
    (world.diary / "2025").symlink_to(outside)
    return outside


def test_a_copied_diary_with_a_linked_subfolder_is_no_change(world):
    link_last_year(world)
    judged(world, DAY, "2025/2025-年记.md")
    copy = shutil.copytree(world.diary, world.root / "copy", symlinks=True, copy_function=shutil.copyfile)
    assert DiaryWatch(world.keeper(diary_dir=copy)).check().changed == []


def test_an_unreachable_link_draws_a_warning_and_its_return_is_no_change(world):
    outside = link_last_year(world)
    watch = judged(world, DAY, "2025/2025-年记.md")
    away = outside.rename(world.root / "away")
    assert watch.check().diary.warnings == ["link_unreachable"]
    assert "a link whose target cannot be reached" in world.cli("doctor")
    assert "2025 → ?" in world.cli("status")
    away.rename(outside)
    assert watch.check().changed == []


def test_a_diary_that_lies_wholly_behind_an_unreachable_link_is_unavailable(world):
    outside = link_last_year(world)
    watch = judged(world, "2025/2025-年记.md")
    shutil.rmtree(outside)
    with pytest.raises(KeeperError, check=saying("now empty or gone")):
        watch.check()


def test_rename_takes_weekdays_in_subfolders_and_refuses_a_wrong_one(world):
    renames = {
        "2026/12/2026-12-05-Saturday.md": f"2026/12/{DAY}",
        "2026-12-12 周六.md": "2026-12-12-日记.md",
        "2026年12月6日（星期日）.md": "2026-12-06-日记.md",
        "Mon, 2026-12-07.md": "2026-12-07-日记.md",
        "2026-12-13-周日-日记.md": "2026-12-13-日记.md",
    }
    refused = {
        "2026-12-08 周六.md": "wrong_weekday",
        "2026-12-14-money.md": "no_date",
        "2026-12 Sat.md": "no_date",
    }
    write(world, *renames, *refused, ".2026-12-9.md.icloud")
    done = json.loads(world.cli("diary", "rename", "--apply", "--json", code=1))
    assert done["renames"] == renames
    assert done["refused"] == refused | {"2026-12-9.md": "offloaded"}
    assert all((world.diary / new).exists() for new in renames.values())
    assert all(Path(done["backup"], old).exists() for old in renames)
    world.set(cli_language="zh")
    assert "2026-12-08 周六.md：未改名（星期几与日期对不上）" in world.cli("diary", "rename")


def test_a_record_in_format_1_opens_as_it_is(world):
    watch = judged(world, DAY)
    saved = json.loads(world.text("diary-changes.json"))
    record = {
        "folder": str(world.diary), "format": 1, "seen": {DAY: [PRECISE_NS, 12]}, "pending": {DAY: [5, 7]},
        "revision": 7, "judged_revision": 6, "checked_ms": 4, "state_mark": saved["state_mark"],
    }  # fmt: skip
    (world.data / "diary-changes.json").write_text(json.dumps(record))
    assert "keeper-reminder 7 " in watch.check().reminder


ODD = st.sampled_from(
    [None, "", "x", True, -5, 1.5, 10**30, float("nan"), [], {}, [1], {DAY: [None, 1]}, {DAY: [10**30, 1]}]
)


def test_no_value_in_the_saved_files_breaks_a_check_or_a_verdict(world):
    judged(world, DAY).record_verdict("yes", "理由", "朋友")
    paths = world.data / "diary-changes.json", world.state
    saved = [path.read_bytes() for path in paths]

    @given(st.data(), ODD)
    @settings(max_examples=60)
    def spoil(data, value):
        record, state = map(json.loads, saved)
        spoiled = data.draw(st.sampled_from([record, record, state, state["relation"]]))
        spoiled[data.draw(st.sampled_from(sorted(spoiled.keys() - {"format"})))] = value
        for path, values in zip(paths, (record, state), strict=True):
            path.write_text(json.dumps(values))
        world.write_diary(DAY, text="新写的一些事。", at="2099-01-01T00:00Z")
        watch = DiaryWatch(world.keeper())
        watch.check()
        assert watch.record_verdict("yes", "理由").changed == []

    spoil()
