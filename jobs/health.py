"""Judging the runner by status.json: by each job's last success and by stuck runs, not by a live process."""

import json
from dataclasses import dataclass, field
from typing import Any

from jobs.volume import Volume
from jobs.wording import say

STATUS_FORMAT = 1
HEARTBEAT_MS = 10_000
STALE_AFTER_MS = 45_000
# A job that fails this soon after a success may only have met a lock, and is being retried.
FAILURE_GRACE_MS = 120_000
POLL_LIMIT_MS = 600_000
RUN_LIMIT_MS = 2 * 3_600_000
POLLS = ("diary", "store", "requests", "ledger")

Status = dict[str, Any]
Problem = dict[str, str]  # a code, and perhaps a job and a reason


@dataclass
class Health:
    failures: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)

    @property
    def state(self) -> str:
        return "unhealthy" if self.failures else "degraded" if self.warnings else "healthy"

    def as_json(self) -> dict[str, Any]:
        return {"status": self.state, "problems": self.failures + self.warnings}

    def describe(self, language: str) -> list[str]:
        return [
            say(language, f"warning.{problem['code']}", **problem)
            for problem in self.failures + self.warnings
        ]


def read_status(volume: Volume) -> Status:
    try:
        status = json.loads(volume.status.read_bytes())
    except (OSError, ValueError):
        return {}
    return status if isinstance(status, dict) and status.get("format") == STATUS_FORMAT else {}


def is_running(status: Status, now_ms: int) -> bool:
    return bool(status) and not status["stopped"] and abs(now_ms - status["heartbeatMs"]) <= STALE_AFTER_MS


def judge(status: Status, now_ms: int) -> Health:
    if not is_running(status, now_ms):
        return Health([{"code": "not_running"}])
    health = Health(warnings=list(status["warnings"]))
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
    return health
