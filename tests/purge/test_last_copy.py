"""Purge leaves in the store what reads as a lasting fact that no visible entry holds."""

import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jobs.core.memory import Memory
from jobs.persona.switch import use_persona
from jobs.purge.job import purge, purge_with_plan
from jobs.purge.plan import plan_from
from jobs.purge.risks import Facts
from jobs.retention import tidy
from jobs.triage.job import triage
from jobs.undo.job import restore
from tests.support.deciding import archive, fold
from tests.support.stores import ALLERGY, PROJECT, TRIVIA, stamp

FULLER = ALLERGY | {"content": "用户对芒果过敏，吃了嘴唇会肿。"}
REWORDED = {"title": "忌口", "content": "芒果是用户的过敏原。"}
HOMES = [{"title": "住处", "content": f"用户住在{city}。"} for city in ("成都", "杭州", "厦门")]


def later(world, days=31, **settings):
    """Purge after so many days. Returns the deleted ids, and the spared ones with their reasons."""
    world.clock.advance(days=days)
    run, plan = purge_with_plan(world.keeper(**settings))
    return {d.memory for d in run.decisions}, {entry.memory.id: entry.reason for entry in plan.spared}


@pytest.mark.parametrize("action", ["merge", "supersede"])
@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({}, None),
        ({"importance": 5, "type": "project"}, None),
        ({"content": REWORDED["content"] + "\n\n---\n[2026-01-01] 也对腰果过敏。"}, None),
        ({"content": "用户喜欢吃水果。"}, "survivor_changed"),
        ({"content": "芒果是用…", "_full_content": REWORDED["content"]}, "survivor_changed"),
        ({"archived": 1}, "survivor_gone"),
        ({"forgotten": 1}, "survivor_gone"),
        (None, "survivor_gone"),
    ],
)
def test_a_member_goes_only_while_its_survivor_stands_for_it(world, action, change, reason):
    member, survivor = world.store.add_all([ALLERGY, REWORDED])
    fold(world, member, survivor, action)
    if change is None:
        world.store.sql("DELETE FROM memories WHERE id = ?", survivor)
    else:
        world.store.update(survivor, **change)
    deleted, spared = later(world)
    assert deleted == (set() if reason else {member})
    assert spared.get(member) == reason


def test_a_spared_allergy_is_listed_and_can_be_restored(world):
    member, survivor = world.store.add_all([ALLERGY, FULLER], days_ago=50)
    world.clock.advance(days=-40)
    triage(world.keeper())
    world.store.update(survivor, content="用户喜欢吃水果。")
    assert f"spared  {member[:8]}  芒果过敏  (the entry that took its place" in world.cli(
        "purge", "--dry-run"
    )
    world.cli("restore", member[:8])
    assert world.store.visible() == {member, survivor}


def test_a_reworded_survivor_that_still_says_it_stands(world):
    member, survivor = world.store.add_all([ALLERGY, FULLER])
    fold(world, member, survivor)
    world.store.update(survivor, content="用户对芒果过敏，吃了会起疹子。")
    assert later(world) == ({member}, {})


def test_a_survivor_that_a_persona_switch_hides_stands(world):
    member, survivor = world.store.add_all([entry | {"tags": ["persona:a"]} for entry in (ALLERGY, REWORDED)])
    fold(world, member, survivor)
    use_persona(world.keeper(), "b")
    assert later(world) == ({member}, {})


def test_a_survivor_that_a_later_merge_rewords_stands_for_both(world):
    first, second, survivor = world.store.add_all([ALLERGY, FULLER, REWORDED])
    fold(world, first, survivor)
    fold(world, second, survivor, content="芒果会让用户嘴唇发肿。")
    assert later(world) == ({first, second}, {})


@pytest.mark.parametrize("actions", [("merge", "merge"), ("merge", "supersede"), ("supersede", "supersede")])
@pytest.mark.parametrize("broken", [None, "middle", "last"])
def test_a_chain_stands_only_if_every_link_does(world, actions, broken):
    first, middle, last = world.store.add_all(HOMES)
    fold(world, first, middle, actions[0])
    if broken == "middle":
        world.store.update(middle, content="用户养了一只猫。")
    fold(world, middle, last, actions[1])
    if broken == "last":
        world.store.update(last, content="用户养了一只猫。")
    assert later(world)[0] == {None: {first, middle}, "middle": {middle}, "last": set()}[broken]


def test_a_chain_holds_after_its_middle_has_been_purged(world):
    first, middle, last = world.store.add_all([HOMES[0] | {"importance": 5}, *HOMES[1:]])
    fold(world, first, middle, "supersede")
    fold(world, middle, last, "supersede")
    assert later(world, purge_max_importance=4)[0] == {middle}
    assert later(world, purge_max_importance=5)[0] == {first}


@pytest.mark.parametrize(
    ("action", "reason", "goes"),
    [("supersede", "expired", True), ("supersede", "reviewed", False), ("merge", "expired", False)],
)
def test_a_survivor_that_expired_stands_only_for_what_it_superseded(world, action, reason, goes):
    member, survivor = world.store.add_all([ALLERGY, REWORDED])
    fold(world, member, survivor, action)
    archive(world, survivor, reason)
    assert (member in later(world)[0]) == goes


def test_a_merge_is_still_judged_after_its_run_has_expired(world):
    kept, reworded, gone, survivor = world.store.add_all([ALLERGY, REWORDED, *HOMES[:2]])
    run = fold(world, kept, reworded)
    fold(world, gone, survivor, "supersede")
    triage(world.keeper())
    world.clock.advance(days=200)
    tidy(world.keeper())
    with world.keeper().ledger() as ledger:
        assert ledger.runs.get(run.id) is None
    world.store.update(reworded, content="用户喜欢吃水果。")
    assert later(world) == ({gone}, {kept: "survivor_changed"})


def test_what_was_restored_and_reworded_in_mneme_is_no_longer_ours(world):
    archive(world, key := world.store.add(TRIVIA))
    world.store.update(key, **ALLERGY)
    assert later(world) == (set(), {key: "last_copy"})


def test_mnemes_own_archive_loses_chatter_and_duplicates_but_no_lasting_fact(world):
    def archived(*entries):
        return set(world.store.add_all([entry | {"archived": 1} for entry in entries]))

    facts = archived({"title": "忌口", "content": "不吃香菜"}, {"title": "用手", "content": "左撇子"})
    unlike = archived(HOMES[0], {"title": "口味", "content": "用户喜欢吃辣。"}, HOMES[1])
    world.store.add_all(
        [FULLER, HOMES[0] | {"tags": ["persona:a"]}, {"title": "口味", "content": "用户不喜欢吃辣。"}]
    )
    world.store.add(HOMES[1], agent_scope="another")
    spent = archived(TRIVIA, ALLERGY, FULLER, FULLER)
    assert later(world) == (spent, dict.fromkeys(facts | unlike, "last_copy"))


def test_a_minor_note_on_some_work_goes_but_a_mistyped_personal_fact_stays(world):
    minor = {"type": "decision", "importance": 2, "archived": 1}
    note = world.store.add(PROJECT | minor)
    kept = world.store.add_all(
        [PROJECT | {"archived": 1}, minor | {"title": "用手", "content": "用户是左撇子。"}]
    )
    assert later(world) == ({note}, dict.fromkeys(kept, "last_copy"))


def test_two_archived_twins_do_not_vouch_for_each_other(world):
    world.store.add_all([ALLERGY | {"archived": 1}] * 2)
    assert later(world)[0] == set()


def test_the_scope_ours_leaves_all_that_others_archived(world):
    theirs, ours = world.store.add_all([TRIVIA | {"archived": 1}, TRIVIA])
    archive(world, ours, "reviewed", "user")
    assert later(world, purge_scope="ours")[0] == {ours}
    assert later(world, purge_scope="all")[0] == {theirs}


def test_a_preview_logs_each_spared_entry_without_its_text(world):
    key = world.store.add(ALLERGY, archived=1, days_ago=40)
    purge(world.keeper(), dry_run=True)
    assert world.logged("purge.spared", memory=key, reason="last_copy")
    assert "芒果" not in str(world.lines)
    restore(world.keeper(), key)
    assert world.store.visible() == {key}


def test_the_planner_needs_no_store(world):
    old = {"type": "preference", "archived": True, "updated_at": stamp(40)}
    facts = Facts([Memory("chatter", **TRIVIA, **old), Memory("fact", **ALLERGY, **old)])
    plan = plan_from(facts, world.keeper().settings, world.clock())
    assert [decision.memory for decision in plan.decisions] == ["chatter"]


steps = st.tuples(
    st.sampled_from(["merge", "merge", "reword", "delete", "archive", "purge"]),
    st.integers(0, 4),
    st.integers(0, 4),
)


@given(st.lists(steps, min_size=3, max_size=8))
@settings(max_examples=15)
def test_no_order_of_merges_and_edits_lets_purge_take_a_fact_that_nothing_visible_holds(world, sequence):
    shutil.rmtree(world.data, ignore_errors=True)
    world.use_schema("0.6")
    foods = ["芒果", "花生", "海鲜", "鸡蛋", "牛奶"]
    ids = world.store.add_all([{"title": "过敏", "content": f"用户对{food}过敏。"} for food in foods])
    for step, first, second in [*sequence, ("purge", 0, 0)]:
        rows, visible = world.store.rows(), world.store.visible()
        key, other = ids[first], ids[second]
        if step == "purge":
            shown = "".join(rows[each]["content"] for each in visible)
            deleted = "".join(rows[each]["content"] for each in later(world)[0])
            assert [food for food in foods if food in deleted and food not in shown] == []
        elif key not in visible:
            continue
        elif step == "merge" and other in visible - {key}:
            fold(world, key, other, content=f"{rows[other]['content']}\n{rows[key]['content']}")
        elif step == "reword":
            world.store.update(key, content="用户对花粉过敏。")
        elif step == "archive":
            world.store.update(key, archived=1)
        elif step == "delete":
            world.store.sql("DELETE FROM memories WHERE id = ?", key)


@pytest.mark.parametrize("change", [{"tags": '["persona:b"]'}, {"type": "summary"}, {"agent_scope": "x"}])
def test_a_survivor_that_fewer_readers_see_does_not_stand_for_its_member(world, change):
    member, survivor = world.store.add_all([ALLERGY, REWORDED])
    fold(world, member, survivor, "merge")
    world.store.update(survivor, **change)
    assert later(world) == (set(), {member: "survivor_changed"})


@pytest.mark.parametrize("reworded", [False, True])
def test_what_mneme_superseded_goes_only_while_its_successor_is_unchanged(world, reworded):
    world.store.sql("ALTER TABLE memories ADD COLUMN superseded_by")
    successor = world.store.add(REWORDED)
    old = world.store.add(ALLERGY, archived=1, superseded_by=successor)
    if reworded:
        world.store.update(successor, content="用户喜欢喝茶。")
    assert later(world)[0] == (set() if reworded else {old})


def test_pleasantries_and_narrated_turns_go_and_minor_standing_facts_stay(world):
    def archived(kind, *texts):
        entries = ({"type": kind, "title": t, "content": t, "importance": 1, "archived": 1} for t in texts)
        return set(world.store.add_all(entries))

    chatter = archived("preference", "好的", "哈哈哈", "Thanks!") | archived(
        "history", "用户打了个招呼", "Ran the tests."
    )
    archived("history", "Dad died yesterday", "用户的车牌尾号 7")
    archived(
        "project",
        "Spare key is under the blue pot",
        "The flat lease ends on 2029-08-31.",
        "房贷每月十五号扣款",
    )
    archived("decision", "We chose Postgres over Mongo because of transactions.")
    assert later(world)[0] == chatter
