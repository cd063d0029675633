"""Time, junk and secrets, through whole runs with no model."""

import json

import pytest

from jobs.language.timing.saving import Saving, saving_of
from jobs.review.backlog import backlog
from jobs.triage.job import triage
from tests.support.deciding import move
from tests.support.stores import ALLERGY, stamp

MEETING = {"title": "评审会", "content": "用户下周二下午三点开评审会", "importance": 5}
DENTIST = {"title": "牙科", "content": "用户明天下午三点去牙科复诊"}
SIGNED = "Commits end with a Signed-off-by line."
WIFI = {"title": "家里的网络", "content": "家里 Wi-Fi 的密码是 " + "Qing" + "shan#2031"}


def reasons(run):
    return [(decision.action, decision.reason) for decision in run.decisions if decision.writes]


@pytest.mark.parametrize("kind", ["preference", "project", "decision"])
@pytest.mark.parametrize(
    "entry", [MEETING, DENTIST, {"title": "Cold", "content": "The user has a cold these days"}]
)
def test_what_is_long_over_is_archived_whatever_its_importance(world, entry, kind):
    world.store.add(entry, type=kind, days_ago=60)
    assert reasons(triage(world.keeper(archive_expired=False), dry_run=True)) == []
    assert reasons(triage(world.keeper(archive_expired=True))) == [("archive", "expired")]


@pytest.mark.parametrize(
    ("days_ago", "grace", "archived"), [(8, 7, False), (9, 7, True), (1, 0, False), (2, 0, True)]
)
def test_the_grace_runs_from_the_end_of_the_last_day(world, days_ago, grace, archived):
    world.store.add(DENTIST, days_ago=days_ago, importance=1)
    triage(world.keeper(expiry_grace_days=grace))
    assert (not world.store.visible()) == archived


@pytest.mark.parametrize("days_apart", [3, 60])
def test_tomorrow_saved_on_two_days_is_two_appointments(world, days_apart):
    world.store.add(DENTIST, days_ago=days_apart)
    new = world.store.add(DENTIST, days_ago=0)
    assert "merge" not in triage(world.keeper()).counts
    assert new in world.store.visible()


def test_rewritten_text_is_read_against_the_day_of_rewriting(world):
    key = world.store.add(DENTIST, days_ago=60)
    history = [{"content": "用户牙疼", "source": "overwrite", "updated_at": stamp()}]
    world.store.update(key, content_history=json.dumps(history))
    assert reasons(triage(world.keeper())) == []


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(("appended_days_ago", "archived"), [(0, False), (30, True)])
def test_a_dated_append_is_read_against_its_own_day(world, appended_days_ago, archived, newline):
    key, when = world.store.add(DENTIST, days_ago=60), stamp(appended_days_ago)
    content = newline.join([DENTIST["content"], "", "---", f"[{when}] {DENTIST['content']}"])
    world.store.update(key, content=content, updated_at=when)
    triage(world.keeper())
    assert (not world.store.visible()) == archived


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_dated_append_is_no_rewriting(world, newline):
    key, when = world.store.add(DENTIST, days_ago=60), stamp(30)
    world.store.update(key, content=newline.join(["牙疼", "", "---", f"[{when}] 好了"]), updated_at=when)
    with world.keeper().store() as store:
        memory = store.find(key)
    assert saving_of(memory) == Saving(when, when, memory.created_at, rewritten=False)


def test_a_write_of_ours_is_no_new_saving(world):
    key = world.store.add(DENTIST, days_ago=60)
    move(world, key)
    assert reasons(triage(world.keeper())) == [("archive", "expired")]


@pytest.mark.parametrize(
    ("short", "extra"),
    [
        (SIGNED, "Superseded by the trailer bot."),
        ("Der Nutzer trinkt morgens Kaffee.", "Seit Mai nicht mehr."),
    ],
)
def test_a_newer_entry_does_not_vanish_into_an_older_one_that_says_more(world, short, extra):
    world.store.add(title="Note", content=f"{short} {extra}", type="project", days_ago=9)
    world.store.add(title="Note", content=short, type="project")
    assert reasons(triage(world.keeper())) == []
    assert [case.reason for case in backlog(world.keeper()).cases] == ["older_adds"]


def test_a_newer_entry_merges_into_an_older_one_that_only_adds_its_reason(world):
    older = world.store.add(title="通勤", content="用户骑车上班，因为路近。", days_ago=9)
    newer = world.store.add(title="通勤", content="用户骑车上班。")
    saved = world.store.row(newer)["updated_at"]
    triage(world.keeper())
    assert world.store.visible() == {older}
    assert world.store.row(older)["updated_at"][:10] == saved[:10]


@pytest.mark.parametrize("copy_days_ago", [9, 0])
@pytest.mark.parametrize("removed", ["，代码放在最后。", "，因为读得快。"])
def test_words_taken_out_in_an_edit_that_mneme_folded_in_do_not_come_back(world, removed, copy_days_ago):
    edited = world.store.add(title="回答", content="用户希望回答先给出例子" + removed, days_ago=9)
    world.store.update(edited, content="用户希望回答先给出例子。", updated_at=stamp(1))
    world.store.add(title="回答", content="用户希望回答先给出例子" + removed, days_ago=copy_days_ago)
    assert reasons(triage(world.keeper())) == []


@pytest.mark.parametrize("at_a_time", [28, 1])
def test_one_body_under_28_titles_ends_as_one_entry(world, at_a_time):
    titles = [
        *(f"{a}{b}" for a in ("回复", "沟通", "交流", "对话", "输出") for b in ("语言", "语言偏好", "用语", "语种")),
        "Reply language", "Chat language", "Chinese replies", "Language", "规则 1", "规则 2", "别用英文", "母语",
    ]  # fmt: skip
    for start in range(0, 28, at_a_time):
        world.store.add_all(
            {"title": t, "content": "用户希望用简体中文回复。"} for t in titles[start : start + at_a_time]
        )
        triage(world.keeper(), "activity")
    triage(world.keeper())
    assert len(world.store.visible()) == 1


def test_many_names_over_one_body_stay_apart(world):
    names = [a + b for a in "张李王赵" for b in "伟娜芳强"]
    world.store.add_all(
        {"type": "project", "title": name, "content": "每周三下午来上课，学费按月结清。"} for name in names
    )
    assert reasons(triage(world.keeper())) == []


@pytest.mark.parametrize("content", ["HEARTBEAT_OK", "", '{"facts": ['])
def test_junk_is_archived(world, content):
    world.store.add(title="Memory", content=content, importance=5)
    assert reasons(triage(world.keeper())) == [("archive", "junk")]


@pytest.mark.parametrize("kind", ["preference", "history"])
def test_a_secret_is_flagged_counted_and_left_as_it_is(world, kind):
    ids = world.store.add_all([WIFI | {"type": kind}] * 2)
    before, keeper = world.store.rows(), world.keeper()
    triage(keeper)
    assert {line["memory"] for line in world.logged("decision", action="keep", reason="secret")} == set(ids)
    assert world.store.rows() == before
    assert b"shan#2031" not in (world.data / "ledger.db").read_bytes()
    assert "shan#2031" not in world.cli("review", "--list") + world.cli("review", "--list", "--json")
    world.store.update(ids[0], archived=1)
    triage(keeper, "activity")
    with keeper.ledger() as ledger:
        assert ledger.seen.secrets() == 1


@pytest.mark.parametrize(
    "tie",
    [
        "CREATE TABLE pinned_memories AS SELECT ? AS memory_id, ? AS note",
        "CREATE TABLE differentiated_pairs AS SELECT ? AS memory_a, ? AS memory_b",
        "INSERT INTO conflict_pending (memory_a, memory_b) VALUES (?, ?)",
        "UPDATE memories SET superseded_by = ? WHERE id = ?",
    ],
)
def test_copies_that_mneme_has_pinned_parted_or_chained_do_not_merge(world, tie):
    world.store.sql("ALTER TABLE memories ADD COLUMN superseded_by")
    world.store.sql("ALTER TABLE conflict_pending ADD COLUMN resolved_at")
    ids = world.store.add_all([ALLERGY] * 2)
    assert "merge" in triage(world.keeper(), dry_run=True).counts
    world.store.sql(tie, *ids)
    assert reasons(triage(world.keeper())) == []


@pytest.mark.parametrize(
    ("title", "content"),
    [
        ("Baby", "The user's baby is due next Friday"),
        ("Berlin", "The user is flying to Berlin next Tuesday for good"),
        ("派出所", "用户明天下午三点去派出所把名字改成李明"),
        ("Meeting", "The user, a nurse, has a meeting tomorrow at 3pm"),
        ("Wife is Anna", "Dinner is booked for tomorrow at 7pm"),
        ("检查", "用户明天下午两点去产检"),
        ("用户姓王", "HEARTBEAT_OK"),
        ("Time", "UTC+05:30"),
        ("Tea", "The user likes tea."),
    ],
)
def test_a_lasting_fact_inside_an_errand_or_a_bare_note_stays(world, title, content):
    key = world.store.add(title=title, content=content, days_ago=40)
    triage(world.keeper())
    assert world.store.visible() == {key}
    assert "maybe_passing" not in [case.reason for case in backlog(world.keeper()).cases]


def test_a_lasting_entry_does_not_merge_into_one_that_will_expire(world):
    world.store.add(title="接孩子", content="用户下午三点接孩子。", days_ago=3)
    world.store.add(title="接孩子", content="用户下午三点接孩子。明天下午四点还要开会。")
    for _ in range(2):
        triage(world.keeper())
        world.clock.advance(days=30)
    assert any("接孩子" in world.store.row(key)["content"] for key in world.store.visible())


@pytest.mark.parametrize(
    "content",
    [
        "The user's daughter turns six next Tuesday",
        "The user's adoption is finalized next Monday",
        "用户下周三去领房产证",
        "User signs the lease on the Elm Street flat next Thursday",
        "The user's new piano is delivered next Monday at 9am.",
        "The user won't get the keys until next Friday.",
        "用户明天上午十点去提新车",
        "用户的房子直到下周五才能交付",
        "I use the Strava app to log my runs",
        "Dana completed a certificate course in data analysis",
    ],
)
def test_what_begins_or_leaves_a_fact_is_neither_changed_nor_questioned(world, content):
    world.store.add(title="", content=content, days_ago=90)
    assert reasons(triage(world.keeper())) == []
    assert backlog(world.keeper(), everything=False).cases == []


@pytest.mark.parametrize(
    "content",
    [
        "The user's knee replacement is booked for next Thursday",
        "The user will be a US citizen by next Friday",
        "The user has a call tomorrow to accept the job at Acme",
        "The user is due to become team lead next Monday",
        "用户明天下午去银行办房贷",
        "User is in rehab until the end of the month.",
        "The user's mother turns ninety tomorrow, remind him to call",
    ],
)
def test_a_dated_entry_that_may_leave_a_fact_is_not_archived(world, content):
    world.store.add(title="", content=content, days_ago=90)
    assert reasons(triage(world.keeper())) == []


@pytest.mark.parametrize(
    "content",
    [
        "用户到下周末为止都住在酒店",
        "用户本月在成都出差",
        "User is off coffee for the rest of this month",
        "用户下周五之前不方便接电话",
        "用户到月底都在家办公",
        "User works from home through next Wednesday.",
        "User is in Tokyo this month.",
    ],
)
def test_a_state_whose_stated_end_has_passed_goes_or_reaches_review(world, content):
    world.store.add(title="", content=content, days_ago=90)
    archived = [reason for _, reason in reasons(triage(world.keeper()))]
    assert archived + [case.reason for case in backlog(world.keeper()).cases] in (
        ["expired"],
        ["maybe_expired"],
    )


def test_an_entry_that_a_person_has_edited_is_asked_about_and_not_archived(world):
    key, keeper = world.store.add(DENTIST, days_ago=60), world.keeper()
    with keeper.ledger() as ledger:
        ledger.run("INSERT INTO choices VALUES (?, 'edited', '', ?)", key, stamp(50))
    assert reasons(triage(keeper)) == []
    assert [case.reason for case in backlog(keeper).cases] == ["maybe_expired"]
