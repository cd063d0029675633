"""Whoever calls `ask`, nothing like a secret is sent."""

import pytest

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
