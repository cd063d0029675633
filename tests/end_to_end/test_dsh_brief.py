"""The brief and recall in the real DSH."""

import json

import pytest

from jobs.brief.job import build_brief
from tests.support.stores import ALLERGY, PROJECT
from tests.support.world import wait_for

pytestmark = pytest.mark.dsh
BRACES = {"title": "模板", "content": "用户对花生过敏，模板里写作 {{name}}。"}
QUESTION = "记账的小程序怎么登录来着"


def ours(request):
    blocks = (block for message in request["messages"] for block in message["content"])
    return [block["text"] for block in blocks if "<memories>" in block.get("text", "")]


def test_a_turn_is_told_what_prompt_prints_once_and_a_subagent_gets_the_brief(world, dsh):
    allergy, *_ = world.store.add_all([ALLERGY, BRACES, PROJECT])
    world.set(brief_chars=195)
    texts = [
        text["text"] for text in json.loads(world.cli("prompt", "--json", "--message", QUESTION))["texts"]
    ]
    assert PROJECT["content"] in texts[1]
    with dsh.turns() as turn:
        turn("a", text=QUESTION)
        assert ours(dsh.chat.steps[-1]) == texts
        prefix = dsh.chat.steps[-1]

        world.store.update(allergy, forgotten=1)  # and no runner is there to see it
        assert turn("a", text=QUESTION).count("不要再使用或复述") == 1
        assert ours(dsh.chat.steps[-1]) == texts
        assert dsh.chat.steps[-1]["messages"][: len(prefix["messages"])] == prefix["messages"]
        assert dsh.chat.steps[-1]["system"] == prefix["system"]

        assert "芒果" not in turn(
            "b", ("subagent", {"description": "look", "prompt": "a task for the child"})
        )
        (child, *_) = wait_for(
            lambda: [s for s in dsh.chat.steps if "for the child" in str(s["messages"][0])]
        )
        assert "花生" in ours(child)[0]

        (world.data / "brief.jsonl").write_text("damaged")
        assert "<memories>" not in turn("c", text=QUESTION)
    kept = b"".join(path.read_bytes() for path in world.data.rglob("*") if path.is_file())
    assert QUESTION.encode() not in kept


def test_the_brief_comes_again_after_compaction_but_not_after_a_restart(world, dsh):
    world.store.add(ALLERGY)
    build_brief(world.keeper())
    with dsh.commands() as command:
        command.turn("很长的话。" * 2000)
        assert command.turn("hi").count(ALLERGY["content"]) == 1
        command("/compact")
        heard = command.turn("hi")
        assert "很长的话" not in heard
        assert heard.count(ALLERGY["content"]) == 1
    with dsh.commands(command.session) as command:
        assert command.turn("after a restart").count(ALLERGY["content"]) == 1
