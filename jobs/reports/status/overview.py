"""Gathering the parts, with a health that agrees with them."""

from dataclasses import asdict, dataclass, field
from typing import Any

from jobs.backup.state import BackupState, backup_state
from jobs.brief.index import Summary, read_summary
from jobs.core.clock import to_iso, to_ms
from jobs.core.errors import KeeperError, as_keeper_error
from jobs.core.health import Health, Problem, Status, assess_health, is_running, read_status
from jobs.core.host import on_host
from jobs.diary.watch import DiaryWatch
from jobs.engine.keeper import Keeper
from jobs.ledger.database import Ledger
from jobs.ledger.runs import RunRecord
from jobs.mneme.access.choice import Way
from jobs.mneme.mirror.folder import Mirror
from jobs.persona.switch import list_personas
from jobs.reports.changes import Changes, recent_changes
from jobs.reports.status.diary import diary_status
from jobs.reports.status.jobs import job_states, without_mended_failures
from jobs.reports.status.night import Night, last_night
from jobs.reports.status.warnings import (
    ABSENCES,
    RUNNER_WARNINGS,
    STORE_WARNINGS,
    ledger_warnings,
    store_warnings,
)
from jobs.schedule import JOBS
from jobs.wording.problems import describe_error

CHANGES_OF_A_KIND = 3


@dataclass
class Overview:
    health: Health
    jobs: dict[str, dict[str, Any]] = field(default_factory=dict)
    diary: dict[str, Any] | None = None
    store: dict[str, Any] | None = None
    errors: dict[str, KeeperError] = field(default_factory=dict)  # by part
    night: Night = field(default_factory=Night)
    needs: dict[str, int] = field(default_factory=dict)  # what waits for a person, and how many of it
    access: Way | None = None  # how the store is reached, and why
    backups: BackupState = field(default_factory=BackupState)
    brief: Summary | None = None
    week: Changes = field(default_factory=dict)
    states: dict[str, tuple[str, str]] = field(default_factory=dict)  # of the week's entries
    failed_runs: dict[str, RunRecord] = field(default_factory=dict)  # by job, where its last run failed

    def as_json(self) -> dict[str, Any]:
        errors = {
            part: {"reason": error.code, "message": describe_error(error, "en")}
            for part, error in self.errors.items()
        }
        return {
            "health": self.health.as_json(),
            "jobs": self.jobs,
            "diary": self.diary,
            "store": self.store,
            "errors": errors,
            "night": asdict(self.night),
            "backups": _backups_as_json(self.backups),
            "brief": self.brief and self.brief.model_dump(exclude={"format", "checksum"}),
            "week": {kind: section.total for kind, section in self.week.items()},
            "needs": self.needs,
            "access": self.access and {"way": self.access.name, "reason": self.access.reason},
        }


def _backups_as_json(state: BackupState) -> dict[str, Any] | None:
    if state.folder is None:
        return None
    good = state.last_good
    return {
        "folder": str(on_host(state.folder)),
        "last_good": good and {"file": good.path.name, "made": good.made, "bytes": good.size},
        "last_success": state.last_success,
        "failing_since": state.failing_since,
        "reason": state.reason,
    }


def overview(keeper: Keeper, watch: DiaryWatch | None = None, status: Status | None = None) -> Overview:
    """One part that cannot be read does not hide the others. `status` is the runner's own, where it is at hand."""
    published = status or read_status(keeper.volume)
    now_ms = to_ms(keeper.clock())
    found = Overview(Health())
    if keeper.settings.diary_dir:
        try:
            found.diary = diary_status(keeper, watch or DiaryWatch(keeper))
        except (KeeperError, OSError) as error:
            found.errors["diary"] = as_keeper_error(error)
    with keeper.ledger() as ledger:
        current = without_mended_failures(published, ledger)
        found.jobs = job_states(keeper, ledger, current)
        found.night = last_night(keeper, ledger)
        latest = filter(None, (ledger.runs.latest(job.name) for job in JOBS))
        found.failed_runs = {run.job: run for run in latest if run.result == "failed"}
        found.backups = backup_state(keeper, ledger)
        if found.backups.error:
            found.errors["backup"] = found.backups.error
        found.health = assess_health(current, now_ms)
        # The heartbeat's warnings may be ten seconds old, so those that are cheap to find are found afresh.
        kept = RUNNER_WARNINGS + (STORE_WARNINGS if status else ())
        found.health.warnings = [problem for problem in found.health.warnings if problem["code"] in kept]
        found.health.warnings += ledger_warnings(keeper, ledger)
        if found.diary:
            found.health.warnings += [{"code": code} for code in found.diary["warnings"]]
        if keeper.settings.wants_store:
            found.access, found.brief = keeper.access.way(), read_summary(keeper.volume)
            try:
                _add_store(found, keeper, ledger, reads_mirror=status is None)
            except (KeeperError, OSError) as error:
                found.errors["store"] = as_keeper_error(error)
    _drop_mended_absences(found)
    if is_running(current, now_ms):
        found.health.warnings += _unreported_errors(found)
    return found


def _add_store(found: Overview, keeper: Keeper, ledger: Ledger, reads_mirror: bool) -> None:
    review, secrets = ledger.seen.backlog(), ledger.seen.with_secrets()
    # A secret that a person has chosen to keep is still counted, but asks nothing more of them.
    unanswered = sum(case.reason == "secret" for case in ledger.seen.cases_of(secrets))
    with keeper.store(stale_ok=True) as store:
        personas = list_personas(store)
        found.store = store.counts() | {
            "review": review,
            "secrets": len(secrets),
            "persona": personas.current,
            "personas": personas.counts,
            "copied": to_iso(store.copied_at) if store.stale and store.copied_at else None,
        }
        found.needs = {code: count for code, count in (("secrets", unanswered), ("review", review)) if count}
        found.week = recent_changes(keeper, store, ledger, limit=CHANGES_OF_A_KIND)
        found.states = store.states(
            {entry.id for section in found.week.values() for entry in section.entries}
        )
        if reads_mirror:
            found.health.warnings += store_warnings(store, Mirror(store, ledger.decisions.past_text))


def _drop_mended_absences(found: Overview) -> None:
    """A folder that is back is no trouble, though the jobs that missed it have yet to try again."""
    mended = set(ABSENCES) - {error.code for error in found.errors.values()}
    health = found.health
    health.failures = [problem for problem in health.failures if problem.get("reason") not in mended]
    health.warnings = [problem for problem in health.warnings if problem.get("reason") not in mended]


def _unreported_errors(found: Overview) -> list[Problem]:
    """A part that cannot be read now is failing, though its poll may not have said so yet."""
    reported = {problem.get("job") for problem in found.health.failures + found.health.warnings}
    return [
        {"code": "job_failing", "job": part, "reason": error.code}
        for part, error in found.errors.items()
        if part not in reported and error.code != "dsh_closed"
    ]
