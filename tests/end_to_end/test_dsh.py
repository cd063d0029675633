"""The plugin in the real DSH, beside a real `serve`."""

import json
import signal

import pytest

from jobs.persona.switch import use_persona
from tests.support.dsh import items_of
from tests.support.stores import ALLERGY, PROJECT, TRIVIA
from tests.support.world import wait_for

pytestmark = pytest.mark.dsh
DAY = "2026-11-03-日记.md"
OPENING = "记忆有更新，按层读一遍，再做判断"


def verdict(**arguments):
    return "record_verdict", {"verdict": "yes", "reason": "独特的理由"} | arguments


def edit_diary(world, text):
    before = world.text("reminder.md")
    world.write_diary(DAY, text=text)
    wait_for(lambda: world.text("reminder.md") != before and OPENING in world.text("reminder.md"))


def test_an_edit_is_judged_goes_quiet_and_comes_back_as_a_recheck(world, dsh):
    world.write_diary("我是谁.md", text="我叫 {{name}}，用的是 {{model}}。")
    server = world.serve(debounce_ms=3_600_000, order=7)
    edit_diary(world, "第一篇")
    with dsh.turns() as turn:
        heard = turn("a")
        assert (
            OPENING in heard
            and str(world.diary / DAY) in heard
            and "我叫 {{name}}，用的是 {{model}}。" in heard
        )
        assert "keeper-reminder" not in heard

        heard = turn(
            "a", verdict(reason=" "), verdict(verdict=7), verdict(mood="x"), verdict(label="长" * 201)
        )
        assert heard.count("未记录") == 3 and "label 不能超过" in heard and not world.state.exists()
        assert "判断已记录" in turn("a", verdict(label="搭档"))
        assert json.loads(world.state.read_bytes())["relation"]["label"] == "搭档"
        heard = turn("b", verdict())
        assert OPENING not in heard and "没有等待回答" in heard

        edit_diary(world, "第二篇")
        heard = turn("c")
        assert "它是否已经破裂" in heard and "独特的理由" not in heard

        turn("c", lambda: edit_diary(world, "回答之前又改了") or ("glob", {"pattern": "*"}), verdict())
        assert len(server.lines("verdict.recorded")) == 2 and OPENING in turn("d")

        world.store.add_all([ALLERGY, PROJECT, TRIVIA])
        turn("d")
        server.wait("job.finished", job="triage")


def test_session_id_holds_and_subagents_are_not_reminded(world, dsh):
    world.write_diary("我是谁.md", text="这一页人人可见")
    world.serve(session_id="chosen")
    edit_diary(world, "第一篇")
    with dsh.turns() as turn:
        heard = turn("other", verdict())
        assert (
            OPENING not in heard
            and "这一页人人可见" in heard
            and "不负责" in heard
            and not world.state.exists()
        )
        assert OPENING in turn("chosen")

        world.servers[0].stop()
        world.serve(session_id="")
        turn("parent", ("subagent", {"description": "look", "prompt": "a task for the child"}))

        def first_messages():
            bodies = [
                json.dumps(request["body"]["messages"], ensure_ascii=False) for request in dsh.chat.requests
            ]
            return [body for body in bodies if "a task for the child" in body and "tool_use" not in body]

        for body in wait_for(first_messages):
            assert OPENING not in body
            assert body.count("这一页人人可见") == 1


def test_turns_carry_on_without_the_runner_and_a_verdict_waits_for_it(world, dsh):
    with dsh.turns() as turn:
        assert OPENING not in turn("before any volume")
        world.write_diary("我是谁.md")
        server = world.serve()
        edit_diary(world, "第一篇")
        assert "已排队" in turn("a", lambda: server.stop() or verdict())
        assert OPENING not in turn("stopped") and not world.state.exists()

        # A live heartbeat, from a runner that has not yet taken the verdict.
        status = json.loads(world.text("status.json"))
        (world.data / "status.json").write_text(
            json.dumps(status | {"stopped": False, "staleAfterMs": 10**9})
        )
        assert OPENING not in turn("queued")

        server = world.serve()
        server.wait("verdict.recorded", via="tool")
        edit_diary(world, "第二篇")
        server.process.send_signal(signal.SIGSTOP)
        (world.data / "status.json").write_text(json.dumps(status | {"stopped": False, "heartbeatMs": 1}))
        assert OPENING not in turn("stale")


@pytest.mark.parametrize("access", ["direct", "plugin"])
def test_each_slash_command_works_through_the_web_profile(world, dsh, model, access):
    expired = world.store.add(TRIVIA, archived=1, days_ago=40)
    trivia, trait = world.store.add_all([TRIVIA, ALLERGY | {"tags": ["persona:阿 澜"]}])
    model.answer = lambda item: {"title": "新的", "content": "改写过的。", "owner": "shared"}
    server = world.serve(enabled=False, store_access=access)
    with dsh.commands() as command:
        assert "可见 2" in command("/triage-status")
        assert "没有等待审阅" in command("/triage-review")
        assert "新学到（2）" in command("/triage-changes")
        assert "仅预览" in command("/triage-run --dry-run") and trivia in world.store.visible()
        assert "归档 1" in command("/triage-run") and trivia not in world.store.visible()
        assert "仅预览" in command("/triage-undo --dry-run")
        assert "恢复 1" in command("/triage-undo") and trivia in world.store.visible()
        assert "删除 1" in command("/triage-purge --dry-run") and world.store.row(expired)
        command("/triage-purge --dry", "error")
        assert "删除 1" in command("/triage-purge") and not world.store.row(expired)
        assert "没有编号" in command("/triage-undo nonsense", "error")

        assert "当前没有人设" in command("/triage-repersona 新", "error")
        command("/triage-persona 阿 澜")
        assert "* 阿 澜" in command("/triage-persona")
        assert "复制 1" in command('/triage-repersona "小 舟" 更 活泼') and trait not in world.store.visible()
        assert "更 活泼" in model.requests[0]["body"]["messages"][1]["content"]
        assert "* 小 舟" in command("/triage-persona")

        assert "绝不发送" in command("/triage-model dsh")
        assert world.keeper().settings.llm_provider == "dsh"
        command("/triage-model none")
        assert not world.keeper().settings.triage_asks_model

        likes, dislikes = (
            world.store.add(title="香菜", content=f"用户{verb}吃香菜。") for verb in ("喜欢", "不喜欢")
        )
        command("/triage-run")
        assert "\n1. " in command("/triage-review")
        assert "a 取代 b" in command("/triage-review 1 a")
        assert "没有任何改动" in command("/triage-review 1 b", "error")
        assert world.store.visible() & {likes, dislikes} == {likes}

        server.stop()
        assert "没有在运行" in command("/triage-purge", "error")
        assert [path.name for path in (world.data / "requests").iterdir()] == []


RESTLESS_PLUGIN = """
export const inject = ["systemPrompt"];
export function apply(ctx) {
  let turns = 0;
  ctx.on("session/event", (_, event) => void (turns += event.type === "turn/start"));
  ctx.systemPrompt.context({ name: "restless", order: 500, text: () => `restless context ${turns}` });
}
"""


def test_each_text_is_in_a_session_once_for_each_change_beside_a_restless_plugin(world, dsh):
    dsh.add_plugin("restless", RESTLESS_PLUGIN)
    world.write_diary("我是谁.md", text="第一版的我")
    world.serve()
    edit_diary(world, "第一篇")
    with dsh.turns() as turn:
        for _ in range(7):
            heard = turn("a", ("glob", {"pattern": "*"}))
        assert heard.count("restless context") == 7
        assert heard.count("第一版的我") == 1
        assert heard.count(OPENING) == 1
        assert heard.index("restless context 1") < heard.index("第一版的我")

        assert "判断已记录" in turn("a", verdict())
        heard = turn("a")
        assert heard.rindex("此前的日记提醒不再适用") > heard.index(OPENING)
        assert heard.count(OPENING) == 1
        assert heard.count("第一版的我") == 1

        world.write_diary("我是谁.md", text="第二版的我")
        wait_for(lambda: "第二版的我" in world.text("memory.md") and OPENING in world.text("reminder.md"))
        turn("a")
        heard = turn("a")
        assert [heard.count(text) for text in ("第一版的我", "第二版的我", OPENING)] == [1, 1, 2]

        world.servers[0].stop()
        turn("a")
        world.serve(order=-1000)
        assert turn("a").count(OPENING) == 2
        heard = turn("b")
        assert heard.index("第二版的我") < heard.index("restless context")


def test_a_user_with_no_diary_has_the_persona_told_once_and_again_after_compaction(world, dsh):
    told = '请带上标签 \\"persona:阿 澜\\"'
    use_persona(world.keeper(), "阿 澜")
    with dsh.commands() as command:
        command.turn("很长的话。" * 2000)
        assert command.turn("hi").count(told) == 1
        command("/compact")
        heard = command.turn("hi")
        assert "很长的话" not in heard
        assert heard.count(told) == 1

    with dsh.commands(command.session) as command:
        heard = command.turn("after a restart")
        assert '"hi"' in heard
        assert heard.count(told) == 1

        use_persona(world.keeper(), "none")
        command.turn("hi")
        assert command.turn("hi").count("现在没有启用人设") == 1


def test_dshs_own_model_supersedes_an_entry_once_dsh_opens_with_no_key_of_ours(world, dsh):
    old = world.store.add(title="住处", content="用户住在杭州。", days_ago=60)
    new = world.store.add(title="搬家", content="已搬到上海。", days_ago=1)
    world.store.add(title="路由器", content="密钥是 sk-" + "a1B2c3D4" * 4)
    reading, verdict = {"kind": "lasting", "topic": "user home city"}, {"replaced": [{"old": "a", "by": "b"}]}
    dsh.chat.answer = lambda item: reading if "entry" in item else verdict
    server = world.serve(llm_provider="dsh")
    assert world.keeper().settings.llm_api_key is None
    server.wait("model.skipped", reason="model_waiting")
    server.wait("job.finished", job="triage", result="ok")
    assert old in world.store.visible()
    assert json.loads(world.cli("health", "--json"))["status"] == "healthy"

    with dsh.turns():
        server.wait("decision", memory=old, action="supersede", into=new, by="model")
        assert "a1B2c3D4" not in json.dumps(dsh.chat.questions)
        findings = json.loads(world.cli("doctor", "--model", "--json"))
    assert old not in world.store.visible()
    assert world.store.row(new)["content"] == "已搬到上海。"
    assert [finding["level"] for finding in findings if finding["check"] == "model"] == ["ok"]
    assert items_of(dsh.chat.questions[-1]) == []
