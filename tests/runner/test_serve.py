"""The real process."""

import json
import re
import socket
import sqlite3
import subprocess
import sys
import time

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.model_server import TRICKLE
from tests.support.stores import ALLERGY, LONG, PROJECT, SHORT, TRIVIA, UNCLEAR
from tests.support.world import ROOT, Server, free_port, program, wait_for

DAY = "2026-11-03-日记.md"


def test_serve_reminds_triages_purges_reports_and_stops(world, model):
    world.write_diary(DAY)
    expired = world.store.add(TRIVIA, archived=1, days_ago=40)
    port = free_port()
    server = world.serve(http_port=port, purge_on_schedule=True, purge_cron="*/3 * * * * *")
    wait_for(lambda: "记忆有更新" in world.text("reminder.md"))
    world.store.add_all([ALLERGY, TRIVIA, PROJECT, SHORT, LONG, UNCLEAR])
    server.wait("job.finished", job="triage")
    server.wait("decision", memory=expired, action="purge")
    server.wait("http.listening", host="127.0.0.1")

    assert world.cli("health") == "healthy\n"
    assert httpx.get(f"http://127.0.0.1:{port}/healthz").json() == {"status": "healthy", "problems": []}
    metrics = httpx.get(f"http://127.0.0.1:{port}/metrics").text
    subprocess.run([program("promtool"), "check", "metrics"], input=metrics, text=True, check=True)
    values = {
        (s.name, *s.labels.values()): s.value
        for family in text_string_to_metric_families(metrics)
        for s in family.samples
    }
    assert values.items() >= {
        ("keeper_decisions_total", "merge"): 1, ("keeper_entries", "visible"): 4, ("keeper_review_backlog",): 0,
        ("keeper_reminder_pending",): 1, ("keeper_model_tokens_total", "prompt"): 30, ("keeper_health", "healthy"): 1,
    }.items()  # fmt: skip
    for name in re.findall(
        r"keeper_\w+",
        (ROOT / "config/alerts.yml").read_text() + (ROOT / "docs/monitoring.md").read_text("utf-8"),
    ):
        assert f"# TYPE {name} " in metrics

    world.cli("diary", "verdict", "not-yet", "才刚认识")
    assert "记忆有更新" not in world.text("reminder.md")
    status = json.loads(world.cli("status", "--json"))
    assert (status["diary"]["verdict"], status["store"]["visible"], status["jobs"]["triage"]["result"]) == (
        "not-yet",
        4,
        "ok",
    )
    assert (
        server.stop() == 0
        and server.lines()[-1]["event"] == "runner.stopped"
        and not server.errors.read_text()
    )
    assert "not running" in world.cli("health", code=1)
    assert set(server.output.read_text().splitlines()) <= set(world.text("logs/keeper.jsonl").splitlines())
    assert world.text("token").strip() not in server.output.read_text()
    assert not [path for path in world.data.rglob("*") if path.stat().st_mode & 0o077]

    script = re.search(r"```sh\n(.*?)```", (ROOT / "docs/log.md").read_text("utf-8"), re.DOTALL)[1]
    program("jq")
    counts, merge, tokens = subprocess.check_output(
        ["bash", "-ec", script], cwd=world.data, text=True
    ).splitlines()
    assert json.loads(counts)["purge"] == 1 and " -> " in merge and tokens == "37"


@pytest.mark.parametrize("obstacle", ["model", "lock"])
def test_a_slow_store_job_holds_up_neither_the_diary_nor_a_stop(world, model, obstacle):
    world.write_diary(DAY)
    world.store.add_all([UNCLEAR, TRIVIA, ALLERGY])
    model.reply = lambda items: TRICKLE
    other = sqlite3.connect(world.store.path, isolation_level=None)
    other.execute("BEGIN IMMEDIATE" if obstacle == "lock" else "SELECT 1")
    server = world.serve(triage_cron="* * * * * *")
    server.wait("snapshot.taken")
    world.write_diary("我是谁.md", text="新的一页")
    wait_for(lambda: "新的一页" in world.text("memory.md"))
    assert len(server.lines("job.started", job="triage")) == 1
    # The model trickles for ever, so only a stop that does not wait for the job can pass.
    assert server.stop() == 0 and not server.lines("job.finished", job="triage")
    other.close()


def test_a_locked_store_is_retried(world):
    trivia, *_ = world.store.add_all([TRIVIA, ALLERGY, PROJECT])
    other = sqlite3.connect(world.store.path, isolation_level=None)
    other.execute("BEGIN IMMEDIATE")
    server = world.serve()
    server.wait("job.failed", job="triage", reason="store_locked")
    other.close()
    server.wait("decision", memory=trivia, action="archive")


def test_a_second_runner_on_one_volume_is_refused(world):
    world.serve()
    second = world.start("serve")
    assert second.process.wait(30) == 1 and [line["reason"] for line in second.lines()] == ["already_running"]
    assert world.cli("health").startswith("healthy")


def test_bad_settings_give_one_json_line_and_create_nothing(world):
    world.set(triage_cron="at three")
    server = world.start("serve")
    assert server.process.wait(30) == 2 and [line["event"] for line in server.lines()] == ["runner.failed"]
    assert not world.data.exists() and not server.errors.read_text()


def test_a_busy_port_is_a_warning_and_holds_up_no_job(world):
    world.store.add_all([TRIVIA, ALLERGY, PROJECT])
    with socket.create_server(("127.0.0.1", 0)) as taken:
        server = world.serve(http_port=taken.getsockname()[1])
        server.wait("http.failed")
        server.wait("job.finished", job="triage")
        wait_for(lambda: world.cli("health").startswith("degraded"))


def test_warnings_and_crashes_are_json_lines_without_their_values(world):
    script = """
import logging, threading, warnings
from jobs.cli.console import print_line
from jobs.core.log import Log
from jobs.runner.serve import capture_stray_output
capture_stray_output(Log(print_line))
warnings.warn("old")
logging.getLogger("some.library").error("bad")
threading.Thread(target=int, args=["a private text"]).start()
"""
    server = Server([sys.executable, "-c", script], world.root / "stray.jsonl")
    assert server.process.wait(30) == 0 and not server.errors.read_text()
    assert [line["event"] for line in server.lines()] == [
        "library.message",
        "library.message",
        "runner.crashed",
    ]
    assert "private" not in server.output.read_text()


def test_an_idle_runner_logs_nothing_and_writes_only_its_heartbeat(world):
    world.write_diary(DAY)
    world.store.add_all([TRIVIA, ALLERGY, PROJECT])
    server = world.serve()
    server.wait("job.finished", job="triage")

    def stays_still():
        def files():
            found = [*world.data.rglob("*"), world.store.folder, *world.store.folder.iterdir()]
            return {path: path.stat().st_mtime_ns for path in found if "status.json" not in path.name}

        time.sleep(2)
        before = files()
        time.sleep(2.5)
        return files() == before

    assert stays_still() and server.lines()[-1]["event"] == "job.finished"


def test_the_demo_uses_its_own_sample_and_leaves_nothing_behind(world, model):
    key = world.store.add(TRIVIA)
    server = world.start("demo", "--at", world.root / "sample")
    assert server.wait("job.finished", job="triage")["counts"].keys() == {
        "keep",
        "move",
        "merge",
        "archive",
        "defer",
    }
    assert server.lines("runner.sample") and server.stop() == 0
    assert world.store.visible() == {key} and not (
        model.requests or world.data.exists() or (world.root / "sample").exists()
    )
    assert world.start("demo", "--at", world.store.folder).process.wait(
        30
    ) == 2 and world.store.visible() == {key}


def test_the_alert_rules_fire_in_the_real_promtool():
    subprocess.run([program("promtool"), "check", "config", ROOT / "config/prometheus.yml"], check=True)
    subprocess.run([program("promtool"), "test", "rules", ROOT / "tests/runner/alerts_test.yml"], check=True)
