"""Whoever calls `ask`, nothing like a secret is sent."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobs.llm.masking import Request
from jobs.llm.questions import PARKED

KEY = "sk-" + "a1B2c3D4" * 4


@pytest.mark.parametrize(
    "data",
    [
        {"content": f"密钥是 {KEY}"},
        {"entries": [{"title": "a", "content": "b"}, {"title": KEY, "content": "b"}]},
        {"entry": {"title": "Wi-Fi password", "content": "lan" + "tern-88x"}},
        {"entries": [{"id": "a", "sentences": {"a0": "Wi-Fi password", "a1": "lan" + "tern-88x"}}]},
        {"topics": [["x", KEY]]},
    ],
)
def test_an_item_with_a_secret_is_withheld_and_the_rest_are_asked(world, model, put, data):
    assert put(data, "plain").answers == {str(data): PARKED, "plain": {"action": "keep"}}
    assert model.batches == [[{"n": 1, "content": "plain"}]]
    assert world.logged("model.parked", reason="secret", memory="m0")


def test_a_context_with_a_secret_stops_every_request(model, put):
    assert put("plain", context={"description": f"uses {KEY}"}).stopped == "model_secret"
    assert not model.requests


@pytest.mark.parametrize(
    "text",
    [
        "订单 ⟦88310274⟧ 还没到", "The hall is booked under ⟦HB-22817⟧.", "备忘：⟦5 1 7 3⟧", "暂记 ⟦八六三五⟧",
        "Note ⟦７４１９⟧ for later", "Write down ⟦four seven one nine⟧", "Sticker ⟦KJHQRW⟧", "⟦27-13-40⟧ on the tag",
        "**⟦zq81mw⟧**", "Sam: ⟦07700 900461⟧", "https://files.example/s/⟦1hXq9⟧", "Remember ⟦6604⟧ always",
    ],
)  # fmt: skip
def test_an_unexplained_code_goes_out_as_a_mask(model, put, text):
    put(text.replace("⟦", "").replace("⟧", ""))
    assert model.batches[0][0]["content"] == re.sub("⟦.*⟧", "⟦A⟧", text)
    assert "⟦A⟧" in model.requests[0]["body"]["messages"][0]["content"]


@pytest.mark.parametrize(
    "text",
    [
        "Takes 500 mg, 0.25mcg and 1000 IU of D3 at 08:30 and 9.15pm", "优甲乐 62.5 微克，每周一三五，每次 125毫克",
        "Born 14 June 1987, wed on 2015-09-21, moved 03/11/2021 and again in 2024",
        "2027年3月8日下午 14:30 复诊，二〇二六年起",
        "血压 135/85，身高 168", "Rent is 1450, bills £187.40, and 12,350 steps a day",
        "房租 4350 元", "Python 3.11.9 and Vue3",
        "[2026-03-04T10:00:00.000Z] her 5-year-old is 3rd of 24",
    ],
)  # fmt: skip
def test_dates_times_doses_and_amounts_go_out_as_they_are(model, put, text):
    put(text)
    assert model.batches == [[{"n": 1, "content": text}]]


def test_a_model_can_tell_which_entries_share_a_number_and_which_differ(model, put):
    put(
        {"entries": ["订单 55120 到了", "订单 55121 到了"], "title": "订单 55120"},
        context={"from": "Unit 55121"},
    )
    sent = json.loads(model.requests[0]["body"]["messages"][1]["content"])
    assert sent == {
        "from": "Unit ⟦A⟧",
        "items": [{"n": 1, "entries": ["订单 ⟦B⟧ 到了", "订单 ⟦A⟧ 到了"], "title": "订单 ⟦B⟧"}],
    }


def test_an_answer_that_is_no_rewriting_keeps_neither_mask_nor_code(model, put):
    model.answer = lambda item: {"action": item["content"]}
    assert put("订单 55120").answers == {"订单 55120": {"action": "订单 "}}


@given(
    st.lists(
        st.sampled_from(["4821", " ", "⟦A⟧", "⟦", "ab9x7", "-", "元", "７", "八八六", "\n", "*"])
        | st.text(max_size=3)
    )
)
def test_any_text_comes_back_from_its_masks_unchanged(pieces):
    data = {"content": "".join(pieces)}
    request = Request("", data)
    assert request.unmasked(request.data, data) == data
