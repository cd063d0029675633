"""In the real DSH: the model finds, corrects and forgets memories."""

import json
import re

import pytest

from tests.support.world import wait_for

pytestmark = pytest.mark.dsh
PASSWORD = "Tq7" + "wintermelon" + "42"
ENTRIES = [
    {"id": "aaaa1111-0001", "title": "住处", "content": "用户住在杭州。"},
    {"id": "bbbb2222-0001", "title": "Ex", "content": "Dated Morgan Quill until 2024."},
    {"id": "bbbb2222-0002", "title": "Walks", "content": "Dated Morgan Quill until 2024, and they hiked."},
    {"title": "杭州的门禁", "content": f"用户在杭州的邮箱密码是 {PASSWORD}"},
    {"title": "杭州的诊所", "content": "用户在杭州看过心理医生。", "sensitivity": "high"},
    {"title": "杭州的旧居", "content": "用户在杭州租过阁楼。", "archived": 1},
    {"title": "杭州的项目", "content": "用户在杭州有个仓库。", "workspace_scope": "/elsewhere"},
]


@pytest.mark.parametrize(("access", "language"), [("direct", "zh"), ("plugin", "en")])
def test_the_model_finds_corrects_and_forgets_and_the_session_follows(world, dsh, access, language):
    home, ex, walks, *_ = world.store.add_all(ENTRIES)
    unchanged = {"zh": "(没有任何|什么都没有)改动", "en": "[Nn]othing was changed"}[language]
    server = world.serve(enabled=False, store_access=access, language=language)

    def find(query, saving=None):
        def call():
            world.store.add_all([saving] if saving else [], days_ago=0)
            return "find_memory", {"query": query}

        turn("a", call)
        return re.findall(r"(?m)^- \[(.+?)\] \d{4}-\d\d-\d\d (.*)", dsh.chat.results(1)[0][0])

    with dsh.turns() as turn:
        server.wait("brief.built")
        assert find("杭州") == [("aaaa1111", "住处: 用户住在杭州。")]
        assert {key for key, _ in find("Morgan Quill")} == {ex, walks}
        assert find("xylophone") == []
        assert len(find("xylophone", saving={"title": "Music", "content": "Plays the xylophone."})) == 1

        before = world.store.rows()
        turn(
            "a",
            ("find_memory", {"query": 7}),
            ("forget_memory", {"ids": ["bbbb2222"]}),
            ("forget_memory", {"ids": ex}),
            ("correct_memory", {"id": "aaaa1111", "text": "长" * 300_000}),
        )
        assert [is_error for _, is_error in dsh.chat.results(4)] == [True] * 4
        assert all(re.search(unchanged, text) for text, _ in dsh.chat.results(3))
        assert world.store.rows() == before

        turn("a", ("correct_memory", {"id": "aaaa1111", "text": "用户住在上海。"}))
        assert "/triage-undo" in dsh.chat.results(1)[0][0]
        assert re.search(r"<memories>[^<]*用户住在上海。", dsh.chat.heard())
        assert json.loads(world.store.row(home)["content_history"])[0]["content"] == "用户住在杭州。"
        assert find("上海") == [("aaaa1111", "住处: 用户住在上海。")]

        turn("a", ("forget_memory", {"ids": [ex]}))
        assert f"[{walks}]" in dsh.chat.results(1)[0][0]
        assert [key for key, _ in find("Morgan Quill")] == [walks]
        assert len(server.lines("decision", by="user")) == 2
        assert "用户住在杭州" not in turn("b")

        dsh.chat.scripts["a task for the child"] = [("forget_memory", {"ids": [walks]})]
        turn("b", ("subagent", {"description": "look", "prompt": "a task for the child"}))
        refusal = {"zh": "子代理不能", "en": "a subagent may not"}[language]
        wait_for(lambda: refusal in json.dumps(dsh.chat.steps, ensure_ascii=False))

        server.stop()
        turn("a", ("forget_memory", {"ids": [walks]}))
        ((text, is_error),) = dsh.chat.results(1)
        assert is_error
        assert re.search(unchanged, text)
        assert "dsh-keeper serve" in text
        assert [key for key, _ in find("Morgan Quill")] == [walks]
    assert walks in world.store.visible()
