"""Whatever a model answers, the guards hold and undo takes it all back."""

import json
import random
import re

import pytest

from jobs.engine.pins import pin
from jobs.triage.job import triage
from jobs.undo.job import undo
from tests.support.answering import settle

TEXTS = [
    "用户住在杭州。", "用户已搬到上海。房租 6500。", "Reply in Chinese.", "用户希望用中文回复。术语保留英文。",
    "用户不喜欢吃香菜。", "用户喜欢吃香菜。", "用户对虾过敏。", "用户明天去看展。",
    "# 进度\n- 甲已完成\n- 乙未开始", "叫我 {{name}}", "仓库的端口是 8080。",
]  # fmt: skip
GUARDED = {
    "health": "用户对花生过敏。", "exempt": "家训是先做事。", "pinned": "用户养了橘猫。", "kept": "用户常去河边。",
    "secret": "保险柜的密码是 " + "8172" + "93",
}  # fmt: skip
NONSENSE = [None, 7, "z", [], {}, "a99", ["a", "a"], "../a", True]


def random_store(world, rng):
    def add(content, **more):
        entry = {"title": f"记录 {rng.randrange(4)}", "content": content, "importance": rng.randint(1, 5)}
        kind = rng.choice(["preference", "project", "decision"])
        return world.store.add(entry | {"type": kind} | more, days_ago=rng.randint(0, 60))

    for text in rng.choices(TEXTS, k=14):
        add(text, agent_scope=rng.choice([None, None, "x"]), tags=rng.choice([[], [], ["t"], ["persona:a"]]))
    guarded = {name: add(text, type="preference") for name, text in GUARDED.items()}
    pin(world.keeper(), guarded["pinned"])
    settle(world.keeper(), "keep", guarded["kept"])
    return guarded


def hostile_answer(rng, item):
    def one_of(*sensible):
        return rng.choice(NONSENSE if rng.random() < 0.03 else sensible)

    if "entry" in item:
        ends = one_of(None, "1999-01-01", "9999-12-31")
        return {
            "kind": one_of("lasting", "lasting", "project", "passing", "junk"),
            "ends": ends,
            "topic": "all one",
        }
    letters = [entry["id"] for entry in item["entries"]]
    keep, *drop = rng.sample(letters, rng.randint(2, len(letters)))
    return {
        "same": [{"keep": one_of(keep), "drop": drop, "add": [one_of(f"{drop[0]}1")], "content": "INJECTED"}],
        "replaced": [{"old": one_of(*letters), "by": one_of(*letters)} for _ in range(rng.randrange(4))],
    }


@pytest.mark.parametrize("seed", range(8))
def test_no_answer_breaks_a_guard_or_escapes_undo(world, model, seed):
    rng = random.Random(seed)
    guarded = random_store(world, rng)
    model.answer = lambda item: hostile_answer(rng, item)
    keeper = world.keeper(llm_scope="all", extra_exempt_keywords="家训")
    before = world.store.rows(ignoring=["updated_at"])
    run = triage(keeper)

    after, visible = world.store.rows(ignoring=["updated_at"]), world.store.visible()
    assert after.keys() == before.keys()
    assert {guarded[name] for name in ("exempt", "pinned", "kept", "secret")} <= visible
    assert any(GUARDED["health"] in after[key]["content"] for key in visible)
    assert [after[guarded[name]] for name in ("pinned", "secret")] == [
        before[guarded[name]] for name in ("pinned", "secret")
    ]
    sent = json.dumps(model.batches, ensure_ascii=False)
    assert not [name for name in ("pinned", "secret") if GUARDED[name] in sent]
    written = "\n".join(f"{row['title']}\n{row['content']}" for row in before.values())
    clauses = [clause for row in after.values() for clause in re.split("[\n，。,.]", row["content"])]
    assert all(clause.strip() in written for clause in clauses)
    for decision in (d for d in run.decisions if d.into):
        gone, staying = before[decision.memory], after[decision.into]
        assert gone["agent_scope"] == staying["agent_scope"]
        assert ("persona:" in gone["tags"]) == ("persona:" in staying["tags"])
        assert gone["importance"] <= staying["importance"]

    assert not [decision for decision in triage(keeper).decisions if decision.writes]
    assert not undo(keeper, run.id).skipped
    assert world.store.rows(ignoring=["updated_at"]) == before
