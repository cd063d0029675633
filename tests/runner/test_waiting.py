"""Through the plugin, with DSH closed."""

import pytest

from jobs.reports.doctor.examination import examine
from jobs.reports.status.overview import overview
from jobs.reports.status.words import describe_overview
from tests.support.driving import health, runner, runs, step
from tests.support.stores import TRIVIA


@pytest.fixture
def closed(world, start_plugin, pings):
    """A runner whose DSH has been closed for three nights."""
    world.store.add(TRIVIA)
    plugin = start_plugin()
    ticks = runner(world, store_access="plugin", triage_ping_url=pings.url)
    plugin.stop()
    for _ in range(3):
        step(world, ticks, days=1)
    return ticks


def test_store_jobs_wait_without_alarm(world, closed, pings):
    assert health(world, closed) == {"status": "healthy", "problems": [], "notices": [{"code": "dsh_closed"}]}
    assert [line["job"] for line in world.logged("job.waiting")] == ["store", "triage"]
    assert not world.logged("job.failed")
    assert not pings.requests


def test_the_missed_slots_run_once_when_dsh_returns(world, closed, start_plugin, pings):
    start_plugin()
    for _ in range(3):
        step(world, closed, seconds=1)
    assert runs(world, trigger="schedule") == 1
    assert world.store.visible() == set()
    assert [ping["path"] for ping in pings.requests] == ["/start", "/"]
    assert health(world, closed) == {"status": "healthy", "problems": []}


def test_status_and_doctor_say_which_way_is_in_use_and_how_old_the_copy_is(world, closed):
    closed.heartbeat()
    found = overview(closed.keeper)
    assert found.store["visible"] == 1
    assert found.jobs["triage"]["result"] == "waiting"
    status = "\n".join(describe_overview(found, closed.keeper.settings, "en"))
    findings = examine(closed.keeper)
    for report in status, "\n".join(finding.message for finding in findings):
        assert "through the DSH plugin: " in report
        assert "the store as it was at" in report
    assert not [finding for finding in findings if finding.level == "error"]


def test_a_plugin_that_was_never_installed_is_a_failure(world):
    ticks = runner(world, store_access="plugin")
    step(world, ticks, days=1)
    assert {problem["reason"] for problem in health(world, ticks)["problems"]} == {"plugin_missing"}
