"""A row for each scheduled job."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime

from cronsim import CronSim
from pydantic import SecretStr

from jobs.backup.job import back_up, backup_warnings
from jobs.brief.job import brief_warnings, build_brief
from jobs.core.health import Problem
from jobs.engine.keeper import Keeper
from jobs.engine.run import Run, Trigger
from jobs.ledger.database import Ledger
from jobs.purge.job import purge
from jobs.settings.schema import Settings
from jobs.triage.job import triage


@dataclass(frozen=True)
class ScheduledJob:
    name: str  # as given to `start_run`; its wording is `job.<name>`
    run: Callable[[Keeper, Trigger], Run]
    cron: Callable[[Settings], str | None]  # None while the job is not scheduled
    ping_url: Callable[[Settings], SecretStr | None]
    is_listed: Callable[[Settings], bool]  # whether status shows it, scheduled or not
    warnings: Callable[[Keeper, Ledger], Iterable[Problem]] = (
        lambda keeper, ledger: ()
    )  # cheap, and read-only

    def next_slot(self, keeper: Keeper) -> datetime | None:
        cron = self.cron(keeper.settings)
        return next(CronSim(cron, keeper.clock().astimezone(keeper.settings.zone)), None) if cron else None


def _may_change_store(settings: Settings) -> bool:
    return settings.enabled and settings.wants_store


JOBS = [
    ScheduledJob(
        "triage",
        triage,
        cron=lambda settings: settings.triage_cron if _may_change_store(settings) else None,
        ping_url=lambda settings: settings.triage_ping_url,
        is_listed=lambda settings: settings.wants_store,
    ),
    ScheduledJob(
        "purge",
        purge,
        cron=lambda settings: (
            settings.purge_cron if _may_change_store(settings) and settings.purge_on_schedule else None
        ),
        ping_url=lambda settings: settings.purge_ping_url,
        is_listed=lambda settings: settings.wants_store,
    ),
    ScheduledJob(
        "backup",
        back_up,
        cron=lambda settings: settings.backup_cron if settings.backup_dir else None,
        ping_url=lambda settings: settings.backup_ping_url,
        is_listed=lambda settings: settings.backup_dir is not None,
        warnings=backup_warnings,
    ),
    ScheduledJob(
        "brief",
        build_brief,
        cron=lambda settings: None,  # it follows each change instead
        ping_url=lambda settings: None,
        is_listed=lambda settings: settings.wants_store,
        warnings=brief_warnings,
    ),
]


def scheduled_job(name: str) -> ScheduledJob:
    for job in JOBS:
        if job.name == name:
            return job
    raise LookupError(f"{name!r} has no row in the table of scheduled jobs")
