import json

import pytest

from jobs.core.errors import KeeperError
from jobs.runner.slash import run_command
from jobs.runner.tools import MOST_FORGOTTEN, run_tool
from tests.support.driving import request, runner
from tests.support.world import saying, wait_for

PASSWORD = "Tq7" + "wintermelon" + "42"
HOME = {"id": "abcd1111-0000", "title": "住处", "content": "用户住在杭州。"}
EX = {"id": "abcd2222-0000", "title": "Ex", "content": "Dated Morgan Quill until 2024."}
EX_AGAIN = {"id": "12345678-0000", "title": "History", "content": "Dated Morgan Quill, and hiked a lot."}


def call(keeper, tool, arguments, **scope):
    return run_tool(keeper, {"tool": tool, "arguments": arguments, "scope": scope})


def test_a_correction_says_what_changed_and_the_command_that_it_names_takes_it_back(world):
    key = world.store.add(HOME)
    keeper = world.keeper()
    result = call(keeper, "correct_memory", {"id": "[abcd1111]", "text": "用户住在上海。"})
    assert "原来是：用户住在杭州。\n现在是：用户住在上海。" in result
    assert json.loads(world.store.row(key)["content_history"])[0]["content"] == HOME["content"]
    (decision,) = world.logged("decision", action="edit", by="user")
    assert f"/triage-undo {decision['run']}" in result
    run_command(keeper, "triage-undo", decision["run"])
    assert world.store.row(key)["content"] == HOME["content"]


def test_a_correction_that_changes_nothing_offers_no_undo(world):
    world.store.add(HOME)
    result = call(world.keeper(language="en"), "correct_memory", {"id": "abcd", "text": HOME["content"]})
    assert result == "The entry says that already."


def test_forgetting_names_the_others_that_hold_the_fact_but_tells_nothing_that_is_kept_from_models(world):
    kept_back = [
        {"title": "a", "content": EX["content"] + " Private.", "sensitivity": "high"},
        {"title": "b", "content": EX["content"] + " Elsewhere.", "agent_scope": "other"},
        {"title": "c", "content": EX["content"] + f" Our password was {PASSWORD}"},
    ]
    _, ex, _, sensitive, elsewhere, secret = world.store.add_all([HOME, EX, EX_AGAIN, *kept_back])
    result = call(world.keeper(language="en"), "forget_memory", {"ids": ["abcd2222"]})
    forgotten, _, still_held = result.partition("may still hold")
    assert world.store.row(ex)["archived"] == world.store.row(ex)["forgotten"] == 1
    assert EX["content"] in forgotten
    assert f"[12345678] {EX_AGAIN['content']}" in still_held
    assert sensitive[:8] in still_held
    assert secret[:8] in still_held
    for text in "Private", "Elsewhere", elsewhere[:8], PASSWORD, "杭州":
        assert text not in result


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("forget_memory", {"ids": ["abcd2222", "abcd"]}, "more than one entry"),
        ("forget_memory", {"ids": ["abcd2222", "ffffffff"]}, "no entry has the id"),
        ("forget_memory", {"ids": ["1"]}, "no entry has the id"),
        ("forget_memory", {"ids": [""]}, "no entry has the id"),
        ("forget_memory", {"ids": ["%"]}, "no entry has the id"),
        ("forget_memory", {"ids": ["abcd\ud83d"]}, "Nothing was changed"),
        ("forget_memory", {"ids": ["abcd2222"] * (MOST_FORGOTTEN + 1)}, "a list of 1 to 10"),
        ("forget_memory", {"ids": "abcd2222"}, "a list of"),
        ("forget_memory", {"ids": [12345678]}, "a list of"),
        ("forget_memory", {"ids": []}, "a list of"),
        ("forget_memory", None, "a list of"),
        ("correct_memory", {"id": "abcd1111"}, "takes id and text"),
        ("correct_memory", {"id": "abcd1111", "text": None}, "takes id and text"),
        ("correct_memory", {"id": "abcd1111", "text": "new", "title": "x"}, "takes id and text"),
        ("correct_memory", {"id": "abcd1111", "text": " \n"}, "empty"),
        ("correct_memory", {"id": "abcd1111", "text": "长" * 20_001}, "at most"),
        ("correct_memory", {"id": "abcd", "text": "new"}, "more than one entry"),
    ],
)
def test_bad_arguments_change_nothing(world, tool, arguments, cause):
    world.store.add_all([HOME, EX, EX_AGAIN])
    before = world.store.rows()
    with pytest.raises(KeeperError, check=saying(cause)):
        call(world.keeper(), tool, arguments)
    assert world.store.rows() == before


def test_a_call_that_the_model_no_longer_waits_for_changes_nothing(world):
    key = world.store.add(HOME)
    ticks = runner(world, None, enabled=False)
    reply = request(world, "1.json", kind="tool", tool="forget_memory", arguments={"ids": [key]})
    world.clock.advance(minutes=1)
    ticks.requests()
    wait_for(reply.exists)
    assert json.loads(reply.read_bytes())["ok"] is False
    assert key in world.store.visible()


def test_a_session_can_change_only_the_entries_of_its_own_scope(world):
    key = world.store.add(HOME, workspace_scope="/work/a")
    with pytest.raises(KeeperError, check=saying("no entry has the id")):
        call(world.keeper(), "forget_memory", {"ids": [key]}, workspace="/work/b")
    assert key in world.store.visible()
    assert HOME["content"] in call(world.keeper(), "forget_memory", {"ids": [key]}, workspace="/work/a")
    assert key not in world.store.visible()
