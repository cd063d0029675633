"""What counts as an answer."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobs.llm.failures import ModelFailure
from jobs.llm.replies import Completion, read_answers
from tests.support.model_server import completion

ARCHIVE = '{"answers": [{"n": 1, "action": "archive"}]}'
KEEP = '{"answers": [{"n": 1, "action": "keep"}]}'


def answers_in(text):
    try:
        return read_answers(Completion(text, 0, 0), 3)
    except ModelFailure:
        return {}


@pytest.mark.parametrize(
    "text",
    [
        '<think>Perhaps {"n":1,"action":"archive"}',
        f"<think>Perhaps {ARCHIVE}</think>",
        f"<think>Hm.</think><think>{ARCHIVE}",
        f"<Thinking>{ARCHIVE}",
        f"[THINK]{ARCHIVE}",
        f"<|channel|>analysis<|message|>{ARCHIVE}",
        'Perhaps {"n": 1, "action": "archive"}, though on the other hand',
        '{"answers": [{"n": 1, "action": "archive"}, {"n": 2, "act',
        '{"answers": [{"n": 1, "action": "archive"}',
        '{"reasoning": [{"n": 1, "action": "archive"}], "answers": []}',
        '{"answers": [{"n": true, "action": "archive"}]}',
    ],
)
def test_reasoning_and_unfinished_json_are_no_answer(text):
    assert answers_in(text) == {}


@pytest.mark.parametrize(
    "text",
    [
        f"<think>Perhaps {ARCHIVE}</think>\n{KEEP}",
        f"Perhaps {ARCHIVE}</think>{KEEP}",
        f"<seed:think>{ARCHIVE}</seed:think>```json\n{KEEP}\n```",
        f"<|channel|>analysis<|message|>{ARCHIVE}<|end|><|channel|>final<|message|>{KEEP}",
        f'Not {{"n": 1, "action": "archive"}}, but {{see below}}: {KEEP} Done.',
        '{"n": 1, "action": "keep"}',
        '[{"n": 1, "action": "keep"}]',
        '{"results": [{"n": 1, "action": "keep"}]}',
    ],
)
def test_the_answer_is_found_after_reasoning_and_amid_prose(text):
    assert answers_in(text) == {1: {"n": 1, "action": "keep"}}


def test_an_answer_may_hold_numbered_objects_and_speak_of_think_tags():
    answer = {"n": 1, "members": [{"n": 1}, {"n": 2}], "content": "</think> ends what <think> begins"}
    assert answers_in(f"```json\n{json.dumps({'answers': [answer]})}\n```") == {1: answer}


@given(st.lists(st.text(), min_size=1, max_size=3), st.sampled_from(["", "Here:\n```json\n"]), st.data())
def test_no_beginning_of_a_reply_is_an_answer(texts, opening, data):
    whole = json.dumps({"answers": [{"n": n, "content": text} for n, text in enumerate(texts, 1)]})
    assert answers_in(opening + whole[: data.draw(st.integers(0, len(whole) - 1))]) == {}


@pytest.mark.parametrize(
    "reply",
    [
        completion(ARCHIVE, "length"),
        completion(ARCHIVE, "content_filter"),
        completion(None, message={"reasoning_content": ARCHIVE}),
        completion([{"type": "thinking", "thinking": ARCHIVE}]),
    ],
)
def test_what_the_server_marks_as_reasoning_or_unfinished_is_no_answer(model, put, reply):
    model.reply = lambda items: reply
    assert put("a").answers == {}


def test_content_may_come_in_parts(model, put):
    parts = [{"type": "thinking", "thinking": ARCHIVE}, {"type": "text", "text": KEEP}]
    model.reply = lambda items: completion(parts)
    assert put("a").answers == {"a": {"action": "keep"}}


@pytest.mark.parametrize(
    "reply",
    [
        "{" * 200_000, '{"' * 100_000, '{"a":' * 40_000, "[" * 5000, "[ " * 100_000, "<think" * 30_000,
        '{"answers": [{"n": 1, "action": ' + "[" * 900 + "]" * 900 + "}]}",
        '{"answers": [{"n": ' + "9" * 5000 + "}]}", '{"answers": [{"n": 1}]}', "x" * 2_100_000,
        (200, b"[" * 5000), (400, b"[" * 5000), (200, b'{"choices": [7]}'), (200, b"null"), (200, b"\xff\xfe\xfd"),
        (429, b"", {"retry-after": "9" * 5000}),
    ],
    ids=lambda reply: repr(reply)[:30],
)  # fmt: skip
def test_no_reply_fails_the_job(world, model, put, reply):
    model.reply = lambda items: reply
    assert put("a").answers == {}
    assert world.logged("job.finished", result="ok")


@pytest.mark.parametrize("count", [1e30, 10**30, -1, float("nan"), float("inf"), "many", None, [1]])
def test_an_impossible_token_count_is_logged_as_zero_and_the_answer_stands(world, model, put, count):
    model.reply = lambda items: completion(KEEP, usage={"prompt_tokens": count, "completion_tokens": 5})
    assert put("a").answers == {"a": {"action": "keep"}}
    assert world.logged("model.answered", prompt_tokens=0, completion_tokens=5)
