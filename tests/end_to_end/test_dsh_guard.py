"""In the real DSH: the guards around mneme, and the weekly notice."""

import json
import time

import pytest

from jobs.confidential.finding import MASK
from tests.support.stores import ALLERGY
from tests.support.world import wait_for

pytestmark = pytest.mark.dsh
PASSWORD = "Tq7" + "wintermelon" + "42"
OTHER_PASSWORD = "Zx9" + "!plumtree"
LOGIN = {"title": "邮箱", "content": f"用户的邮箱密码是 {PASSWORD}，每年换一次。"}
TEMPLATE = {"title": "问候", "content": "Greet with {{name}}, {{ a b }} or {{{model}}}."}
NOTICE = "pass the following on in one line"
WEEK_MS = 7 * 24 * 3_600_000


@pytest.mark.parametrize("access", ["direct", "plugin"])
def test_mnemes_texts_and_tools_are_guarded_with_the_runner_up_or_down(world, dsh, access):
    ids = login, _, allergy = world.store.add_all([LOGIN, TEMPLATE, ALLERGY])
    world.store.sql("INSERT INTO user_settings VALUES ('profile', 'My PIN is 48' || '2193. I am {{me}}.')")
    dsh.add_mneme()
    server = world.serve(enabled=False, store_access=access, brief_chars=0, recall_entries=0)
    with dsh.turns() as turn:
        wait_for(lambda: login in world.text("masks.json"))
        heard = turn("a")
        lines = [
            "<mneme>",
            *(f"- [note] {e['title']}：{e['content']}" for e in (LOGIN, TEMPLATE, ALLERGY)),
            "</mneme>",
        ]
        assert "\\n".join(lines).replace(PASSWORD, MASK) in heard
        assert f"My PIN is {MASK}. I am " + "{{me}}." in heard
        assert json.loads(world.text("mneme-seen.json"))["ids"] == ids

        heard = turn(
            "a",
            ("memory_search", {"query": "邮箱"}),
            ("memory_delete", {"query": "前任"}),
            ("memory_update", {"id": login, "content": f"用户的邮箱密码是 {MASK}"}),
            ("memory_delete", {"id": allergy, "query": "芒果"}),
        )
        (found, _), (by_query, _), (update, _), (by_id, _) = dsh.chat.results(4)
        assert f"邮箱密码是 {MASK}，" in found
        assert "find_memory" in by_query
        assert "forget_memory" in by_query
        assert "没有改动" in update
        assert by_id == '{"deleted":1}'
        assert world.store.visible() == set(ids) - {allergy}
        assert world.store.row(login)["content"] == LOGIN["content"]
        assert PASSWORD not in heard

        server.stop()
        world.store.add(title="路由器", content=f"路由器密码是 {OTHER_PASSWORD}", days_ago=0)
        heard = turn("b")
        assert f"路由器密码是 {MASK}" in heard
        assert PASSWORD not in heard
    for name in "masks.json", "mneme-seen.json", "status.json":
        assert PASSWORD not in world.text(name)


def test_the_person_is_told_once_a_week_what_needs_them(world, dsh):
    def a_week_passes():
        record = json.loads(world.text("weekly-notice.json"))
        (world.data / "weekly-notice.json").write_text(
            json.dumps(record | {"toldMs": time.time() * 1000 - WEEK_MS})
        )

    def serve(topics, **settings):
        server = world.serve(language="en", **settings)
        wait_for(lambda: json.loads(world.text("status.json"))["weeklyNotice"] == topics)
        return server

    server = serve(["model"])
    with dsh.turns() as turn:
        heard = turn("first", ("glob", {"pattern": "*"}))
        assert heard.count(NOTICE) == 1
        assert "/triage-model" in heard
        assert NOTICE not in turn("same week")
        a_week_passes()
        assert NOTICE not in turn("nothing but the offer, which was made")

        server.stop()
        turn("same week", ("subagent", {"description": "look", "prompt": "a task for the child"}))
        wait_for(lambda: any("a task for the child" in str(step["messages"][0]) for step in dsh.chat.steps))
        assert json.loads(world.text("weekly-notice.json"))["toldMs"] < time.time() * 1000 - WEEK_MS
        (world.data / "keeper.yml").write_text("weeklyNotice: false\n")
        assert NOTICE not in turn("turned off while the runner is down")
        (world.data / "keeper.yml").unlink()
        assert "dsh-keeper is not running" in turn("dead runner")

        a_week_passes()
        world.store.add(LOGIN)
        world.cli("triage")
        serve(None, weekly_notice=False).stop()
        assert NOTICE not in turn("turned off")

        serve(["secret", "model"], weekly_notice=True)
        heard = turn("secret")
        assert "A password or another secret is stored" in heard
        assert "not running" not in heard
        assert "/triage-model" not in heard
        assert PASSWORD not in heard
