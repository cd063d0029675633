import json

import pytest

from jobs.engine.pins import pin
from jobs.review.backlog import backlog
from jobs.triage.job import triage
from jobs.undo.job import undo
from tests.support.answering import settle
from tests.support.stores import ALLERGY

HANGZHOU = {"title": "住处", "content": "用户住在杭州。", "importance": 5}
SHANGHAI = {"title": "搬家", "content": "已搬到上海。", "importance": 2}
PARAPHRASES = [
    "用户希望用中文回复。", "Reply in Chinese.", "回答请一律使用中文。术语保留英文原文。", "跟用户交流要说中文。",
    "The user wants Chinese answers.", "请以中文作答。",
]  # fmt: skip


@pytest.fixture
def judge(world, model):
    """Sets the model's ruling on every group. It reads every entry as lasting, and of one topic."""
    world.set(llm_scope="all")

    def answer_with(**ruling):
        reading = {"kind": "lasting", "topic": "user home city"}
        model.answer = lambda item: reading if "entry" in item else {"same": [], "replaced": []} | ruling

    return answer_with


def in_order(world, *entries):
    return [world.store.add(entry, days_ago=len(entries) - place) for place, entry in enumerate(entries)]


def groups(model):
    return [item["entries"] for batch in model.batches for item in batch if "entries" in item]


def test_a_newer_entry_with_no_word_in_common_replaces_an_older_one(world, model, judge):
    old, new = in_order(world, HANGZHOU, SHANGHAI)
    judge(replaced=[{"old": "a", "by": "b"}])
    before = world.store.rows(ignoring=["updated_at"])
    run = triage(world.keeper())
    assert world.store.visible() == {new}
    assert world.logged("decision", memory=old, action="supersede", into=new, by="model")
    assert (world.store.row(new)["content"], world.store.row(new)["importance"]) == (SHANGHAI["content"], 5)
    assert [entry["saved"] for entry in groups(model)[0]] == [
        before[key]["created_at"][:10] for key in (old, new)
    ]
    assert not triage(world.keeper()).decisions
    undo(world.keeper(), run.id)
    assert world.store.rows(ignoring=["updated_at"]) == before


def test_a_run_of_progress_notes_leaves_the_last(world, judge):
    ids = in_order(
        world, *({"type": "project", "title": t, "content": f"迁移{t}。"} for t in ("开工", "过半", "完成"))
    )
    judge(replaced=[{"old": "b", "by": "c"}, {"old": "a", "by": "b"}])
    triage(world.keeper())
    assert world.store.visible() == {ids[2]}


def test_a_successor_reaches_the_prompt_if_the_old_entry_did(world, judge):
    _, new = in_order(world, HANGZHOU | {"importance": 1}, SHANGHAI | {"type": "project"})
    judge(replaced=[{"old": "a", "by": "b"}])
    triage(world.keeper())
    assert world.store.row(new)["importance"] == 3


def test_six_important_paraphrases_become_one_entry_that_says_it_once(world, model, judge):
    entries = [
        {"title": f"语言{n}", "content": t, "importance": 4 + n % 2, "tags": [f"t{n}"]}
        for n, t in enumerate(PARAPHRASES)
    ]
    ids = in_order(world, *entries)
    judge(same=[{"keep": "a", "drop": list("bcdef"), "add": ["c2"]}])
    triage(world.keeper())
    row = world.store.row(ids[0])
    assert world.store.visible() == {ids[0]}
    assert row["content"] == "用户希望用中文回复。术语保留英文原文。"
    assert (row["importance"], json.loads(row["tags"])) == (5, [f"t{n}" for n in range(6)])
    assert [world.store.row(key)["content"] for key in ids[1:]] == PARAPHRASES[1:]
    assert not [d for d in triage(world.keeper()).decisions if d.writes]
    assert len(model.requests) == 2


def test_a_figure_that_the_model_overlooks_is_kept(world, judge):
    kept, _ = in_order(
        world, HANGZHOU, {"title": "Home", "content": "Lives in Hangzhou. The flat is number 1204."}
    )
    judge(same=[{"keep": "a", "drop": ["b"]}])
    triage(world.keeper())
    assert world.store.row(kept)["content"] == "用户住在杭州。The flat is number 1204."


def test_a_survivor_keeps_the_type_that_reaches_the_prompt(world, judge):
    kept, _ = in_order(
        world, HANGZHOU | {"type": "project"}, {"title": "Home", "content": "Lives in Hangzhou."}
    )
    judge(same=[{"keep": "a", "drop": ["b"]}])
    triage(world.keeper())
    assert [world.store.row(key)["type"] for key in world.store.visible()] == ["preference"]
    assert world.store.visible() == {kept}


@pytest.mark.parametrize(
    ("old", "ruling", "reason"),
    [
        (HANGZHOU, {"partly": [{"old": "a", "by": "b"}]}, "partly_replaced"),
        (HANGZHOU, {"replaced": [{"old": "b", "by": "a"}]}, "maybe_replaced"),
        (
            {"title": "药", "content": "用户每天服用华法林。"},
            {"replaced": [{"old": "a", "by": "b"}]},
            "maybe_replaced",
        ),
        (
            {"title": "家训", "content": "家训是守着老宅。"},
            {"replaced": [{"old": "a", "by": "b"}]},
            "maybe_replaced",
        ),
        (
            {"title": "家训", "content": "家训是守着老宅。"},
            {"same": [{"keep": "b", "drop": ["a"]}]},
            "maybe_same",
        ),
        (
            {"title": "搬家", "content": "没搬到上海。"},
            {"same": [{"keep": "b", "drop": ["a"]}]},
            "maybe_same",
        ),
    ],
)
def test_what_a_guard_refuses_goes_to_review(world, judge, old, ruling, reason):
    ids = in_order(world, old, SHANGHAI)
    judge(**ruling)
    keeper = world.keeper(extra_exempt_keywords="家训")
    triage(keeper)
    assert world.store.visible() == set(ids)
    assert [case.reason for case in backlog(keeper).cases] == [reason]


def test_a_refused_replacement_is_the_suggested_answer(world, judge):
    old, new = in_order(
        world,
        {"title": "药", "content": "用户每天服用华法林。"},
        {"title": "停用", "content": "医生让停了。"},
    )
    judge(replaced=[{"old": "a", "by": "b"}])
    triage(world.keeper())
    (case,) = backlog(world.keeper()).cases
    assert (case.suggestion.verb, case.suggestion.ids, case.suggestion.into) == ("supersede", (old,), new)


def test_an_old_entry_whose_row_was_only_touched_is_no_successor(world, judge):
    old, new = in_order(world, HANGZHOU, SHANGHAI)
    world.store.update(old, tags='["地址"]')
    judge(replaced=[{"old": "a", "by": "b"}])
    triage(world.keeper())
    assert world.store.visible() == {old, new}


@pytest.mark.parametrize("choice", ["pin", "keep", "distinct"])
def test_a_persons_choice_wins(world, judge, choice):
    old, new = in_order(world, HANGZHOU, SHANGHAI)
    if choice == "pin":
        pin(world.keeper(), old)
    else:
        settle(world.keeper(), choice, *((old, new) if choice == "distinct" else (old,)))
    judge(replaced=[{"old": "a", "by": "b"}])
    triage(world.keeper())
    assert world.store.visible() == {old, new}


@pytest.mark.parametrize(
    "difference", [{"tags": ["persona:a"]}, {"agent_scope": "a"}, {"workspace_scope": "w"}]
)
def test_no_group_crosses_a_persona_or_a_scope(world, model, judge, difference):
    in_order(world, HANGZHOU, HANGZHOU | difference)
    judge()
    triage(world.keeper())
    assert groups(model) == []


@pytest.mark.parametrize(
    "ruling",
    [
        {"replaced": [{"old": "a", "by": "z"}]},
        {"replaced": "a"},
        {"same": [{"keep": "b", "drop": ["a"], "add": ["a9"]}]},
    ],
)
def test_a_faulty_ruling_changes_nothing_and_is_not_paid_for_twice(world, model, judge, ruling):
    ids = in_order(world, HANGZHOU, SHANGHAI)
    judge(**ruling)
    triage(world.keeper())
    triage(world.keeper())
    assert world.store.visible() == set(ids)
    assert len(model.requests) == 2


def test_a_group_is_bounded_and_what_is_all_true_leaves_review(world, model, judge):
    in_order(
        world,
        *({"type": "project", "title": f"{n} 号货架", "content": f"{n} 号货架已盘点。"} for n in range(30)),
    )
    judge()
    triage(world.keeper())
    assert max(map(len, groups(model))) == 8
    assert backlog(world.keeper()).total == 0


def test_three_new_entries_cost_three_requests_at_most(world, model, judge):
    in_order(
        world,
        *({"type": "project", "title": f"{n} 号货架", "content": f"{n} 号货架已盘点。"} for n in range(30)),
    )
    judge()
    triage(world.keeper())
    earlier = len(model.requests)
    world.store.add_all([HANGZHOU, SHANGHAI, {"title": "茶", "content": "用户爱喝茶。"}], days_ago=0)
    triage(world.keeper(), "activity")
    assert len(model.requests) - earlier == 2


def test_replacements_count_towards_the_hold(world, judge):
    for scope in map(str, range(51)):
        in_order(world, HANGZHOU | {"agent_scope": scope}, SHANGHAI | {"agent_scope": scope})
    judge(replaced=[{"old": "a", "by": "b"}])
    assert triage(world.keeper(), "schedule").result == "held"
    assert len(world.store.visible()) == 102
    assert triage(world.keeper()).counts["supersede"] == 51


def vector(*turned):
    return json.dumps(
        [(-1) ** (place * place // 3) * (-0.1 if place in turned else 0.1) for place in range(64)]
    )


def test_a_new_entry_meets_an_old_one_with_a_close_vector_in_a_focused_pass(world):
    world.store.add_all({"type": "history", "title": f"第{n}天", "content": f"记录 {n}"} for n in range(200))
    old = world.store.add(HANGZHOU | {"embedding": vector(), "embedding_model": "m"}, days_ago=2)
    triage(world.keeper())
    new = world.store.add(SHANGHAI | {"embedding": vector(3), "embedding_model": "m"}, days_ago=1)
    triage(world.keeper(), "activity")
    (case,) = backlog(world.keeper(), everything=False).cases
    assert [memory.id for memory in case.entries] == [old, new]


def test_close_stored_vectors_bring_entries_together(world):
    old, new, *_ = in_order(
        world,
        HANGZHOU | {"embedding": vector(), "embedding_model": "m"},
        SHANGHAI | {"embedding": vector(3), "embedding_model": "m"},
        {"title": "茶", "content": "爱喝乌龙。", "embedding": vector(5), "embedding_model": "another"},
        {"title": "猫", "content": "养了橘猫。", "embedding": vector(*range(30)), "embedding_model": "m"},
        {"title": "坏", "content": "字段损毁。", "embedding": vector(7)[:-9], "embedding_model": "m"},
    )
    triage(world.keeper())
    (case,) = backlog(world.keeper(), everything=False).cases
    assert [memory.id for memory in case.entries] == [old, new]


@pytest.mark.parametrize(
    ("kept", "dropped", "add", "merged"),
    [
        (
            "Likes:\n- ramen\nDislikes:\n- olives",
            "Likes:\n- ramen\n- mango",
            "b3",
            "Likes:\n- ramen\n- mango\nDislikes:\n- olives",
        ),
        (
            "Has a dog, Rex. He is old.",
            "Has a cat, Tom. He is old.",
            "b2",
            "Has a dog, Rex. He is old. Has a cat, Tom. He is old.",
        ),
    ],
)
def test_an_added_sentence_takes_along_what_gives_it_its_meaning(world, judge, kept, dropped, add, merged):
    survivor, _ = in_order(world, {"title": "A", "content": kept}, {"title": "B", "content": dropped})
    judge(same=[{"keep": "a", "drop": ["b"], "add": [add]}])
    triage(world.keeper())
    assert world.store.row(survivor)["content"] == merged


def test_a_wrong_merge_loses_no_health_fact_even_in_a_title(world, judge):
    survivor, _ = in_order(world, ALLERGY, {"title": "青霉素过敏", "content": "开药时必须避开。"})
    judge(same=[{"keep": "a", "drop": ["b"]}])
    triage(world.keeper())
    assert world.store.row(survivor)["content"] == "用户对芒果过敏。\n青霉素过敏\n开药时必须避开。"


def test_a_touch_that_leaves_the_text_changes_neither_its_day_nor_its_answer(world, model, judge):
    in_order(world, HANGZHOU, HANGZHOU)
    judge(replaced=[{"old": "a", "by": "b"}])
    triage(world.keeper())
    (old,) = world.store.visible()
    world.store.update(old, tags='["地址"]')
    new = world.store.add(SHANGHAI, days_ago=0.5)
    triage(world.keeper())
    assert world.store.visible() == {new}
    assert [len(batch) for batch in model.batches] == [1, 1, 1]


def test_a_ruling_is_asked_again_once_its_dates_no_longer_hold(world, model, judge):
    low, high = ({"title": "剂量", "content": f"用户每天服用二甲双胍 {dose} 毫克。"} for dose in (500, 1000))
    in_order(world, low, high)
    judge(replaced=[{"old": "a", "by": "b"}])
    triage(world.keeper())
    world.store.add(low, days_ago=0)
    triage(world.keeper())
    (case,) = backlog(world.keeper()).cases
    assert world.store.row(case.suggestion.into)["content"] == low["content"]


def test_a_survivor_does_not_expire_with_a_fact_that_the_model_could_not_place(world, model):
    notes = {"title": "课", "content": "在琴房。"}, {"title": "职业", "content": "用户是古典吉他老师。"}
    in_order(world, *notes)

    def answer(item):
        if "entry" in item:
            return {"kind": "passing" if item["entry"]["title"] == "课" else "unsure"}
        return {"same": [{"keep": "a", "drop": ["b"], "add": ["b1"]}]}

    model.answer = answer
    for key in world.store.visible():
        world.store.sql("UPDATE memories SET embedding = '[1, -1]' WHERE id = ?", key)
    triage(world.keeper(llm_scope="all"))
    world.clock.advance(days=30)
    triage(world.keeper())
    assert [world.store.row(key)["content"] for key in world.store.visible()] == [
        "在琴房。用户是古典吉他老师。"
    ]


def test_a_model_replaces_no_entry_that_was_edited_by_hand(world, judge):
    old, new = in_order(world, HANGZHOU, SHANGHAI)
    with world.keeper().ledger() as ledger:
        ledger.choices.add("edited", [old], world.keeper().now())
    judge(replaced=[{"old": "a", "by": "b"}])
    triage(world.keeper())
    assert world.store.visible() == {old, new}


def test_a_model_is_shown_a_pair_that_is_no_case_for_a_person(world, model, judge):
    in_order(world, *({"title": "房东", "content": text} for text in ("房东是修表的。", "房东今年六十岁。")))
    triage(world.keeper(llm_fallback=False))
    assert backlog(world.keeper(), everything=False).total == 0
    judge()
    triage(world.keeper(llm_fallback=True))
    assert [len(group) for group in groups(model)] == [2]
