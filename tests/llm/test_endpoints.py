"""Servers that refuse texts, reject fields, cut prompts and word their errors in their own ways."""

import json

import pytest

from jobs.llm.asking import requests_needed
from jobs.llm.questions import PARKED, Question
from jobs.reports.doctor.model import check_model
from jobs.triage.job import triage
from jobs.wording.catalogue import catalogue
from tests.support.model_server import completion, error

KEPT = {"action": "keep"}
REFUSALS = {
    "finish": completion("", "content_filter"),
    "field": completion(None, message={"refusal": "No."}),
    "prose": "抱歉，我无法回答这个问题。",
    "json": '{"error": "I cannot help with that."}',
    "400": 400,
    "400 worded": error(400, "Content Exists Risk"),
    "403": 403,
    "451": 451,
    "500 worded": error(500, "sensitive words detected"),
    "200 error": (200, b'{"error": {"code": 403, "message": "Input was flagged"}}'),
}


def texts(count, prefix="t"):
    return [f"{prefix}{n}" for n in range(count)]


def fail_on_bad(model, failure):
    accept = model.reply
    model.reply = lambda items: failure if any("bad" in item["content"] for item in items) else accept(items)


def reject_body(model, rejects, failure):
    accept = model.respond
    model.respond = lambda path, body: failure if rejects(body) else accept(path, body)


@pytest.mark.parametrize("refusal", REFUSALS)
def test_refused_texts_at_the_head_of_the_queue_are_parked_and_the_rest_answered(model, put, refusal):
    fail_on_bad(model, REFUSALS[refusal])
    asked = put(*texts(4, "bad"), *texts(8), trigger="schedule")
    assert asked.answers == dict.fromkeys(texts(4, "bad"), PARKED) | dict.fromkeys(texts(8), KEPT)
    assert asked.stopped is None


@pytest.mark.parametrize("refusal", REFUSALS)
def test_a_refused_text_that_is_alone_does_not_make_later_ones_wait(model, put, refusal):
    fail_on_bad(model, REFUSALS[refusal])
    put("bad", trigger="schedule")
    assert put("bad", "good", trigger="schedule").answers == {"bad": PARKED, "good": KEPT}


@pytest.mark.parametrize("refusal", REFUSALS)
def test_a_server_that_refuses_everything_parks_nothing_and_is_left_alone(model, put, refusal):
    model.reply = lambda items: REFUSALS[refusal]
    assert put(*texts(16), trigger="schedule").answers == {}
    assert put(*texts(16), trigger="schedule").stopped == "model_backoff"
    assert len(model.requests) <= 3


def test_a_key_that_is_revoked_midway_parks_nothing(model, put):
    accept = model.reply
    model.reply = lambda items: accept(items) if len(model.requests) == 1 else 403
    asked = put(*texts(16))
    assert asked.answers == dict.fromkeys(texts(8), KEPT)
    assert asked.stopped == "model_bad_key"


def test_a_model_that_can_answer_no_item_is_not_tried_on_them_all(model, put):
    model.reply = lambda items: "What a nice list." if items else '{"answers": []}'
    asked = put(*texts(40))
    assert asked.stopped == "model_bad_reply"
    assert len(asked.answers) == 6


def test_a_refused_description_parks_no_entry(model, put):
    reject_body(model, lambda body: "rude" in json.dumps(body), REFUSALS["400 worded"])
    asked = put("a", context={"description": "rude"})
    assert (asked.answers, asked.stopped) == ({}, "model_content_refused")


@pytest.mark.parametrize("failure", ["", 500, completion("<think>Hm", "length")])
def test_a_text_that_keeps_failing_in_a_way_that_usually_passes_is_parked_in_the_end(
    world, model, put, failure
):
    fail_on_bad(model, failure)
    assert "bad" not in put("bad", "good", trigger="schedule").answers
    for _ in range(2):
        world.clock.advance(hours=1)
        asked = put("bad", "good", trigger="schedule")
    assert asked.answers == {"bad": PARKED, "good": KEPT}


def test_another_model_is_asked_what_the_last_one_refused(model, put):
    fail_on_bad(model, 451)
    put("bad")
    del model.reply
    assert put("bad").answers == {"bad": PARKED}
    assert put("bad", llm_model="other").answers == {"bad": KEPT}


@pytest.mark.parametrize(
    ("field", "failure", "still_sent"),
    [
        ("temperature", error(400, "Only the default (1) is supported.", param="temperature"), {"response_format"}),
        ("response_format", (400, b'{"error": "response_format.type must be text"}'), {"temperature"}),
        ("response_format", (422, b'{"detail": [{"loc": ["response_format"], "input": "temperature"}]}'), {"temperature"}),
        ("temperature", error(400, "参数有误"), set()),
        ("response_format", 422, set()),
    ],
)  # fmt: skip
def test_a_rejected_field_is_left_out_from_then_on(world, model, put, field, failure, still_sent):
    reject_body(model, lambda body: field in body, failure if isinstance(failure, tuple) else (failure, b""))
    assert check_model(world.keeper()) is None
    assert put("a").answers == {"a": KEPT}
    model.requests.clear()
    put("b")
    assert [request["body"].keys() - {"model", "messages"} for request in model.requests] == [still_sent]


@pytest.mark.parametrize(
    ("failure", "reason"),
    [
        (error(429, "You exceeded your current quota.", code="insufficient_quota"), "model_no_credit"),
        (error(400, "Your credit balance is too low."), "model_no_credit"),
        (error(403, "用户额度不足"), "model_no_credit"),
        ((200, b'{"error": {"code": 402, "message": "Pay up."}}'), "model_no_credit"),
        (error(429, "Rate limit reached for this model."), "model_rate_limited"),
        (error(404, 'model "qwen3:8b" not found, try pulling it first'), "model_missing"),
        (error(400, "Model Not Exist"), "model_missing"),
        (error(400, "Unknown model. Names are case-sensitive."), "model_missing"),
        (error(400, "The model `gpt-0` does not exist."), "model_missing"),
        (error(503, "当前分组下对于模型 x 无可用渠道"), "model_missing"),
        ((404, b"404 page not found"), "model_bad_url"),
        ((308, b""), "model_bad_url"),
        (error(400, "API key not valid."), "model_bad_key"),
        (403, "model_bad_key"),
    ],
)
def test_each_failure_gets_the_advice_that_fits(world, model, put, failure, reason):
    model.reply = lambda items: failure
    assert put("a", "b").stopped == reason
    assert check_model(world.keeper()) == reason
    assert f"reason.{reason}" in catalogue("zh")


def serve_with_window(model, window, **more):
    """Like Ollama, it answers a prompt that it has cut, here wrongly."""

    def respond(path, body):
        items = json.loads(body["messages"][1]["content"])["items"]
        tokens = len(json.dumps(body["messages"], ensure_ascii=False))
        answers = [{"n": item["n"], "action": "keep" if tokens <= window else "archive"} for item in items]
        return completion(
            json.dumps({"answers": answers}), usage={"prompt_tokens": min(tokens, window)}, **more
        )

    model.respond = respond


@pytest.mark.parametrize(("window", "length"), [(4096, 600), (2048, 600), (3000, 1000)])
def test_the_answer_to_a_silently_cut_prompt_is_dropped_and_batches_shrink(world, model, put, window, length):
    serve_with_window(model, window)
    long = texts(24, "字" * length)
    assert put(*long[:16]).answers == dict.fromkeys(long[:16], KEPT)
    assert put(*long[16:]).answers == dict.fromkeys(long[16:], KEPT)
    assert len(world.logged("model.failed", reason="model_too_long")) == 1


def test_an_entry_that_cannot_fit_is_parked(world, model, put):
    serve_with_window(model, 4096)
    assert put("字" * 5000, "a").answers == {"字" * 5000: PARKED, "a": KEPT}
    assert world.logged("model.parked", reason="model_too_long")


def test_after_a_week_what_did_not_fit_is_tried_again_and_what_was_refused_is_not(world, model, put):
    accept = model.reply
    model.reply = lambda items: {"long": 413, "bad": 451}[items[0]["content"]] if items else accept(items)
    assert put("long", "bad").answers == {"long": PARKED, "bad": PARKED}
    del model.reply
    world.clock.advance(days=8)
    assert put("long", "bad").answers == {"long": KEPT, "bad": PARKED}


def test_batches_for_ollama_are_small_before_any_is_cut(world, model, put):
    serve_with_window(model, 4096, system_fingerprint="fp_ollama")
    put("a")
    put(*texts(8, "字" * 600))
    assert [len(batch) for batch in model.batches] == [1, 3, 3, 2]
    questions = [Question(text, "m", {"content": text}, dict) for text in texts(8, "字" * 600)]
    assert (
        requests_needed(world.keeper(llm_base_url="http://ollama.invalid:11434/v1").settings, questions) == 3
    )


def test_a_dry_runs_count_is_what_a_run_sends(world, model, put):
    questions = [Question(text, "m", {"content": text}, dict) for text in texts(25) * 2]
    put(*texts(25) * 2, llm_batch_size=10)
    assert requests_needed(world.keeper(llm_batch_size=10).settings, questions) == len(model.requests) == 3


def test_the_test_request_counts_against_the_budget(model, put):
    fail_on_bad(model, 451)
    assert put("bad", *texts(7), llm_daily_requests=2).stopped == "model_budget"
    assert len(model.requests) == 2


def test_long_answers_make_smaller_batches(world):
    questions = [Question(text, "m", {"content": text}, dict, reply_tokens=500) for text in texts(11)]
    assert requests_needed(world.keeper(llm_batch_size=100).settings, questions) == 3


@pytest.mark.parametrize("finish", ["aborted", "insufficient_system_resource"])
def test_a_reply_that_the_server_broke_off_is_no_answer_however_whole_it_looks(model, put, finish):
    accept = model.reply
    model.reply = lambda items: completion(accept(items), finish if items else "stop")
    assert put("a").answers == {}


def serve_like_ollama(model, knows_none=True):
    """A thinking model spends its reply on reasoning, unless it is told not to."""

    def respond(path, body):
        answers = model.reply(json.loads(body["messages"][1]["content"])["items"])
        if not knows_none and "reasoning_effort" in body:
            return error(400, 'invalid think value: "none"')
        if knows_none and body.get("reasoning_effort") != "none":
            return completion("", "length", {"reasoning": "Hmm."}, system_fingerprint="fp_ollama")
        return completion(answers, system_fingerprint="fp_ollama")

    model.respond = respond


def test_a_server_that_turns_out_to_be_ollama_is_told_not_to_reason(world, model, put):
    serve_like_ollama(model)
    assert check_model(world.keeper()) is None
    assert put("a").answers == {"a": KEPT}
    model.requests.clear()
    assert put("b").answers == {"b": KEPT}
    assert len(model.requests) == 1


@pytest.mark.parametrize(("knows_none", "requests"), [(True, 1), (False, 2)])
def test_ollamas_port_is_told_so_from_the_first_request(model, put, monkeypatch, knows_none, requests):
    monkeypatch.setattr("jobs.llm.client.OLLAMA_PORT", int(model.url.rpartition(":")[2]))
    serve_like_ollama(model, knows_none)
    assert put("a").answers == {"a": KEPT}
    assert len(model.requests) == requests


def test_triage_asks_another_model_what_the_last_one_refused(world, model):
    world.store.add(title="bad", content="bad is what the user calls it.")
    accept = model.reply
    model.reply = lambda items: 451 if items else accept(items)
    triage(world.keeper(llm_scope="all"))
    assert world.logged("model.parked")
    del model.reply
    model.requests.clear()
    triage(world.keeper(), "activity")
    assert not model.requests
    triage(world.keeper(llm_model="other"), "activity")
    assert model.requests
