import json

import pytest

from jobs.engine.apply import writing
from jobs.engine.pins import pin, unpin
from jobs.engine.run import start_run
from jobs.review.backlog import backlog
from jobs.review.settling import settle_all
from jobs.triage.job import count_new_entries, triage
from jobs.triage.planning.cases import ReviewAnswer
from jobs.triage.planning.known import Known
from jobs.triage.planning.plan import plan_triage
from tests.support.stores import ALLERGY, LONG, PROJECT, SHORT, TRIVIA, UNCLEAR

LIKES = {"title": "香菜", "content": "用户喜欢香菜。", "type": "project"}
DISLIKES = LIKES | {"content": "用户不喜欢香菜。"}


def test_each_decision_is_a_log_line_and_a_ledger_row_with_no_text_in_the_log(world):
    keep, archive, move, defer = world.store.add_all([ALLERGY, TRIVIA, PROJECT, UNCLEAR])
    keeper = world.keeper()
    triage(keeper)
    actions = {keep: "keep", archive: "archive", move: "move", defer: "defer"}
    assert {line["memory"]: line["action"] for line in world.logged("decision", dry_run=False)} == actions
    assert json.dumps(world.lines, ensure_ascii=False).isascii()
    with keeper.ledger() as ledger:
        records = {record.memory: record for record in ledger.decisions.search(limit=10)}
    assert {key: record.action for key, record in records.items()} == actions
    assert (records[move].before["type"], world.store.row(move)["type"]) == ("decision", "project")
    assert world.store.row(archive)["archived_at"] == world.store.row(archive)["updated_at"]


def test_an_unchanged_entry_is_logged_once(world):
    key, *_ = world.store.add_all([ALLERGY, UNCLEAR, LIKES, DISLIKES, SHORT, LONG, PROJECT])
    assert triage(world.keeper()).decisions
    assert not triage(world.keeper()).decisions
    world.store.update(key, content="用户对芒果和虾过敏。")
    assert [decision.memory for decision in triage(world.keeper(log_titles=True)).decisions] == [key]
    assert world.logged("decision")[-1]["title"] == ALLERGY["title"]


def test_a_dry_run_changes_nothing_and_foretells_the_real_run(world):
    world.store.add_all([ALLERGY, TRIVIA, PROJECT, SHORT, LONG])
    world.store.write_mirror()
    world.store.edit_mirror("preferences.md", TRIVIA["content"], "用户对荞麦过敏。")
    before = world.store.rows(), world.store.mirror_files()
    preview = triage(world.keeper(), dry_run=True)
    assert (world.store.rows(), world.store.mirror_files()) == before
    assert not list((world.data / "snapshots").iterdir())
    assert "archive" not in preview.counts
    assert preview.counts == triage(world.keeper()).counts


def test_a_merge_keeps_tags_importance_and_history_and_clears_vectors(world):
    vectors = {"embedding": "[1]", "embedding_model": "m", "content_hash": "h"}
    keeper = world.store.add(title="喝茶习惯", content="用户喜欢喝茶，常去茶馆。", tags=["b"], **vectors)
    member = world.store.add(title="喝茶", content="家里备着普洱。", tags=["a"], importance=5, **vectors)
    settle_all(world.keeper(), [ReviewAnswer("merge", (member,), keeper)])
    row = world.store.row(keeper)
    assert row["content"].endswith("家里备着普洱。")
    assert (row["tags"], row["importance"]) == ('["b","a"]', 5)
    assert [row[name] for name in vectors] == [None] * 3
    assert json.loads(row["content_history"])[0]["content"] == "用户喜欢喝茶，常去茶馆。"
    assert world.logged("decision", memory=member, action="merge", into=keeper)
    assert world.store.row(member)["embedding"] == "[1]"


@pytest.mark.parametrize(
    "difference",
    [
        {"tags": ["persona:a"]}, {"agent_scope": "a"}, {"workspace_scope": "w"}, {"sensitivity": "high"},
        {"type": "decision"}, {"source": "imported"}, {"_full_content": "全文"}, {"forgotten": 1},
    ],
)  # fmt: skip
def test_twins_never_merge_across_a_boundary(world, difference):
    world.store.add_all([ALLERGY, ALLERGY | difference])
    assert "merge" not in triage(world.keeper()).counts


@pytest.mark.parametrize("kind", ["summary", "document", "history", "constraint"])
def test_other_types_are_left_alone(world, kind):
    world.store.add_all([TRIVIA | {"type": kind}] * 2)
    assert not triage(world.keeper()).decisions


def test_an_oversized_entry_is_skipped_with_a_reason(world):
    world.store.add(TRIVIA, content="今天想吃面。" * 4000)
    assert [(d.action, d.reason) for d in triage(world.keeper()).decisions] == [("keep", "too_large")]


def test_a_merge_is_dropped_whole_if_one_row_changes_before_the_write(world):
    short, long = world.store.add_all([SHORT, LONG])
    with start_run(world.keeper(), "triage") as run, writing(run) as applier:
        plan = plan_triage(applier.store.visible().memories, run.keeper.settings, Known())
        world.store.update(short, content="刚刚改过。")
        before = world.store.rows()
        assert applier.apply(plan.changes) == []
    assert world.store.rows() == before
    assert run.skipped.keys() == {short, long}


def test_an_incremental_run_judges_new_entries_against_old_ones(world):
    old = world.store.add_all([LONG, LIKES, UNCLEAR])
    triage(world.keeper())
    new = world.store.add_all([SHORT | {"content": "用戶希望回答先給出例子"}, DISLIKES, TRIVIA])
    triage(world.keeper(), "activity")
    assert world.logged("decision", memory=new[0], into=old[0])
    assert world.logged("decision", memory=old[1], other=new[1])
    assert world.store.visible() == {*old, new[1]}
    assert backlog(world.keeper()).total == 2
    assert not triage(world.keeper()).decisions


def test_what_a_person_puts_back_in_mneme_is_not_triaged_away_again(world):
    archived, moved = world.store.add_all([TRIVIA, PROJECT])
    triage(world.keeper())
    world.store.update(archived, archived=0)
    world.store.update(moved, type="decision")
    assert triage(world.keeper()).counts == {"keep": 2}


def test_a_pin_exempts_an_entry_until_it_is_taken_off(world):
    trivia, short, _ = world.store.add_all([TRIVIA, SHORT, LONG])
    pin(world.keeper(), trivia[:8])
    pin(world.keeper(), short)
    assert triage(world.keeper()).counts.keys() == {"keep"}
    unpin(world.keeper(), trivia)
    assert triage(world.keeper()).counts == {"archive": 1}


@pytest.mark.parametrize(("trivia", "others", "held"), [(51, 0, True), (50, 0, False), (51, 153, False)])
def test_a_sweeping_scheduled_run_is_held_for_a_person(world, trivia, others, held):
    world.store.add_all([TRIVIA] * trivia + [ALLERGY | {"type": "history"}] * others + [PROJECT] * held)
    before = world.store.rows()
    run = triage(world.keeper(), "schedule")
    assert (
        (run.result == "held")
        == (world.store.rows() == before)
        == bool(world.logged("triage.held", level="error"))
        == held
    )
    if held:
        assert backlog(world.keeper()).total == trivia + 1
        triage(world.keeper(), "activity")
        assert world.store.rows() == before
        assert triage(world.keeper()).counts == {"archive": trivia, "move": 1}
        assert backlog(world.keeper()).total == 0


def test_a_global_rule_is_not_merged_into_an_entry_that_moves(world):
    rule = world.store.add(title="汇报", content="用户希望每步都汇报。")
    world.store.add(title="汇报", content="用户希望每步都汇报，这个项目改用看板。")
    assert triage(world.keeper()).counts == {"keep": 1, "move": 1, "defer": 1}
    assert rule in world.store.visible()
    assert world.store.row(rule)["type"] == "preference"


def test_words_that_a_person_edited_out_do_not_come_back_by_a_merge(world):
    edited = world.store.add(LONG, importance=5)
    world.store.add(LONG)
    world.store.write_mirror()
    heading = world.store.mirror_files()["preferences.md"].split(edited)[1].split(LONG["content"])[0]
    world.store.edit_mirror(
        "preferences.md", edited + heading + LONG["content"], edited + heading + SHORT["content"]
    )
    for dry_run in True, False, False:
        assert "merge" not in triage(world.keeper(), dry_run=dry_run).counts
    assert edited in world.store.visible()
    assert world.store.row(edited)["content"] == SHORT["content"]


@pytest.mark.parametrize("passes", [1, 3])
def test_entries_that_a_person_set_apart_never_meet_in_a_third(world, passes):
    first, second = world.store.add_all([SHORT, SHORT | {"content": "用户想要回答先给出例子。"}])
    settle_all(world.keeper(), [ReviewAnswer("distinct", (first, second))])
    world.store.add(LONG)
    for _ in range(passes):
        triage(world.keeper())
    assert len({first, second} & world.store.visible()) == 1


def test_text_that_grows_with_no_new_time_is_news_only_once(world):
    key = world.store.add(ALLERGY | {"type": "history"})
    keeper = world.keeper()
    triage(keeper)
    world.store.sql("UPDATE memories SET content = ? WHERE id = ?", "长" * 4000, key)
    triage(keeper, "activity")
    with keeper.store() as store, keeper.ledger() as ledger:
        assert count_new_entries(store, ledger) == (0, 0)
