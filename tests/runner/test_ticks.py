import json
import shutil
import threading
import time
from datetime import timedelta

import pytest

from jobs.core.clock import to_ms
from jobs.core.health import assess_health
from jobs.runner.requests import COMMANDS_AT_ONCE
from jobs.triage.job import triage
from tests.support.driving import NOTE, health, request, runner, runs, step
from tests.support.stores import ALLERGY, TRIVIA, UNCLEAR
from tests.support.world import wait_for


def test_three_new_entries_then_quiet_trigger_a_triage_whatever_was_deleted(world):
    old = world.store.add_all([NOTE] * 5)
    ticks = runner(world)
    step(world, ticks, seconds=5)
    world.store.sql("DELETE FROM memories WHERE id != ?", old[0])
    world.store.add_all([NOTE] * 2)
    step(world, ticks)
    step(world, ticks, seconds=600)
    world.store.add(NOTE)
    step(world, ticks)
    step(world, ticks, seconds=4)
    assert runs(world) == 1
    step(world, ticks, seconds=1)
    assert runs(world) == 2

    world.store.update(old[0], content="字" * 3003)
    step(world, ticks)
    step(world, ticks, seconds=5)
    step(world, ticks, seconds=600)
    assert runs(world) == 3


@pytest.mark.parametrize("polled", [False, True])
def test_entries_saved_during_a_triage_trigger_the_next(world, monkeypatch, polled):
    def triage_then_save(*arguments):
        run = triage(*arguments)
        if runs(world) == 1:
            world.store.add_all([NOTE] * 3)
            if polled:
                ticks.store()
        return run

    monkeypatch.setattr("jobs.mneme.access.direct.FRESH_NS", 0)
    monkeypatch.setattr("jobs.runner.ticks.triage", triage_then_save)
    ticks = runner(world)
    world.store.add_all([NOTE] * 3)
    for _ in range(8):
        step(world, ticks, seconds=5)
    assert runs(world) == 2


def test_steady_writing_cannot_put_a_triage_off_for_ever(world):
    ticks = runner(world)
    for _ in range(20):
        world.store.add(NOTE)
        step(world, ticks, seconds=4)
    assert runs(world) == 1


def test_a_turns_end_spares_the_wait(world):
    ticks = runner(world)
    world.store.add_all([NOTE] * 3)
    request(world, "turn-end.json", kind="turn-end")
    step(world, ticks)
    assert runs(world) == 1


def test_the_master_switch_stops_every_automatic_write(world):
    world.store.add_all(
        [TRIVIA, TRIVIA, ALLERGY | {"tags": ["persona:b"]}, TRIVIA | {"archived": 1}], days_ago=99
    )
    world.store.sql("INSERT INTO user_settings VALUES ('current_persona', 'a')")
    before = world.store.rows()
    ticks = runner(world, enabled=False, purge_on_schedule=True)
    step(world, ticks, days=2)
    assert world.store.rows() == before and len(world.logged("job.skipped", reason="disabled")) == 1
    assert health(world, ticks)["status"] == "healthy"


def test_slots_missed_while_stopped_run_once_on_return_and_purge_is_off_by_default(world):
    runner(world)
    assert runs(world, trigger="schedule") == 0
    ticks = runner(world, "2027-01-09T12:00Z")
    step(world, ticks, hours=1)
    runner(world, None)
    assert (runs(world, trigger="schedule"), runs(world, "purge", "schedule")) == (1, 0)


def test_a_missing_store_is_retried_and_logged_once_while_the_diary_carries_on(world):
    world.write_diary("2027-01-05-日记.md")
    ticks = runner(world)
    away = shutil.move(world.store.folder, world.root / "away")
    step(world, ticks, seconds=5)
    assert health(world, ticks)["status"] == "degraded"
    world.write_diary("我是谁.md", text="新的一页")
    step(world, ticks, days=1)
    assert "新的一页" in world.text("memory.md") and len(world.logged("job.failed", job="store")) == 1
    assert health(world, ticks)["status"] == "unhealthy"

    away.rename(world.store.folder)
    step(world, ticks, seconds=5)
    assert world.logged("job.finished", job="triage") and health(world, ticks)["status"] == "healthy"


def test_the_diary_runs_healthily_with_no_store(world, monkeypatch):
    monkeypatch.delenv("KEEPER_MEMORY_DIR")
    monkeypatch.setenv("HOME", str(world.root))
    world.write_diary("2027-01-05-日记.md")
    ticks = runner(world)
    step(world, ticks, days=1)
    assert health(world, ticks)["status"] == "healthy" and world.logged("job.skipped", reason="store_off")


def test_a_stuck_run_or_a_stale_heartbeat_is_unhealthy(world):
    ticks = runner(world)
    ticks.board.job("triage").running_since_ms = to_ms(world.clock() - timedelta(hours=3))
    assert health(world, ticks) == {
        "status": "unhealthy",
        "problems": [{"code": "job_stuck", "job": "triage"}],
    }
    assert assess_health(ticks.board.status(), to_ms(world.clock()) + 60_000).failures == [
        {"code": "not_running"}
    ]


def test_a_model_out_of_credit_is_degraded_and_is_asked_again_later(world, model):
    world.store.add_all([UNCLEAR, NOTE, NOTE])
    model.reply = lambda items: 402
    ticks = runner(world)
    step(world, ticks, seconds=5)
    step(world, ticks, hours=1)
    assert health(world, ticks)["status"] == "degraded" and len(model.requests) == 1
    del model.reply
    step(world, ticks, hours=6)
    assert health(world, ticks)["status"] == "healthy" and len(model.requests) == 2


def test_nightly_jobs_ping_and_a_failed_ping_fails_nothing(world, pings):
    ticks = runner(world, triage_ping_url=f"{pings.url}/hush/?a=1")
    step(world, ticks, days=1)
    pings.respond = lambda path, body: (500, b"")
    step(world, ticks, days=1)
    assert len(world.logged("job.finished", job="triage")) == len(world.logged("ping.failed")) == 2
    world.store.path.unlink()
    step(world, ticks, days=1)
    assert [ping["path"] for ping in pings.requests] == [
        *["/hush/start?a=1", "/hush/?a=1"] * 2,
        "/hush/start?a=1",
        "/hush/fail?a=1",
    ]
    assert "hush" not in json.dumps(world.lines)


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        ({"createdMs": 1}, "等待过久"),
        ({"input": "--dryrun"}, "无法理解"),
        ({"input": "—dry-run"}, "无法理解"),
        ({"kind": 3}, "无法理解"),
    ],
)
def test_a_stale_or_mistyped_purge_request_never_runs(world, fields, text):
    key = world.store.add(TRIVIA, archived=1, days_ago=99)
    ticks = runner(world)
    reply = request(world, "1.json", **{"kind": "command", "command": "triage-purge"} | fields)
    step(world, ticks)
    wait_for(reply.exists)
    answer = json.loads(reply.read_bytes())
    assert not answer["ok"] and text in answer["text"] and world.store.row(key)


def test_each_request_takes_effect_once_even_across_a_restart(world):
    world.write_diary("2027-01-05-日记.md")
    runner(world)
    revision = json.loads(world.text("diary-changes.json"))["revision"]
    for _ in range(2):
        reply = request(world, "1.json", kind="command", command="triage-run")
        request(
            world,
            "2.verdict.json",
            kind="verdict",
            verdict="unsure",
            reason="理由",
            revision=revision,
            createdMs=1,
        )
        runner(world, None)
        wait_for(reply.exists)
        reply.unlink()
    assert runs(world, trigger="manual") == len(world.logged("verdict.recorded")) == 1
    assert not list((world.data / "requests").iterdir()) and world.text("reminder.md") == ""


def test_a_flood_of_commands_is_answered_by_a_few_threads(world, monkeypatch):
    threads = []

    def count_threads(*arguments):
        threads.append(sum(thread.name == "command" for thread in threading.enumerate()))
        time.sleep(0.01)
        return "done"

    monkeypatch.setattr("jobs.runner.requests.run_command", count_threads)
    ticks = runner(world)
    replies = [request(world, f"{n}.json", kind="command", command="triage-status") for n in range(300)]
    wait_for(lambda: ticks.requests() or all(reply.exists() for reply in replies))
    assert len(threads) == 300
    assert max(threads) <= 2 * COMMANDS_AT_ONCE  # a thread frees its place just before it ends


def test_commands_that_find_no_thread_stay_queued_and_hold_up_no_signal(world, monkeypatch):
    finish = threading.Event()
    monkeypatch.setattr("jobs.runner.requests.run_command", lambda *_: str(finish.wait(30)))
    ticks = runner(world)
    for n in range(COMMANDS_AT_ONCE + 3):
        request(world, f"{n}.json", kind="command", command="triage-run")
    request(world, "turn-end.json", kind="turn-end")
    wait_for(lambda: ticks.requests() or len(list((world.data / "requests").iterdir())) == 3)
    assert not (world.data / "requests/turn-end.json").exists()
    finish.set()
