import json

import pytest

from jobs.triage.job import triage
from jobs.triage.review import backlog, pin
from tests.support.model_server import TRICKLE
from tests.support.stores import TRIVIA, UNCLEAR
from tests.support.world import free_port


def open_entries(world, count, **more):
    return world.store.add_all(
        [UNCLEAR | {"title": f"t{n}", "agent_scope": f"s{n}"} | more for n in range(count)]
    )


def test_entries_go_in_batches_and_nothing_is_paid_for_twice(world, model):
    ids = open_entries(world, 7)
    model.answer = lambda item: {
        "action": {"t0": "move", "t1": "archive", "t2": "unsure"}.get(item["entry"]["title"], "keep")
    }
    triage(world.keeper(llm_batch_size=3, llm_api_key="sk-secret"))
    triage(world.keeper())
    assert [len(batch) for batch in model.batches] == [3, 3, 1]
    assert model.requests[0]["headers"]["authorization"] == "Bearer sk-secret"
    assert "thinking" not in model.requests[0]["body"] and ids[0] not in json.dumps(model.batches)
    assert (
        world.logged("decision", memory=ids[0], action="move", by="model")
        and ids[1] not in world.store.visible()
    )
    assert [case.memory.id for case in backlog(world.keeper()).cases] == [ids[2]]
    assert len(world.logged("model.answered", prompt_tokens=30, completion_tokens=7)) == 3
    assert "sk-secret" not in json.dumps(world.lines)


def test_the_daily_budget_stops_requests_until_the_next_day(world, model):
    open_entries(world, 5)
    keeper = world.keeper(llm_batch_size=1, llm_daily_requests=3)
    triage(keeper)
    triage(keeper)
    assert len(model.requests) == 3 and world.logged("model.skipped", reason="model_budget", waiting=2)
    world.clock.advance(days=1)
    triage(keeper)
    assert len(model.requests) == 5


def test_nothing_is_sent_unless_the_user_asks_for_it(world, model):
    open_entries(world, 1)
    model.answer = lambda item: {"action": "move"}
    triage(world.keeper(llm_fallback=False))
    triage(world.keeper(llm_fallback=True), dry_run=True)
    assert not model.requests
    assert triage(world.keeper(), dry_run=True, ask_model=True).counts == {"move": 1}
    assert world.store.sql("SELECT type FROM memories") == [{"type": "preference"}]


def test_an_ambient_key_is_not_picked_up(world, monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_KEY", "sk-ambient")
    assert not world.keeper().settings.has_model


def test_sensitive_and_pinned_rows_are_never_sent_and_important_ones_never_archived(world, model):
    world.store.add(UNCLEAR, title="敏感", sensitivity="private")
    pin(world.keeper(), world.store.add(UNCLEAR, title="固定"))
    open_entries(world, 1, importance=4)
    model.answer = lambda item: {"action": "archive"}
    triage(world.keeper())
    assert [item["entry"]["title"] for batch in model.batches for item in batch] == ["t0"]
    assert len(world.store.visible()) == 3


@pytest.mark.parametrize("change", ["edit", "pin"])
def test_an_answer_is_dropped_if_the_row_changed_meanwhile(world, model, change):
    (key,) = open_entries(world, 1)
    keeper = world.keeper()

    def answer(item):
        # A pin takes the store's lane, so this also shows that the lane is free during a call.
        pin(keeper, key) if change == "pin" else world.store.update(key, content="用户喜欢墨绿色。")
        return {"action": "archive"}

    model.answer = answer
    triage(keeper)
    assert model.requests and key in world.store.visible()


@pytest.mark.parametrize(("importances", "survivors"), [((3, 3), [1]), ((4, 3), [0]), ((4, 5), [0, 1])])
def test_a_models_merge_keeps_both_wordings_and_archives_nothing_important(
    world, model, importances, survivors
):
    texts = "每周日给花浇水。", "每逢周日都要给花浇一次水。"
    ids = [
        world.store.add(type="project", title="浇花", content=t, importance=i)
        for t, i in zip(texts, importances, strict=True)
    ]
    model.answer = lambda item: {"action": "merge"}
    triage(world.keeper())
    assert world.store.visible() == {ids[n] for n in survivors}
    assert all(
        text in "".join(world.store.row(key)["content"] for key in world.store.visible()) for text in texts
    )


@pytest.mark.parametrize(
    ("reply", "moved"),
    [
        (
            'Sure! {see below}\n```json\n{"answers": [{"n": 1, "action": "move"}, {"n": 2, "action": "move"}]}\n```',
            [0, 1],
        ),
        ('[{"n": "2", "action": "move"}]', [1]),
        (
            '{"answers": [{"n": 9, "action": "move"}, {"n": 0, "action": "move"}, {"n": 1, "action": "move"}]}',
            [0],
        ),
        ('{"answers": [7, {"n": 1, "action": ["move"]}, {"n": 2, "action": "move"}]}', [1]),
        ('{"answers": [{"n": 1, "action": "purge"}, {"n": 2, "action": "move"}, {"n": 3, "act', [1]),
        (
            '{"answers": [{"n": 1, "action": "move"}, {"n": 1, "action": "keep"}, {"n": 2, "action": "move"}]}',
            [1],
        ),
    ],
)
def test_each_answer_is_checked_by_itself(world, model, reply, moved):
    ids = open_entries(world, 2)
    model.reply = lambda items: reply
    triage(world.keeper())
    assert [n for n, key in enumerate(ids) if world.store.row(key)["type"] == "project"] == moved
    assert len(world.store.visible()) == 2


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("", "model_blank_reply"), ("I cannot help.", "model_bad_reply"), ((200, b"<html>"), "model_bad_reply"),
        (400, "model_rejected"), (401, "model_bad_key"), (402, "model_no_credit"), (429, "model_rate_limited"),
        (500, "model_server_error"), (TRICKLE, "model_timeout"),
    ],
)  # fmt: skip
def test_a_failure_is_logged_backs_off_and_leaves_rules_applied(world, model, reply, reason):
    (key,) = open_entries(world, 1)
    trivia = world.store.add(TRIVIA)
    model.reply = lambda items: reply
    keeper = world.keeper(llm_timeout_ms=1500)
    triage(keeper, "schedule")
    triage(keeper, "schedule")
    assert len(model.requests) == 1 and world.logged("model.failed", reason=reason)
    assert trivia not in world.store.visible() and backlog(keeper).total == 1

    del model.reply
    model.answer = lambda item: {"action": "keep"}
    world.clock.advance(hours=7)
    triage(keeper, "schedule")
    assert world.logged("decision", memory=key, by="model")


def test_an_endpoint_that_is_down_does_not_fail_the_run(world):
    open_entries(world, 1)
    assert triage(world.keeper(llm_base_url=f"http://127.0.0.1:{free_port()}")).result == "ok"
    assert world.logged("model.failed", reason="model_unreachable")


@pytest.mark.parametrize("refusal", [400, (400, b'{"error": {"message": "Content Exists Risk"}}')])
def test_one_refused_entry_is_parked_and_its_batch_goes_through(world, model, refusal):
    ids = open_entries(world, 6)
    accept = model.reply
    model.answer = lambda item: {"action": "keep"}
    model.reply = lambda items: (
        refusal if any(item["entry"]["title"] == "t0" for item in items) else accept(items)
    )
    triage(world.keeper())
    sent = len(model.requests)
    triage(world.keeper())
    assert len(model.requests) == sent
    assert [case.memory.id for case in backlog(world.keeper()).cases] == ids[:1]


def test_a_request_that_is_always_rejected_parks_nothing(world, model):
    open_entries(world, 16)
    model.reply = lambda items: 400
    triage(world.keeper())
    assert len(model.requests) < 10 and not world.logged("model.parked")
