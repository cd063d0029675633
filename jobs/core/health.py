"""Judging the runner by status.json: by each job's last success and by stuck runs, not by a live process."""

import json
from dataclasses import dataclass, field
from typing import Any

from jobs.core.volume import Volume

STATUS_FORMAT = 1
HEARTBEAT_MS = 10_000
STALE_AFTER_MS = 45_000
# A job that fails this soon after a success may only have met a lock, and is being retried.
FAILURE_GRACE_MS = 120_000
POLL_LIMIT_MS = 600_000
RUN_LIMIT_MS = 2 * 3_600_000
POLLS = ("diary", "store", "requests", "ledger", "inspection")
_YEAR_9999_MS = 253_370_764_800_000

Status = dict[str, Any]
Problem = dict[str, str]  # a code, and perhaps a job, a reason or a count


@dataclass
class Health:
    failures: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    notices: list[Problem] = field(default_factory=list)  # worth knowing, though nothing is wrong

    @property
    def state(self) -> str:
        return "unhealthy" if self.failures else "degraded" if self.warnings else "healthy"

    def as_json(self) -> dict[str, Any]:
        notices = {"notices": self.notices} if self.notices else {}
        return {"status": self.state, "problems": self.failures + self.warnings} | notices


def read_status(volume: Volume) -> Status:
    """Empty if there is no file, or it is not one that a runner wrote whole."""
    try:
        status = json.loads(volume.status.read_bytes())
        return status if _is_whole(status) else {}
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return {}


def _is_whole(status: Status) -> bool:
    jobs = status["jobs"].values()
    times = [status.get("pluginSeenMs"), *(job.get("retryMs") for job in jobs)]
    times += [
        job[key] for job in jobs for key in ("lastRunMs", "lastSuccessMs", "runningSinceMs", "nextRunMs")
    ]
    texts = [job[key] for job in jobs for key in ("result", "reason")]
    return (
        status["format"] == STATUS_FORMAT
        and isinstance(status["stopped"], bool)
        and isinstance(status["heartbeatMs"], int)
        and all(time is None or abs(time) < _YEAR_9999_MS for time in times)
        and all(isinstance(text, str | None) for text in texts)
        and all(
            "code" in problem and all(isinstance(fact, str) for fact in problem.values())
            for problem in [*status["warnings"], *status.get("notices", [])]
        )
    )


def is_running(status: Status, now_ms: int) -> bool:
    return bool(status) and not status["stopped"] and abs(now_ms - status["heartbeatMs"]) <= STALE_AFTER_MS


def assess_health(status: Status, now_ms: int) -> Health:
    if not is_running(status, now_ms):
        return Health([{"code": "not_running"}])
    health = Health(warnings=list(status["warnings"]), notices=list(status.get("notices", [])))
    for job, state in status["jobs"].items():
        limit = POLL_LIMIT_MS if job in POLLS else RUN_LIMIT_MS
        if state["runningSinceMs"] and now_ms - state["runningSinceMs"] > limit:
            health.failures.append({"code": "job_stuck", "job": job})
        elif state["result"] == "failed":
            recent = now_ms - (state["lastSuccessMs"] or 0) <= FAILURE_GRACE_MS
            problem = {"code": "job_failing", "job": job, "reason": state["reason"]}
            (health.warnings if recent else health.failures).append(problem)
        elif state["nextRunMs"] and now_ms - state["nextRunMs"] > limit and not state["runningSinceMs"]:
            health.failures.append({"code": "job_overdue", "job": job})
    if any(state["result"] == "waiting" for state in status["jobs"].values()):
        health.notices.append({"code": "dsh_closed"})
    return health
