"""The dated parts that mneme appends to one entry can replace each other."""

import json
from datetime import timedelta

import pytest

from jobs.core.clock import to_iso
from jobs.core.errors import KeeperError
from jobs.language.parts import dated_parts
from jobs.review.backlog import backlog
from jobs.review.offers import offered
from jobs.review.settling import settle_all, was_applied
from jobs.triage.job import triage
from jobs.undo.job import undo
from tests.support.answering import settle
from tests.support.world import saying

MOVE = "用户住在杭州。", "已搬到上海。"


def appended(world, *texts, title="住处"):
    """Saved ten days apart, the last one ten days ago."""
    times = [to_iso(world.clock() - timedelta(days=10 * (len(texts) - n))) for n in range(len(texts))]
    content = texts[0] + "".join(
        f"\n\n---\n[{at}] {text}" for at, text in zip(times[1:], texts[1:], strict=True)
    )
    return world.store.add({"title": title, "content": content}, created_at=times[0], updated_at=times[-1])


def cases(world):
    return backlog(world.keeper(), everything=False).cases


def parts_left(world, key):
    with world.keeper().store() as store:
        return [part.content for part in dated_parts(store.find(key))]


@pytest.fixture
def ruling(world, model):
    world.set(llm_scope="all")

    def answer_with(**found):
        model.answer = lambda item: {"kind": "lasting"} if "entry" in item else {"replaced": []} | found

    return answer_with


def test_a_person_replaces_a_part_and_the_old_text_goes_to_the_history(world):
    key = appended(world, *MOVE)
    before = world.store.rows(ignoring=["updated_at"])
    triage(world.keeper())
    (case,) = cases(world)
    assert (case.kind, tuple(part.content for part in case.entries)) == ("conflict", MOVE)
    answer = next(answer for answer in offered(case) if answer.into == f"{key}#2")
    run = settle_all(world.keeper(), [answer], skip_stale=True)
    assert was_applied(run, answer)
    assert world.store.row(key)["content"] == MOVE[1]
    assert json.loads(world.store.row(key)["content_history"])[0]["content"] == before[key]["content"]
    assert cases(world) == []
    undo(world.keeper(), run.id)
    assert world.store.rows(ignoring=["updated_at"]) == before
    assert [found.question for found in cases(world)] == [case.question]


def test_parts_that_only_add_to_each_other_open_no_case(world):
    appended(world, "用户住在杭州。", "家在六楼，没有电梯。")
    triage(world.keeper())
    assert cases(world) == []


def test_a_part_that_is_taken_back_is_suggested_and_the_others_stay(world):
    key = appended(world, "月租是3200元。", "押一付三。", "月租从3200元涨到3500元。")
    triage(world.keeper())
    settle_all(world.keeper(), [cases(world)[0].suggestion])
    assert parts_left(world, key) == ["押一付三。", "月租从3200元涨到3500元。"]


def test_parts_called_all_true_stay_answered_until_another_comes(world):
    key = appended(world, *MOVE)
    triage(world.keeper())
    settle(world.keeper(), "distinct", f"{key}#1", f"{key}#2")
    triage(world.keeper())
    assert cases(world) == []
    world.clock.advance(days=1)
    world.store.update(
        key, content=f"{world.store.row(key)['content']}\n\n---\n[{to_iso(world.clock())}] 又搬去苏州了。"
    )
    triage(world.keeper())
    assert [len(case.entries) for case in cases(world)] == [3]


def test_a_part_that_comes_to_stand_first_keeps_its_own_day(world):
    key = appended(world, "用户住在杭州。", "已搬到上海。", "房东姓陈。")
    triage(world.keeper())
    (case,) = cases(world)
    world.cli("review", "--archive", f"{key[:8]}#1")
    with world.keeper().ledger() as ledger:
        ((_, _, opening, _),) = ledger.savings.of([key]).values()
    assert opening == case.entries[1].created_at


def test_a_title_does_not_go_on_telling_the_outdated_part(world):
    key = appended(world, *MOVE, title="住在杭州")
    settle(world.keeper(), "supersede", f"{key}#1", f"{key}#2")
    assert "杭州" not in world.store.row(key)["title"]


def test_an_answer_that_does_not_fit_the_parts_changes_nothing(world):
    key, other = appended(world, *MOVE), world.store.add({"title": "茶", "content": "爱喝茶。"})
    before = world.store.rows()
    for message, answer in {
        "no dated part": ("archive", f"{key}#3"),
        "no text left": ("archive", f"{key}#1", f"{key}#2"),
        "no other entry": ("supersede", f"{key}#1", other),
        "take supersede": ("move", f"{key}#1"),
    }.items():
        with pytest.raises(KeeperError, check=saying(message)):
            settle(world.keeper(), *answer)
    assert world.store.rows() == before


def test_an_answer_on_parts_that_have_changed_since_is_skipped(world):
    key = appended(world, *MOVE)
    triage(world.keeper())
    answer = offered(cases(world)[0])[1]
    world.store.update(key, content=world.store.row(key)["content"].replace("杭州", "宁波"))
    assert not settle_all(world.keeper(), [answer], skip_stale=True).decisions


def test_a_model_replaces_a_part_once_and_undo_brings_it_back_for_good(world, ruling):
    key = appended(world, *MOVE)
    ruling(replaced=[{"old": "a", "by": "b"}])
    run = triage(world.keeper())
    assert parts_left(world, key) == [MOVE[1]]
    assert world.logged("decision", memory=key, action="trim", by="model")
    assert not [decision for decision in triage(world.keeper()).decisions if decision.writes]
    undo(world.keeper(), run.id)
    triage(world.keeper())
    assert parts_left(world, key) == list(MOVE)


def test_a_model_drops_a_part_that_is_said_again_unless_it_has_a_detail(world, ruling):
    key = appended(world, "家住上海。", "住在上海，门牌 1204。", "用户定居上海。")
    ruling(same=[{"keep": "c", "drop": ["a", "b"]}])
    triage(world.keeper())
    assert parts_left(world, key) == ["住在上海，门牌 1204。", "用户定居上海。"]


@pytest.mark.parametrize(
    ("texts", "found", "reasons"),
    [
        (
            ("用户每天服用华法林。", "医生让停了。"),
            {"replaced": [{"old": "a", "by": "b"}]},
            ["part_outdated"],
        ),
        (MOVE, {"partly": [{"old": "a", "by": "b"}]}, ["parts_differ"]),
        (MOVE, {"replaced": [{"old": "b", "by": "a"}]}, []),
        (MOVE, {}, []),
    ],
)
def test_what_a_model_may_not_take_out_stays(world, ruling, texts, found, reasons):
    key = appended(world, *texts)
    ruling(**found)
    triage(world.keeper())
    assert parts_left(world, key) == list(texts)
    assert [case.reason for case in cases(world)] == reasons
