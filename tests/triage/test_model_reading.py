import json
from datetime import timedelta

import pytest

from jobs.engine.pins import pin
from jobs.review.backlog import backlog
from jobs.triage.job import triage
from tests.support.model_server import TRICKLE
from tests.support.stores import ALLERGY, PROJECT, TRIVIA, UNCLEAR
from tests.support.world import free_port


def open_entries(world, count, **more):
    return world.store.add_all(
        [UNCLEAR | {"title": f"t{n}", "agent_scope": f"s{n}"} | more for n in range(count)]
    )


def test_entries_go_in_batches_and_nothing_is_paid_for_twice(world, model):
    ids = open_entries(world, 7)
    model.answer = lambda item: {
        "kind": {"t0": "project", "t1": "junk", "t2": "unsure"}.get(item["entry"]["title"], "lasting")
    }
    triage(world.keeper(llm_batch_size=3, llm_api_key="sk-secret"))
    triage(world.keeper())
    assert [len(batch) for batch in model.batches] == [3, 3, 1]
    assert model.requests[0]["headers"]["authorization"] == "Bearer sk-secret"
    assert "thinking" not in model.requests[0]["body"]
    assert ids[0] not in json.dumps(model.batches)
    assert world.logged("decision", memory=ids[0], action="move", by="model")
    assert ids[1] not in world.store.visible()
    assert [case.memory.id for case in backlog(world.keeper()).cases] == [ids[2]]
    assert len(world.logged("model.answered", prompt_tokens=30, completion_tokens=7)) == 3
    assert "sk-secret" not in json.dumps(world.lines)


def test_the_daily_budget_stops_requests_until_the_next_day(world, model):
    open_entries(world, 5)
    keeper = world.keeper(llm_batch_size=1, llm_daily_requests=3)
    triage(keeper)
    triage(keeper)
    assert len(model.requests) == 3
    assert world.logged("model.skipped", reason="model_budget", waiting=2)
    world.clock.advance(days=1)
    triage(keeper)
    assert len(model.requests) == 5


def test_nothing_is_sent_unless_the_user_asks_for_it(world, model):
    open_entries(world, 1)
    model.answer = lambda item: {"kind": "project"}
    triage(world.keeper(llm_fallback=False))
    triage(world.keeper(llm_fallback=True), dry_run=True)
    assert not model.requests
    assert triage(world.keeper(), dry_run=True, ask_model=True).counts == {"move": 1}
    assert world.store.sql("SELECT type FROM memories") == [{"type": "preference"}]


def test_an_ambient_key_is_not_picked_up(world, monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_KEY", "sk-ambient")
    assert not world.keeper().settings.has_model


@pytest.mark.parametrize("change", ["edit", "pin"])
def test_an_answer_is_dropped_if_the_row_changed_meanwhile(world, model, change):
    (key,) = open_entries(world, 1)
    keeper = world.keeper()

    def answer(item):
        # A pin takes the store's lane, so this also shows that the lane is free during a call.
        pin(keeper, key) if change == "pin" else world.store.update(key, content="用户喜欢墨绿色。")
        return {"kind": "junk" if item["entry"]["content"] == UNCLEAR["content"] else "lasting"}

    model.answer = answer
    triage(keeper)
    assert model.requests
    assert key in world.store.visible()


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("", "model_blank_reply"), ((200, b"<html>"), "model_bad_reply"),
        (401, "model_bad_key"), (402, "model_no_credit"), (429, "model_rate_limited"),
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
    assert len(model.requests) == 1
    assert world.logged("model.failed", reason=reason)
    assert trivia not in world.store.visible()
    assert backlog(keeper).total == 1

    del model.reply
    model.answer = lambda item: {"kind": "lasting"}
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
    model.answer = lambda item: {"kind": "lasting"}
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
    assert len(model.requests) < 10
    assert not world.logged("model.parked")


def sent(model):
    return [item["entry"]["title"] for batch in model.batches for item in batch if "entry" in item]


def test_with_scope_all_each_entry_is_read_once_with_its_day(world, model):
    world.clock.set("2026-03-10T12:00Z")
    saved = {"created_at": "2026-03-02T20:00:00.000Z", "updated_at": "2026-03-02T20:00:00.000Z"}
    world.store.add_all([ALLERGY | saved, PROJECT | saved])
    model.answer = lambda item: {"kind": "lasting"}
    for _ in range(3):
        triage(world.keeper(llm_scope="all", tz="Asia/Shanghai"))
        world.clock.advance(days=30)
    assert sorted(sent(model)) == sorted([ALLERGY["title"], PROJECT["title"]])
    assert {item["entry"]["saved"] for item in model.batches[0]} == {"2026-03-03 Tuesday"}


def test_with_scope_open_only_what_the_rules_leave_open_is_sent(world, model):
    world.store.add_all([ALLERGY, PROJECT, TRIVIA, UNCLEAR])
    triage(world.keeper())
    assert sent(model) == [UNCLEAR["title"]]


def test_secret_sensitive_and_pinned_entries_are_never_sent(world, model):
    world.store.add(UNCLEAR, title="敏感", sensitivity="private")
    world.store.add(title="蓝色", content="用户喜欢深蓝色，邮箱密码是 " + "Lan" + "se#2031")
    pin(world.keeper(), world.store.add(UNCLEAR, title="固定"))
    world.store.add(UNCLEAR, title="普通")
    triage(world.keeper(llm_scope="all"))
    assert [len(batch) for batch in model.batches] == [1]
    assert sent(model) == ["普通"]


def test_the_rules_move_nothing_that_the_model_is_about_to_call_lasting(world, model):
    key = world.store.add(PROJECT)
    model.answer = lambda item: {"kind": "lasting"}
    triage(world.keeper(llm_scope="all"))
    assert world.store.row(key)["type"] == "decision"


def test_the_rules_decide_when_the_model_cannot_read(world, model):
    key = world.store.add(PROJECT)
    model.reply = lambda items: 500
    triage(world.keeper(llm_scope="all"))
    assert world.store.row(key)["type"] == "project"


def test_an_end_date_is_compared_with_today_and_never_asked_again(world, model):
    key = world.store.add(title="书展", content="用户要去看书展。", importance=5)
    ends = (world.clock() + timedelta(days=3)).date().isoformat()
    model.answer = lambda item: {"kind": "passing", "ends": ends}
    keeper = world.keeper(llm_scope="all")
    triage(keeper)
    world.clock.advance(days=10)
    triage(keeper)
    assert world.store.visible() == {key}
    world.clock.advance(days=1)
    triage(keeper)
    assert world.logged("decision", memory=key, action="archive", reason="expired", by="model")
    assert len(model.requests) == 1


@pytest.mark.parametrize(
    ("entry", "cases"),
    [
        (ALLERGY, ["vital_expired"]),
        ({"title": "家训", "content": "家训是先做事。"}, []),
        ({"title": "口头禅", "content": "常说好嘞。", "tags": ["persona:a"]}, []),
    ],
)
@pytest.mark.parametrize("kind", ["passing", "junk"])
def test_the_model_archives_no_health_fact_exempt_entry_or_persona_trait(world, model, entry, cases, kind):
    key = world.store.add(entry, days_ago=40)
    model.answer = lambda item: {"kind": kind}
    keeper = world.keeper(llm_scope="all", extra_exempt_keywords="家训")
    triage(keeper)
    assert world.store.visible() == {key}
    assert [case.reason for case in backlog(keeper).cases] == cases


@pytest.mark.parametrize(
    "answer", [{"kind": ["junk"]}, {"kind": "purge"}, {"kind": "passing", "ends": "soon"}, {}]
)
def test_an_answer_that_makes_no_sense_changes_nothing_and_is_not_paid_for_twice(world, model, answer):
    key = world.store.add(UNCLEAR, days_ago=40)
    model.answer = lambda item: answer
    triage(world.keeper())
    triage(world.keeper())
    assert world.store.visible() == {key}
    assert len(model.requests) == 1


def test_a_dry_run_says_how_much_would_be_sent(world, model):
    open_entries(world, 9)
    preview = triage(world.keeper(llm_scope="all"), dry_run=True)
    assert preview.notes == [("note.would_send", {"entries": 9, "requests": 2})]
    triage(world.keeper())
    assert len(model.requests) == 2


def test_with_no_model_a_dry_run_says_what_dsh_would_be_sent(world):
    world.store.add_all([ALLERGY, UNCLEAR, UNCLEAR | {"sensitivity": "private"}])
    assert triage(world.keeper(), dry_run=True).notes == [
        ("note.dsh_would_send", {"entries": 2, "requests": 1})
    ]


def test_an_activity_run_asks_what_still_waits_and_what_a_new_scope_adds(world, model):
    world.store.add_all([ALLERGY, UNCLEAR])
    triage(world.keeper(), ask_model=False)
    triage(world.keeper(), "activity")
    assert sent(model) == [UNCLEAR["title"]]
    triage(world.keeper(llm_scope="all"), "activity")
    assert sent(model) == [UNCLEAR["title"], ALLERGY["title"]]
