"""The plugin's side, in Node: what each step of a session is told."""

import json
import random

import pytest

from benchmarks.life import LIVES, read_life
from benchmarks.recall import MESSAGES
from jobs.brief.index import index_path
from jobs.brief.telling import brief_of, recall_of
from jobs.reports.status.warnings import ledger_warnings
from tests.support.stores import ALLERGY, PROJECT, SHORT

ODD_MESSAGES = [
    "", "constructor __proto__ toString", "ＡＰＩ ﬁle İstanbul ΟΔΟΣ naïve ß",
    "禮拜三 𠀀𠮷 ｶﾞ がっこう 학교 हिन्दी", "#food ~food | - ()",
    "studies studied stopping travelled baking needed", "\ud83d half",
    "😀" * 700 + "蛋糕", "蛋糕" + "x " * 3000 + "budget",
]  # fmt: skip


def warnings(world):
    keeper = world.keeper()
    with keeper.ledger() as ledger:
        return [problem["code"] for problem in ledger_warnings(keeper, ledger)]


@pytest.mark.parametrize(("life", "brief_chars"), [("caterer", 1500), ("teacher", 6000), ("teacher", 0)])
def test_the_plugin_and_prompt_come_to_the_same_texts(world, build, plugin, life, brief_chars):
    rows = read_life(LIVES / "development" / f"{life}.jsonl")
    for row in rows:
        world.store.add({name: getattr(row, name) for name in ("type", "title", "content")}, row.age)
    world.store.add_all({"title": "", "content": text[:200]} for text in ODD_MESSAGES if "half" not in text)
    index, rng = build(brief_chars=brief_chars), random.Random(1)
    asked = (MESSAGES / "development" / f"{life}.jsonl").read_text("utf-8").splitlines()
    messages = [*(json.loads(line)["message"] for line in asked), *ODD_MESSAGES]
    messages += ["".join(rng.choice(messages)[rng.randrange(9) :][:12] for _ in range(4)) for _ in range(30)]
    recalled = 0
    for message in messages:
        told = plugin.step(message)
        assert told.get("brief", "") == brief_of(index).text
        assert told.get("recall", "") == recall_of(index, message).text, message
        recalled += "recall" in told
    assert recalled > len(messages) / 2


def test_a_session_is_told_once_and_then_only_what_is_new_or_no_longer_true(world, build, plugin):
    allergy, style = world.store.add_all([ALLERGY, SHORT])
    build()
    assert list(plugin.step("芒果", "a")) == ["brief"]
    assert plugin.step("芒果", "a") == {}

    world.store.add(PROJECT)
    world.store.add(SHORT)
    world.store.update(style, archived=1)  # as when a copy is merged
    build()
    news = plugin.step("", "a")
    assert list(news) == ["news"]
    assert news["news"].splitlines()[3:-1] == [f"3. {PROJECT['content']}"]

    world.store.update(allergy, content="用户对菠萝过敏，对芒果不过敏。")
    build()
    news = plugin.step("", "a")
    assert news["withdrawn"].splitlines()[1:] == ["1"]
    assert "4. 用户对菠萝过敏" in news["news"]
    assert plugin.step("芒果和账本", "a") == {}


def test_a_recalled_entry_is_told_once_and_followed_by_its_correction_or_successor(world, build, plugin):
    login = world.store.add(PROJECT)
    world.store.add(title="Gym fee", content="The gym fee is 40 a month.", days_ago=9)
    build(brief_chars=0)
    assert list(plugin.step("小程序登录, gym", "a")) == ["recall"]
    assert plugin.step("小程序登录, gym", "a") == {}
    world.store.update(login, content="账本小程序的登录用微信授权。")
    world.store.add(title="Gym fee", content="The gym fee is now 45 a month.")
    build()
    heard = plugin.heard("", "a")
    assert "微信授权" in heard
    assert "now 45" in heard


NEVER_TOLD = {
    "archived": {"archived": 1},
    "forgotten": {"forgotten": 1},
    "superseded": {"superseded_by": "another"},
    "sensitive": {"sensitivity": "health"},
    "another agent's": {"agent_scope": "other"},
    "another workspace's": {"workspace_scope": "/elsewhere"},
    "another persona's": {"tags": '["persona:管家"]'},
    "holding a secret": {"content": ALLERGY["content"] + "邮箱密码是 " + "".join(["Kq7", "vT2m", "Xw9"])},
    "malformed": {"tags": "["},
}


def test_what_is_never_told_is_not_told_from_a_stale_index_either_and_is_taken_back(world, build, plugin):
    world.store.sql("ALTER TABLE memories ADD superseded_by")
    world.store.sql("INSERT INTO user_settings VALUES ('current_persona', '园丁')")
    for reason, columns in NEVER_TOLD.items():
        world.store.sql("DELETE FROM memories")
        key = world.store.add(ALLERGY)
        build()
        assert "芒果" in plugin.heard("", reason)
        world.store.update(key, **columns, updated_at=world.store.row(key)["updated_at"])
        assert plugin.step("芒果过敏") == {}, reason
        assert plugin.find("芒果过敏") == [], reason
        withdrawal = plugin.step("芒果过敏", reason)
        assert list(withdrawal) == ["withdrawn"], reason
        assert "芒果" not in withdrawal["withdrawn"]
        index = build()
        assert plugin.step("芒果过敏") == {}, reason
        assert brief_of(index).text + recall_of(index, "芒果过敏").text == "", reason


def test_a_persona_switched_or_a_session_disposed_while_the_runner_is_down_is_obeyed(world, build, plugin):
    world.use_schema("0.6")
    world.store.add(ALLERGY, tags=["persona:园丁"])
    disposed = world.store.add(PROJECT)
    world.store.add(SHORT)
    build()
    world.store.sql("INSERT INTO user_settings VALUES ('current_persona', '管家')")
    world.store.update(disposed, session_disposed_at="2026-01-01")
    heard = plugin.heard("芒果和账本")
    assert SHORT["content"] in heard
    assert "芒果" not in heard
    assert "账本" not in heard


def test_an_older_entry_waits_while_its_successor_has_changed_unread(world, build, plugin):
    world.store.add(title="Gym fee", content="The gym fee is 40 a month.", days_ago=9)
    newer = world.store.add(title="Gym fee", content="The gym fee is now 45 a month.")
    build()
    world.store.update(newer, content="The gym fee is now 50 a month.")
    assert plugin.step("gym fee") == {}


def test_a_scoped_entry_is_told_to_the_sessions_of_its_scope(world, build, plugin):
    world.store.add(ALLERGY, agent_scope="cook", workspace_scope="/kitchen")
    build()
    assert "芒果" in plugin.heard(agentPreset="cook", cwd="/kitchen")
    assert plugin.heard("芒果", agentPreset="cook", cwd="/garden") == ""
    assert plugin.heard("芒果", cwd="/kitchen") == ""


def test_find_gives_whole_entries_with_both_texts_turned_off(world, build, plugin):
    key = world.store.add(
        ALLERGY, created_at="2026-01-05T08:00:00.000Z", updated_at="2026-01-05T08:00:00.000Z"
    )
    build(brief_chars=0, recall_entries=0)
    assert plugin.step("芒果") == {}
    assert plugin.find("芒果") == [
        {"id": key, "title": "芒果过敏", "text": ALLERGY["content"], "day": "2026-01-05"}
    ]


def test_a_bare_code_is_masked_in_all_that_is_told_and_kept_and_the_rest_of_its_entry_is_told(
    world, build, plugin
):
    code = "".join(["7391", "5528"])
    world.store.add(title=f"芒果 {code}", content=f"用户对芒果过敏。{code}", tags=[code])
    for brief_chars in 6000, 0:
        build(brief_chars=brief_chars)
        for told in plugin.heard("芒果"), str(plugin.find("芒果")), world.text("brief.jsonl"):
            assert ALLERGY["content"] in told
            assert code not in told
    assert plugin.find(code) == []


def test_a_missing_damaged_or_newer_index_costs_the_texts_and_is_warned_of(world, build, plugin):
    world.store.add(ALLERGY)
    build()
    path = index_path(world.keeper().volume)
    whole = path.read_bytes()
    garbled = whole.replace("用户对芒果".encode(), "用户对苹果".encode())
    for damaged in b"", b"\0" * 99, whole[:-9], garbled, whole.replace(b'"format":1', b'"format":2'), None:
        path.unlink()
        if damaged is not None:
            path.write_bytes(damaged)
        assert plugin.step("芒果") == {}
        assert warnings(world) == ["brief_missing"]
    build()
    assert "芒果" in plugin.heard()
    assert warnings(world) == []


def test_a_store_that_the_plugin_cannot_read_is_warned_of_and_nothing_is_told_or_withdrawn(
    world, build, plugin
):
    world.store.add(ALLERGY)
    build()
    plugin.step("", "a")
    away = world.store.path.rename(world.root / "away.db")
    assert plugin.step("芒果") == plugin.step("芒果", "a") == {}
    assert not world.store.path.exists()
    away.rename(world.store.path)
    assert warnings(world) == ["brief_untold"]
    assert "芒果" in plugin.heard()
    assert warnings(world) == []
