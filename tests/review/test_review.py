import json
import os
import pty
import subprocess
from itertools import pairwise

import pytest

from benchmarks.life import LIVES, score_life
from jobs.brief.job import build_brief
from jobs.brief.telling import ids_in_brief
from jobs.core.errors import KeeperError
from jobs.engine.pins import pin, unpin
from jobs.ledger.seen import OpenCase
from jobs.review.backlog import backlog, cases_of
from jobs.review.offers import merged_preview, offered
from jobs.review.settling import settle_all
from jobs.triage.job import triage
from jobs.triage.planning.cases import ReviewAnswer
from jobs.undo.job import undo
from tests.support.answering import settle
from tests.support.stores import UNCLEAR
from tests.support.world import COMMAND, saying

LIKES = {"title": "香菜", "content": "用户喜欢吃香菜。"}
DISLIKES = LIKES | {"content": "用户不喜欢吃香菜。"}
WATERING = [
    {"type": kind, "title": "浇花", "content": text}
    for kind, text in [
        ("project", "每周日给花浇水。"),
        ("decision", "每逢周日都要给花浇一次水。"),
        ("project", "花要在周日浇水。"),
    ]
]


def triaged(world, *entries):
    ids = [world.store.add(entry, days_ago=len(entries) - place) for place, entry in enumerate(entries)]
    triage(world.keeper())
    return ids


def queue(world, **options):
    return backlog(world.keeper(), everything=False, **options)


def test_a_contradiction_suggests_the_newer_entry_and_offers_no_merge(world):
    old, new = triaged(world, DISLIKES, LIKES)
    (case,) = queue(world).cases
    assert (case.reason, case.kind, [m.id for m in case.entries]) == (
        "differs_negation",
        "conflict",
        [old, new],
    )
    assert case.suggestion == ReviewAnswer("supersede", (old,), new, case.question)
    assert "merge" not in {answer.verb for answer in offered(case)}
    settle_all(world.keeper(), [case.suggestion])
    assert [world.store.row(key)["content"] for key in world.store.visible()] == [LIKES["content"]]


def test_contradictions_about_different_things_are_separate_cases(world):
    foods = "香菜", "芹菜", "洋葱"
    triaged(
        world,
        *(
            {"title": f"{food}口味", "content": f"用户{no}喜欢吃{food}。"}
            for food in foods
            for no in ("", "不")
        ),
    )
    assert sorted([m.title[:2] for m in case.members] for case in queue(world).cases) == [
        [f, f] for f in sorted(foods)
    ]


def test_related_entries_of_any_type_are_one_case_whose_merge_is_as_previewed(world):
    ids = triaged(world, *WATERING)
    (case,) = queue(world).cases
    assert [memory.id for memory in case.entries] == ids
    merging = next(answer for answer in offered(case) if answer.verb == "merge")
    settle_all(world.keeper(), [merging])
    assert [world.store.row(key)["content"] for key in world.store.visible()] == [
        merged_preview(case, merging).content
    ]


def test_cases_in_the_brief_come_first_then_secrets_and_contradictions(world):
    low = {"type": "project", "importance": 1}
    secret = low | {"title": "门禁", "content": "门禁密码是 " + "7391" + "55"}
    tea = [
        {"title": "茶", "content": text}
        for text in ("用户每天下午泡一壶乌龙茶。", "乌龙茶是用户每天下午要泡的。")
    ]
    triaged(world, *(entry | low for entry in (*WATERING, LIKES, DISLIKES)), secret, *tea, UNCLEAR)
    assert [case.kind for case in queue(world).cases] == ["secret", "conflict", "duplicate", "duplicate"]
    build_brief(world.keeper())
    told, found = ids_in_brief(world.keeper().volume), queue(world)
    in_brief = [any(memory.id in told for memory in case.members) for case in found.cases]
    assert [case.in_prompt for case in found.cases] == in_brief == sorted(in_brief, reverse=True)
    assert set(in_brief) == {True, False}
    assert [case.kind for case in queue(world, kind="conflict").cases] == ["conflict"]
    assert backlog(world.keeper()).total == found.total + found.kinds["unclear"] > found.total
    with world.keeper().ledger() as ledger:
        assert ledger.seen.backlog() == found.total


@pytest.mark.parametrize(
    "entries", [WATERING, [DISLIKES, LIKES], [UNCLEAR], [LIKES | {"content": "叫我 {{name}}"}] * 2]
)
def test_every_offered_answer_succeeds_and_can_be_taken_back_so_that_the_case_returns(world, entries):
    triaged(world, *entries)
    keeper, rows = world.keeper(), world.store.rows(ignoring=["updated_at"])
    before = [case.question for case in backlog(keeper).cases]
    for answer in offered(backlog(keeper).cases[0]):
        undo(keeper, settle_all(keeper, [answer]).id)
        assert world.store.rows(ignoring=["updated_at"]) == rows
        assert sorted(case.question for case in backlog(keeper).cases) == sorted(before)
        triage(keeper)
        assert sorted(case.question for case in backlog(keeper).cases) == sorted(before)


@pytest.mark.parametrize("accepts", [True, False])
def test_an_emptied_queue_stays_empty_until_memories_change(world, accepts):
    keeper = world.keeper()
    score_life(LIVES / "development" / "nurse.jsonl", keeper, world.store)
    assert queue(world).total > 10
    while cases := queue(world).cases:
        leaving = [next(a for a in offered(case) if a.verb in ("keep", "distinct")) for case in cases]
        settle_all(
            keeper, [(accepts and case.suggestion) or left for case, left in zip(cases, leaving, strict=True)]
        )
    triage(keeper)
    assert queue(world).total == 0
    world.store.add_all(
        {"title": "Kites", "content": f"The user {verb} flying kites."} for verb in ("likes", "never likes")
    )
    triage(keeper)
    assert queue(world).total == 1


def test_a_stale_or_foreign_answer_is_refused_and_changes_nothing(world):
    likes, dislikes, foreign = world.store.add_all([LIKES, DISLIKES, LIKES | {"agent_scope": "x"}])
    keeper = world.keeper()
    with pytest.raises(KeeperError, check=saying("Only whole entries")):
        settle(keeper, "merge", foreign, likes)
    with pytest.raises(KeeperError, check=saying("visible wherever")):
        settle(keeper, "supersede", dislikes, foreign)
    with pytest.raises(KeeperError, check=saying("changed since")):
        settle_all(
            keeper,
            [
                ReviewAnswer("archive", (foreign,)),
                ReviewAnswer("merge", (likes,), dislikes, "what was on the screen"),
            ],
        )
    assert len(world.store.visible()) == 3


def test_a_reviewed_merge_keeps_a_title_that_holds_a_fact(world):
    kept, merged = (
        world.store.add(title=title, content="用户对此严重过敏。") for title in ("花生", "青霉素")
    )
    assert "merge" not in triage(world.keeper()).counts
    settle(world.keeper(), "merge", merged, kept)
    assert world.store.row(kept)["content"] == "用户对此严重过敏。\n青霉素"


def test_the_command_takes_every_answer_that_it_is_given(world):
    a, b, c, d, e, f, g, h, i, j = world.store.add_all(
        {"title": f"t{n}", "content": f"第 {n} 条。"} for n in range(10)
    )
    world.cli(
        "review", "--archive", a, "--archive", b[:8], "--merge", c, d, e, "--supersede", f, g, f"--distinct={h}", i, j,
    )  # fmt: skip
    assert world.store.visible() == {e, g, h, i, j}
    with world.keeper().ledger() as ledger:
        assert len(ledger.choices.distinct_pairs()) == 3
    assert "two or more" in world.cli("review", "--merge", e, code=2)


def test_the_list_leaves_out_what_is_merely_unclear_unless_asked(world):
    triaged(world, DISLIKES | {"type": "project"}, LIKES | {"type": "project"}, UNCLEAR)
    listed = [json.loads(world.cli("review", "--list", "--json", *flag)) for flag in ([], ["--all"])]
    assert [[case["kind"] for case in cases] for cases in listed] == [["conflict"], ["conflict", "unclear"]]


def test_a_terminal_asks_about_each_case(world):
    _, new = triaged(world, DISLIKES, LIKES)
    ours, theirs = pty.openpty()
    os.write(ours, b"supersede b\n")
    subprocess.run([*COMMAND, "review"], stdin=theirs, stdout=theirs, check=True, timeout=60)
    assert "Suggested: b replaces a" in os.read(ours, 100_000).decode()
    assert world.store.visible() == {new}


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("用户希望用中文回复。术语保留英文。", "用户希望用中文回复。"),
        (
            "The user drinks coffee at work, and has two kids named Mia and Leo.",
            "The user no longer drinks coffee at work.",
        ),
    ],
)
def test_no_suggestion_drops_a_statement_that_the_newer_entry_passes_over(world, older, newer):
    triaged(world, *({"title": "t", "content": text} for text in (older, newer)))
    assert [case.suggestion and case.suggestion.verb for case in queue(world).cases] in ([None], ["distinct"])


def test_two_stages_of_one_job_get_no_suggestion(world):
    texts = "植物图鉴的蕨类章节写到一半，插图还没画。", "植物图鉴的蕨类章节写完了，正在画插图。"
    triaged(world, *({"type": "project", "title": "蕨类章节", "content": text} for text in texts))
    assert [case.suggestion for case in backlog(world.keeper()).cases] == [None]


def test_the_last_of_a_chain_of_changes_replaces_them_all(world):
    ids = [world.store.add({"title": str(n), "content": f"第 {n} 版"}, days_ago=9 - n) for n in range(3)]
    links = [OpenCase(old, new, "maybe_replaced") for old, new in pairwise(ids)]
    with world.keeper().store() as store, world.keeper().ledger() as ledger:
        [case] = cases_of(store, ledger, [links])
    assert (case.suggestion.ids, case.suggestion.into) == (tuple(ids[:2]), ids[2])


def test_what_may_be_a_standing_rule_is_not_suggested_for_archiving(world):
    world.store.add({"title": "退换", "content": "现货七天内可以寄回来退换。"}, days_ago=40)
    triage(world.keeper())
    assert [(case.reason, case.suggestion) for case in queue(world).cases] == [("maybe_expired", None)]


def test_a_merge_that_would_garble_is_not_offered_and_is_flagged_if_asked_for(world):
    entries = (
        {"title": "牙医", "content": text} for text in ("用户明天下午去看牙医王医生", "用户看的牙医是王医生")
    )
    old, new = triaged(world, *entries)
    assert "merge" not in {answer.verb for answer in offered(queue(world).cases[0])}
    assert settle(world.keeper(), "merge", old, new).notes == [("note.merge_may_garble", {"id": new})]


def test_answers_given_together_follow_a_chain_and_never_leave_nothing(world):
    a, b, c, d, e = world.store.add_all({"title": f"t{n}", "content": f"第 {n} 条。"} for n in range(5))
    with pytest.raises(KeeperError, check=saying("cannot be both")):
        settle_all(world.keeper(), [ReviewAnswer("keep", (a,)), ReviewAnswer("archive", (a,))])
    chain = [ReviewAnswer("supersede", (b,), c), ReviewAnswer("supersede", (a,), b)]
    run = settle_all(
        world.keeper(), [*chain, ReviewAnswer("supersede", (d,), e), ReviewAnswer("archive", (e,))]
    )
    assert world.store.visible() == {c, d}
    assert run.skipped == {d: "answers_clash"}


def test_a_conflict_returns_when_its_pin_is_taken_off(world):
    old, _, other = triaged(world, DISLIKES, LIKES, UNCLEAR)
    pin(world.keeper(), old)
    settle(world.keeper(), "keep", other)
    unpin(world.keeper(), old)
    triage(world.keeper())
    assert [case.kind for case in queue(world).cases] == ["conflict"]


def test_a_case_that_may_be_over_stays_answered_by_a_move_until_that_is_undone(world):
    key = world.store.add({"title": "退换", "content": "现货七天内可以寄回来退换。"}, days_ago=40)
    triage(world.keeper())
    run = settle(world.keeper(), "move", key)
    triage(world.keeper())
    assert queue(world).total == 0
    undo(world.keeper(), run.id)
    triage(world.keeper())
    assert [case.reason for case in queue(world).cases] == ["maybe_expired"]
