"""`llmProvider: dsh`, against the real DSH."""

import os
import subprocess
import threading

import pytest

from jobs.llm.limits import reason_to_wait, trouble
from jobs.llm.providers import dsh as carrying
from jobs.llm.questions import PARKED
from jobs.reports.doctor.model import check_model
from tests.support.dsh import Dsh, items_of
from tests.support.model_server import error
from tests.support.world import ROOT, program, wait_for

KEPT = {"action": "keep"}


@pytest.fixture
def dsh(world, tmp_path_factory):
    home = tmp_path_factory.getbasetemp() / "dsh-home"
    home.mkdir(exist_ok=True)
    world.keeper(llm_provider="dsh").volume.prepare()
    made = Dsh(world, home)
    made.chat.answer = lambda item: KEPT
    yield made
    made.chat.close()


def state(world):
    keeper = world.keeper()
    with keeper.ledger() as ledger:
        return reason_to_wait(keeper, ledger), (trouble(keeper, ledger) or {}).get("reason")


def put_with_no_taker(put, monkeypatch, *texts, **settings):
    with monkeypatch.context() as patch:
        patch.setattr(carrying, "PICKUP_SECONDS", 0.1)
        return put(*texts, trigger="schedule", **settings)


@pytest.mark.dsh
def test_questions_wait_for_dsh_at_no_cost_and_two_processes_pay_once(world, dsh, put, model, monkeypatch):
    assert put_with_no_taker(put, monkeypatch, "a", llm_daily_requests=1).stopped == "model_waiting"
    assert state(world) == ("model_waiting", None)
    assert not world.logged("model.failed")
    assert not carrying.dsh_returned(world.keeper())

    with dsh.turns() as first, dsh.turns() as second:
        first("one"), second("two")
        wait_for(lambda: carrying.dsh_returned(world.keeper()))
        assert not carrying.dsh_returned(world.keeper())
        texts = [f"text {n}" for n in range(8)]
        asked = put(*texts, trigger="schedule", llm_batch_size=1, llm_daily_requests=8)
        assert asked.answers == dict.fromkeys(texts, KEPT)
        assert "text 0" not in first("one")
    assert len(dsh.chat.questions) == 8
    assert all(body["thinking"] == {"type": "disabled"} for body in dsh.chat.questions)
    assert not any(body.get("tools") for body in dsh.chat.questions)
    assert len(world.logged("model.answered", prompt_tokens=1, completion_tokens=1)) == 8
    assert [path.name for path in (world.data / "model").iterdir()] == ["plugin.json"]
    assert not model.requests


@pytest.mark.dsh
def test_dshs_failures_get_advice_about_dsh_and_a_slow_answer_delays_no_turn(world, dsh, put):
    chat, accept = dsh.chat, dsh.chat.reply
    with dsh.turns() as turn:
        turn("a")
        wait_for((world.data / "model" / "plugin.json").exists)
        assert check_model(world.keeper()) is None
        assert "deepseek" in carrying.default_model(world.keeper())
        failures = {
            401: "model_dsh_bad_key",
            402: "model_no_credit",
            429: "model_rate_limited",
            500: "model_dsh_failed",
        }
        for status, reason in failures.items():
            chat.reply = lambda items, status=status: error(status, "No.")
            assert put("a").stopped == reason
        assert state(world) == ("model_backoff", "model_dsh_failed")

        chat.reply = lambda items: error(400, "Content Exists Risk") if "bad" in str(items) else accept(items)
        assert put("bad", "good").answers == {"bad": PARKED, "good": KEPT}

        chat.stop_reason = "max_tokens"
        assert put("cut").answers == {}
        chat.stop_reason = "end_turn"

        turn_is_over = threading.Event()
        chat.reply = lambda items: turn_is_over.wait(60) and accept(items)
        assert put("slow", llm_timeout_ms=300).stopped == "model_timeout"
        world.set(llm_timeout_ms=60_000)
        asking = threading.Thread(target=put, args=["held"])
        asking.start()
        wait_for(lambda: items_of(chat.questions[-1])[0]["content"] == "held")
        turn("a")
        assert asking.is_alive()
        turn_is_over.set()
        asking.join()
    assert put("held").answers == {"held": KEPT}


def test_what_was_refused_is_asked_again_once_dshs_default_model_changes(world, put):
    keeper = world.keeper(llm_provider="dsh")
    keeper.volume.prepare()
    script = """
        import { createInterface } from "node:readline";
        const { startModel } = await import(process.argv[1]);
        let model = "strict";
        async function* stream({ model, messages }) {
          const { items } = JSON.parse(messages[0].content[0].text);
          const failure = model === "strict" && items.length ? { status: 451 } : undefined;
          yield { type: "text-delta", text: JSON.stringify({ answers: items.map(({ n }) => ({ n, action: "keep" })) }) };
          yield { type: "finish", reason: { kind: "stop", failure } };
        }
        const scope = {
          effect: (start) => start(), inject: (_, use) => use(scope), llm: { stream },
          agentDefaultModel: { currentSelection: () => ({ provider: "p", model }) },
        };
        startModel(scope, { root: process.argv[2] });
        for await (model of createInterface({ input: process.stdin }));
    """
    command = [
        program("node"),
        "--input-type=module",
        "-e",
        script,
        (ROOT / "plugin/model.js").as_uri(),
        world.data,
    ]
    with subprocess.Popen(command, stdin=subprocess.PIPE, text=True) as plugin:
        wait_for(lambda: carrying.default_model(keeper) == "p/strict")
        assert put("a").answers == {"a": PARKED}
        print("lenient", file=plugin.stdin, flush=True)
        wait_for(lambda: carrying.dsh_returned(keeper))
        assert put("a").answers == {"a": KEPT}


def test_a_plugin_that_says_hello_and_carries_nothing_is_said_to_need_an_update(world, put, monkeypatch):
    world.keeper(llm_provider="dsh").volume.prepare()
    put_with_no_taker(put, monkeypatch, "a")
    (world.data / "requests" / "hello.json").write_text('{"format": 1, "kind": "hello"}')
    assert state(world) == ("model_plugin_outdated", "model_plugin_outdated")
    assert put_with_no_taker(put, monkeypatch, "a").stopped == "model_plugin_outdated"
    world.set(llm_provider="endpoint")
    assert state(world) == (None, None)


@pytest.mark.dsh
def test_the_plugin_loads_where_dsh_has_no_model_service(world, dsh, put, monkeypatch):
    dsh.add_rows({"id": "agent-default-model", "disabled": True})
    with dsh.turns() as turn:
        turn("a")
        wait_for((world.data / "model" / "plugin.json").exists)
        assert put_with_no_taker(put, monkeypatch, "a").stopped == "model_dsh_no_service"


def test_a_request_that_dsh_took_and_never_answered_waits_for_its_return(world, put, monkeypatch):
    folder = world.keeper(llm_provider="dsh", llm_timeout_ms=100).volume.root / "model"
    folder.mkdir(parents=True)
    monkeypatch.setattr(carrying, "PICKUP_SECONDS", 1)
    taker = threading.Thread(
        target=lambda: wait_for(lambda: list(folder.glob("*.ask")))[0].with_suffix(".claim").touch()
    )
    taker.start()
    assert put("a").stopped == "model_waiting"
    assert state(world) == ("model_waiting", None)
    assert [path.name for path in folder.iterdir()] == ["waiting"]


def test_a_check_with_dsh_closed_leaves_nothing_behind(world, monkeypatch):
    keeper, folder = world.keeper(llm_provider="dsh"), world.data / "model"
    assert check_model(keeper) == "model_waiting"
    assert not world.data.exists()
    folder.mkdir(parents=True)
    monkeypatch.setattr(carrying, "PICKUP_SECONDS", 0.1)
    assert check_model(keeper) == "model_waiting"
    assert not list(folder.iterdir())


def test_only_requests_that_were_abandoned_are_removed(world):
    folder = world.data / "model"
    folder.mkdir(parents=True)
    for name in "old-1.ask", "old-1.reply", ".old-draft", "waiting", "plugin.json":
        (folder / name).touch()
        os.utime(folder / name, (0, 0))
    (folder / "new-1.ask").touch()
    carrying.remove_abandoned(world.keeper())
    assert {path.name for path in folder.iterdir()} == {"waiting", "plugin.json", "new-1.ask"}
