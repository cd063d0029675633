"""The table of jobs."""

import pytest
from pydantic import SecretStr

from jobs.engine.run import start_run
from jobs.reports.doctor.examination import examine
from jobs.reports.status.overview import overview
from jobs.schedule import JOBS, ScheduledJob, scheduled_job
from jobs.wording.catalogue import catalogue
from tests.support.driving import health, metrics, runner


@pytest.fixture
def new_job(pings):
    def count(keeper, trigger):
        with start_run(keeper, "census", trigger) as run:
            return run

    JOBS.append(
        ScheduledJob("census", count, lambda _: "0 5 * * *", lambda _: SecretStr(pings.url), lambda _: True)
    )
    yield
    JOBS.pop()


@pytest.mark.usefixtures("new_job")
def test_one_row_gives_a_job_its_slot_ping_status_and_metrics(world, pings):
    ticks = runner(world)
    for _ in range(2):
        for tick in ticks.schedule():
            tick()
        world.clock.advance(days=1)
    state = overview(ticks.keeper).jobs["census"]
    assert (state["result"], state["next"]) == ("ok", "2027-01-08T05:00:00.000Z")
    assert [ping["path"] for ping in pings.requests] == ["/start", "/"]
    assert metrics(ticks)["keeper_runs_total", "census", "ok"] == 1


def test_the_backup_runs_at_its_slot_with_the_store_jobs_off_and_fails_loudly(world, pings):
    (folder := world.root / "backups").mkdir()
    ticks = runner(world, enabled=False, backup_dir=folder, backup_ping_url=pings.url)
    for _ in range(2):
        ticks.nightly("backup")
        world.clock.advance(days=1)
    assert len(list(folder.iterdir())) == 1
    assert overview(ticks.keeper).jobs["backup"]["result"] == "ok"
    assert "Backups in" in "".join(found.message for found in examine(ticks.keeper))

    folder.rename(world.root / "unplugged")
    ticks.nightly("backup")
    assert health(world, ticks)["status"] == "unhealthy"
    assert [ping["path"] for ping in pings.requests] == ["/start", "/", "/start", "/fail"]


def test_a_job_with_no_row_is_an_error(world):
    with pytest.raises(LookupError, match="census"):
        scheduled_job("census")


def test_every_job_has_a_name_in_words():
    assert {f"job.{job.name}" for job in JOBS} <= catalogue("zh").keys()
