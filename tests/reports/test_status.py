"""Health and status tell the truth, and tell it at once."""

import json
import re
import shutil
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobs.backup.job import back_up
from jobs.core.errors import KeeperError
from jobs.core.health import assess_health, read_status
from jobs.erase.job import erase, preview
from jobs.persona.switch import use_persona
from jobs.reports.status.overview import overview
from jobs.reports.status.words import describe_overview
from jobs.reports.summary import describe
from jobs.triage.job import triage
from jobs.undo.job import undo
from jobs.wording.catalogue import catalogue
from jobs.wording.problems import describe_health
from tests.support.driving import NOTE, health, runner, runs, step
from tests.support.stores import ALLERGY, LONG, SHORT, TRIVIA, UNCLEAR, MnemeStore, stamp
from tests.support.world import ROOT


def codes(report):
    return [problem["code"] for problem in report["problems"]]


def words(keeper):
    return "\n".join(describe_overview(overview(keeper), keeper.settings, "en"))


def save_mirror_as(world, was, now):
    path = world.store.folder / "preferences.md"
    path.write_bytes(path.read_bytes().decode(was).encode(now))


def test_the_manual_lists_every_warning():
    text = (ROOT / "docs/monitoring.md").read_text("utf-8")
    listed = re.findall(
        r"^\| `(\w+)` \|", text[text.index("## Warnings") : text.index("## Pings")], re.MULTILINE
    )
    assert {f"warning.{code}" for code in listed} == {
        key for key in catalogue("en") if key.startswith("warning.")
    }


def test_a_store_that_leaves_the_default_folder_is_missed(world, monkeypatch):
    monkeypatch.delenv("KEEPER_MEMORY_DIR")
    monkeypatch.setenv("HOME", str(world.root))
    store = MnemeStore(world.root / ".dsh/memory")
    world.write_diary("2027-01-05-日记.md")
    assert health(world, runner(world))["status"] == "healthy"
    shutil.rmtree(store.folder)
    assert codes(health(world, runner(world))) == ["store_vanished"]
    assert "The store has gone" in words(world.keeper())
    assert health(world, runner(world, enabled=False))["status"] == "healthy"


def test_an_entry_that_could_not_be_hidden_is_reported_until_its_file_is_mended(world):
    key = world.store.add(ALLERGY, tags=["persona:b"])
    world.store.write_mirror()
    save_mirror_as(world, "utf-8", "gb18030")
    ticks = runner(world)
    summary = "\n".join(describe(use_persona(ticks.keeper, "a"), "en"))
    assert "the switch is incomplete" in summary
    assert f"{ALLERGY['title']}  (its mirror file cannot be rewritten safely)" in summary
    assert "could not be hidden: 1" in words(ticks.keeper)
    for _ in range(2):
        step(world, ticks, seconds=1)
        assert codes(health(world, ticks)) == ["mirror_unread", "persona_unhidden"]

    save_mirror_as(world, "gb18030", "utf-8")
    step(world, ticks, seconds=1)
    assert key not in world.store.visible()
    assert health(world, ticks)["status"] == "healthy"


@pytest.mark.parametrize(("schema", "expected"), [("0.6", ["braces"]), ("later", [])])
def test_braces_are_a_warning_on_a_mneme_that_does_not_escape_them(world, schema, expected):
    world.use_schema(schema)
    ticks = runner(world)
    ticks.inspect()
    world.store.add(title="模板", content="你好 {{name}}")
    step(world, ticks)
    assert codes(health(world, ticks)) == expected


def test_an_erasure_that_waits_for_dsh_to_close_is_reported_and_then_finished(world):
    key = world.store.add(ALLERGY)
    ticks = runner(world, enabled=False)
    with closing(sqlite3.connect(world.store.path)) as dsh:
        dsh.execute("SELECT count(*) FROM memories").fetchall()
        erase(ticks.keeper, key, preview(ticks.keeper, key).fingerprint)
        ticks.erasures()
        assert codes(health(world, ticks)) == ["erase_waiting"]
    ticks.erasures()
    assert health(world, ticks)["status"] == "healthy"


def test_a_clock_that_has_jumped_is_a_warning(world):
    ticks = runner(world)
    ticks.upkeep()
    step(world, ticks, days=3650)
    assert codes(health(world, ticks)) == ["clock_jumped"]


def test_two_who_pages_are_a_warning(world):
    world.write_diary("我是谁.md", "我是誰.md")
    ticks = runner(world)
    assert codes(health(world, ticks)) == ["who_page_twice"]
    assert codes(overview(ticks.keeper).health.as_json()) == ["who_page_twice"]


def test_a_status_file_with_nothing_but_its_format_breaks_no_command(world):
    world.data.mkdir()
    (world.data / "status.json").write_text('{"format":1}')
    assert "not running" in world.cli("health", code=1)
    assert "not running" in world.cli("status")
    assert "not running" in world.cli("doctor")


def test_no_wrong_value_in_the_status_file_breaks_status(world):
    world.write_diary("2027-01-05-日记.md")
    ticks = runner(world)
    ticks.board.http_problem = {"code": "http_down"}
    whole = json.dumps(ticks.board.status())
    values = st.sampled_from(
        [None, True, -1, 10**30, 1.5, float("nan"), "failed", [], [1], {}, {"code": "x"}]
    )

    @given(st.data())
    def check(data):
        status = json.loads(whole)
        part = data.draw(
            st.sampled_from([status, status["jobs"], status["jobs"]["diary"], status["warnings"][0]])
        )
        key = data.draw(st.sampled_from(sorted(part)))
        if data.draw(st.booleans()):
            del part[key]
        else:
            part[key] = data.draw(values)
        (world.data / "status.json").write_text(json.dumps(status))
        assert (
            describe_health(
                assess_health(read_status(ticks.keeper.volume), json.loads(whole)["heartbeatMs"]), "zh"
            )
            is not None
        )
        assert "Health: " in words(ticks.keeper)

    check()


def test_the_morning_view_counts_the_nights_changes_and_names_their_runs(world):
    ticks = runner(world)
    world.store.add_all([SHORT, LONG])
    step(world, ticks, days=1)
    (nightly,) = world.logged("job.finished", job="triage")
    world.store.add(TRIVIA)
    triage(ticks.keeper)
    night = overview(ticks.keeper).night
    assert night.counts == {"merge": 1}
    assert [run.id for run in night.runs] == [nightly["run"]]
    assert f"Triage: merge 1  (run {nightly['run']})" in words(ticks.keeper)
    undo(ticks.keeper, nightly["run"])
    assert overview(ticks.keeper).night.counts == {}
    assert "undone)" in words(ticks.keeper)
    world.clock.advance(hours=25)
    assert overview(ticks.keeper).night.runs == []


def test_a_failed_job_says_that_it_is_retried_until_a_person_runs_it_with_success(world):
    ticks = runner(world)
    away = shutil.move(world.store.folder, world.root / "away")
    step(world, ticks, days=1)
    assert overview(ticks.keeper).jobs["triage"]["retry"] == "2027-01-06T12:00:02.000Z"
    assert "retrying" in words(ticks.keeper)

    away.rename(world.store.folder)
    ticks.store()
    world.clock.advance(seconds=1)
    triage(ticks.keeper)
    found = overview(ticks.keeper)
    assert (found.jobs["triage"]["result"], found.jobs["triage"]["retry"]) == ("ok", None)
    assert found.health.state == "healthy"


def test_the_heading_does_not_wait_for_a_heartbeat_to_agree_with_the_rest(world):
    ticks = runner(world)
    ticks.heartbeat()
    away = shutil.move(world.store.folder, world.root / "away")
    assert codes(overview(ticks.keeper).health.as_json()) == ["job_failing"]
    with pytest.raises(KeeperError):
        triage(ticks.keeper)
    away.rename(world.store.folder)
    assert overview(ticks.keeper).health.state == "healthy"


def test_questions_wait_for_dshs_model_without_alarm_and_are_asked_when_it_returns(world, monkeypatch):
    monkeypatch.setattr("jobs.llm.providers.dsh.PICKUP_SECONDS", 0.01)
    world.store.add_all([UNCLEAR, NOTE, NOTE])
    ticks = runner(world, llm_provider="dsh")
    step(world, ticks, seconds=5)
    step(world, ticks, hours=1)
    assert health(world, ticks) == {
        "status": "healthy",
        "problems": [],
        "notices": [{"code": "model_waiting"}],
    }
    assert runs(world) == 1
    (world.data / "model/waiting").rename(world.data / "model/returned")  # as the plugin does when it starts
    step(world, ticks)
    step(world, ticks)
    assert runs(world) == 2


def test_a_nightly_failure_opens_status_with_its_cause_and_fix_and_otherwise_gains_do(world):
    (backups := world.root / "backups").mkdir()
    world.store.add(ALLERGY)
    world.clock.set(stamp())
    ticks = runner(world, now=None, backup_dir=backups)
    ticks.nightly("backup")
    ticks.brief()
    back_up(ticks.keeper)
    ticks.heartbeat()
    lines = words(ticks.keeper).splitlines()
    assert ALLERGY["content"] in lines[2]
    assert lines[3].startswith("Entries in the brief: 1 ")
    assert overview(ticks.keeper).as_json()["backups"]["last_good"]["bytes"] > 0

    next(backups.iterdir()).unlink()
    step(world, ticks, days=1)
    ticks.nightly("backup")
    ticks.heartbeat()
    health_line, trouble, *_ = words(ticks.keeper).splitlines()
    assert health_line == "Health: Unhealthy"
    assert f"{backups} had backups, and now has none. Reconnect its disk" in trouble
