import json
import shutil
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jobs.core.errors import KeeperError
from jobs.diary.changes import Changes
from jobs.diary.layers import Diary
from jobs.diary.scanning import scan_folder
from jobs.diary.watch import DiaryWatch
from tests.support.world import saying

DAY = "2026-11-03-日记.md"
OPENING = "记忆有更新，按层读一遍，再做判断"


@pytest.fixture
def watch(world):
    world.write_diary(DAY, "我是谁.md", at="2020-01-01T00:00Z")
    return DiaryWatch(world.keeper())


def write_state(world, text=None, **values):
    world.state.parent.mkdir(exist_ok=True)
    world.state.write_bytes(text if text is not None else json.dumps(values).encode())


def state(world):
    return json.loads(world.state.read_bytes())


def revision(world):
    return int(world.text("reminder.md").split("keeper-reminder ")[1].split()[0])


def reminder(world, now, *names, **settings):
    world.clock.set(now)
    world.write_diary(*names)
    return DiaryWatch(world.keeper(**settings)).check().reminder


def test_names_are_recognised_in_both_scripts_and_never_guessed(world):
    good = [
        "我是誰.md",
        "2026-年記.md",
        "2026-11-月记.md",
        "2026-W53-週記.md",
        "2026-W01-周記.md",
        DAY,
        "2024-02-29-日記.md",
    ]
    odd = [
        "2026-02-30-日记.md",
        "2025-W53-周记.md",
        "2026-13-月记.md",
        "0000-年记.md",
        "2026-11-03-日记 (conflict).md",
        "a.MD",
    ]
    world.write_diary(
        *good, *odd, f".{DAY}.swp", f".{DAY}.icloud", f"~${DAY}", f"{DAY}~", f"._{DAY}", "a.txt"
    )
    (world.diary / "folder.md").mkdir()
    diary = Diary.of(scan_folder(world.diary))
    assert (sorted(diary.names), diary.unrecognised) == (sorted(good), sorted(odd))


def test_the_reading_list_has_its_windows_and_caps_the_other_changes(world):
    days = [f"2026-{month}-{day:02}-日记.md" for month in (10, 11) for day in range(1, 19)]
    weeks = [f"2026-W{week}-周记.md" for week in range(40, 47)]
    months = [f"2026-{month:02}-月记.md" for month in range(6, 11)]
    text = reminder(world, "2026-11-18T13:00Z", *days, *weeks, *months, "2024-年记.md", "2025-年记.md")
    windows, others = text.split("范围之外")
    listed = [
        line.split("/")[-1].removesuffix("【有更新】")
        for line in windows.splitlines()
        if line.endswith("【有更新】")
    ]
    assert text.startswith(OPENING) and listed == ["2025-年记.md", *months[-3:], *weeks[-4:], *days[-7:]]
    assert others.count("【有更新】") == 20 and "另有 15 个" in others and "还没有这一页" in windows


def test_with_no_recent_day_the_newest_is_listed_under_its_host_path(world):
    text = reminder(
        world,
        "2027-03-03T13:00Z",
        DAY,
        "2026-01-01-日记.md",
        diary_dir_on_host="D:\\我的 日记\\",
        language="en",
    )
    assert f"Days:\n- D:\\我的 日记\\{DAY} [changed]\nAlso changed" in text and str(world.diary) not in text


def test_settings_shape_the_reminder_and_stay_text(world):
    options = {
        "question": "{person}还好吗 {{ 7*7 }}",
        "questions": "问{person}甲\n乙",
        "person": "小禾",
        "self": "阿木",
    }
    text = reminder(world, "2026-11-03T13:00Z", DAY, intimate_mode=True, diary_guide="自己的写法", **options)
    for part in "1. 问小禾甲\n2. 乙", "小禾还好吗 {{ 7*7 }}", "你是「阿木」", "第一人称", "自己的写法":
        assert part in text
    assert "日记的写法" in reminder(world, "2026-11-03T13:00Z", diary_guide=True)
    assert "写法" not in reminder(world, "2026-11-03T13:00Z", diary_guide=False)


@pytest.mark.parametrize(
    ("now", "wanted"),
    [
        ("2026-11-04T11:59+08:00", []),
        ("2026-11-05T11:59+08:00", ["2026-11-04-日记.md"]),
        ("2026-11-05T17:59+08:00", []),
        ("2026-11-05T18:00+08:00", ["2026-11-05-日记.md"]),
        ("2026-11-30T13:00+08:00", ["2026-11-月记.md"]),
        ("2027-01-03T13:00+08:00", ["2026-W53-周记.md"]),
        ("2026-12-31T13:00+08:00", ["2026-12-月记.md", "2026-年记.md"]),
    ],
)
def test_nudges_follow_the_users_zone(world, now, wanted):
    reminder(world, now, DAY, tz="Asia/Shanghai", diary_guide=False)
    text = DiaryWatch(world.keeper()).record_verdict("unsure", "太少").reminder
    assert [line.split("/")[-1] for line in text.splitlines()[1:]] == wanted


def test_the_relation_is_confirmed_rechecked_and_broken_without_showing_past_reasons(world, watch):
    write_state(world, lastCheckMs=0, note="mine", relation={"extra": 1})
    watch.record_verdict("yes", "独特的理由", "搭档")
    since = state(world)["relation"]["since"]
    world.write_diary(DAY)
    text = watch.check().reminder
    assert "已确认的关系：搭档" in text and "not-yet" not in text and "独特的理由" not in text
    with pytest.raises(KeeperError, check=saying("yes, broken")):
        watch.record_verdict("unsure", "理由")
    world.clock.advance(days=1)
    watch.record_verdict("yes", "仍然如此", "搭档")
    assert state(world)["relation"] == {"extra": 1, "label": "搭档", "status": "confirmed", "since": since}
    watch.record_verdict("broken", "吵架了")
    world.write_diary(DAY)
    assert "not-yet" in watch.check().reminder and state(world)["note"] == "mine"
    with world.keeper().ledger() as ledger:
        assert [verdict["reason"] for verdict in ledger.inbox.verdicts(9)] == [
            "吵架了",
            "仍然如此",
            "独特的理由",
        ]
    assert "理由" not in json.dumps(world.lines, ensure_ascii=False) and DAY not in json.dumps(
        world.lines, ensure_ascii=False
    )


def test_a_verdict_with_no_reason_is_refused_however_it_comes(world, watch):
    watch.check()
    with pytest.raises(KeeperError, check=saying("concrete reason")):
        watch.record_verdict("yes", " ")
    write_state(world, lastCheckMs=time.time() * 1000, verdict="yes", reason="")
    assert watch.check().changed and world.logged("verdict.refused")


@pytest.mark.parametrize("dated", ["2019-01-01T00:00Z", "2099-01-01T00:00Z"], ids=["synced", "future"])
def test_a_file_with_an_odd_time_reminds_once_even_across_a_restart(world, watch, dated):
    watch.record_verdict("unsure", "理由")
    world.write_diary("2026-11-04-日记.md", at=dated)
    assert DiaryWatch(world.keeper()).check().changed == ["2026-11-04-日记.md"]
    watch.record_verdict("unsure", "理由")
    assert not DiaryWatch(world.keeper()).check().changed


def test_an_edit_after_the_reminder_was_shown_reminds_again_and_an_outdated_verdict_is_refused(world, watch):
    watch.check()
    shown = revision(world)
    world.write_diary(DAY, text="后来加的。")
    assert watch.record_verdict("unsure", "理由", shown=shown).changed == [DAY]
    assert state(world)["lastCheckMs"] < (world.diary / DAY).stat().st_mtime * 1000
    assert not watch.record_verdict("unsure", "理由", shown=revision(world)).changed
    with pytest.raises(KeeperError, check=saying("later reminder")):
        watch.record_verdict("broken", "迟到的", shown=shown)


@pytest.mark.parametrize(
    "stated",
    [
        lambda now: int(now * 1000),
        int,
        lambda now: int(now * 1000) + 3_600_000,
        lambda now: 9e15,
        lambda now: str(int(now)),
    ],
    ids=["right", "seconds", "an hour ahead", "far future", "text"],
)
def test_a_direct_write_is_honoured_and_its_wrong_time_silences_nothing(world, watch, stated):
    for text in "第一次", "第二次又":
        assert watch.check().changed
        time.sleep(0.05)
        write_state(world, lastCheckMs=stated(time.time()), verdict="unsure", reason="理由")
        assert not watch.check().changed
        time.sleep(0.05)
        world.write_diary(DAY, text=text)
    assert DiaryWatch(world.keeper()).check().changed == [DAY]


def test_an_old_plugins_state_is_taken_as_it_is_even_with_a_bom(world, watch):
    values = {
        "lastCheckMs": 1_700_000_000_000,
        "verdict": "yes",
        "reason": "旧的",
        "relation": {"label": "朋友", "status": "confirmed", "since": 1},
    }
    write_state(world, saved := json.dumps(values, indent=1).replace("\n", "\r\n").encode("utf-8-sig"))
    view = watch.check()
    assert not view.changed and view.state.confirmed and world.state.read_bytes() == saved


@pytest.mark.parametrize("damaged", [b"", b'{"lastCheckMs": 17', b"[]", b"\xb0\xa1"])
def test_a_damaged_state_is_set_aside_and_counts_as_never_judged(world, watch, damaged):
    watch.record_verdict("unsure", "理由")
    write_state(world, damaged)
    assert len(watch.check().changed) == 2 and world.logged("state.damaged")
    assert [path.read_bytes() for path in world.state.parent.iterdir()] == [damaged]
    assert f"set aside as {next(world.state.parent.iterdir()).name}" in world.cli("diary", "check")


@pytest.mark.parametrize(
    ("status", "since"),
    [("Confirmed.", 1793707286), (" confirmed ", "1793707286776"), ("ｃｏｎｆｉｒｍｅｄ", 1793707286776.0)],
)
def test_a_relation_as_a_model_writes_it_reads_as_a_clean_one(world, watch, status, since):
    write_state(
        world, verdict="Yes", reason="理由", relation={"label": "朋友", "status": status, "since": since}
    )
    shown = world.cli("diary", "check")
    assert "Last verdict: yes" in shown and "朋友, confirmed since 2026-11-03" in shown


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("我是 {{name}}\r\n".encode("utf-8-sig"), "全文：\n\n我是 {{name}}\n"),
        (b"x" * 262_145, "超过 256 KB"),
        ("我".encode("utf-16"), "不是 UTF-8"),
    ],
    ids=["bom", "large", "utf-16"],
)
def test_memory_md_carries_the_who_page_or_says_why_not(world, page, expected):
    world.clock.set("2026-11-09T13:00Z")
    world.write_diary(DAY, "2026-11-02-日记.md")
    (world.diary / "我是谁.md").write_bytes(page)
    DiaryWatch(world.keeper()).check()
    assert expected in world.text("memory.md") and world.text("memory.md").endswith(f"日记：\n- {DAY}\n")
    DiaryWatch(world.keeper(memory_injection=False)).check()
    assert world.text("memory.md") == ""


@pytest.mark.parametrize("leaves_mount_point", [True, False])
def test_an_unplugged_disk_gives_a_notice_and_no_fresh_start(world, watch, leaves_mount_point):
    watch.record_verdict("unsure", "理由")
    away = shutil.move(world.diary, world.root / "away")
    if leaves_mount_point:
        world.diary.mkdir()
    with pytest.raises(KeeperError, check=saying("Reconnect")):
        DiaryWatch(world.keeper(auto_init=True, memory_setup=True)).check()
    assert "暂时无法访问" in world.text("reminder.md") and not list(world.diary.glob("*"))
    away.replace(world.diary)
    assert not watch.check().changed and "无法访问" not in world.text("reminder.md")


def test_an_idle_poll_writes_and_logs_nothing(world, watch):
    world.clock.set("2026-11-03T13:00Z")
    watch.check()
    before = len(world.lines), {path: path.stat().st_mtime_ns for path in world.data.rglob("*")}
    time.sleep(0.02)
    watch.check()
    assert before == (len(world.lines), {path: path.stat().st_mtime_ns for path in world.data.rglob("*")})


@given(
    st.lists(
        st.one_of(
            st.tuples(st.sampled_from("abc"), st.integers(-(10**6), 10**6)),
            st.sampled_from(["show", "answer"]),
        )
    )
)
@settings(max_examples=300)
def test_a_file_is_pending_exactly_while_no_verdict_has_answered_for_its_last_edit(steps):
    changes, files, edited, shown, answered = Changes("folder", seen={}), {}, {}, None, -1
    for tick, step in enumerate(steps):
        now = 10**9 + tick // 3
        if isinstance(step, tuple):
            files[step[0]], edited[step[0]] = ((now + step[1]) * 10**6, tick), tick
        changes.notice(dict(files), 0, now)
        if step == "show":
            shown = tick, changes.revision
        elif step == "answer" and shown:
            changes.answer(shown[1], now)
            answered = shown[0]
        assert changes.pending.keys() == {name for name, when in edited.items() if when > answered}


def test_a_secret_on_the_who_page_is_masked_for_the_model_and_stays_in_the_file(world):
    page = "我叫小禾。家里的门禁密码是 482913。"
    world.write_diary("我是谁.md", text=page)
    DiaryWatch(world.keeper()).check()
    assert "我叫小禾。家里的门禁密码是 ••••••。" in world.text("memory.md")
    assert (world.diary / "我是谁.md").read_text("utf-8") == page
