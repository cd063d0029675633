"""How each job stands: by the runner's word, and by the ledger, which also knows the runs of commands."""

from typing import Any

from jobs.core.clock import from_ms, to_iso, to_ms
from jobs.core.health import Status, is_running
from jobs.engine.keeper import Keeper
from jobs.ledger.database import Ledger
from jobs.schedule import JOBS


def without_mended_failures(status: Status, ledger: Ledger) -> Status:
    """A failure no longer counts once a person has run the job, and it has succeeded."""
    jobs = dict(status.get("jobs", {}))
    for job in JOBS:
        state, success = jobs.get(job.name), ledger.runs.latest(job.name, successful=True)
        failed_at = _moment(state["lastRunMs"]) if state and state["result"] == "failed" else None
        if success and failed_at and success.started > failed_at:
            del jobs[job.name]
    return status and status | {"jobs": jobs}


def job_states(keeper: Keeper, ledger: Ledger, status: Status) -> dict[str, dict[str, Any]]:
    running = is_running(status, to_ms(keeper.clock()))
    jobs = {
        job: {
            "result": state["result"],
            "reason": state["reason"],
            "last": _moment(state["lastRunMs"]),
            "next": _moment(state["nextRunMs"]),
            "retry": _moment(state.get("retryMs")) if running else None,
        }
        for job, state in status.get("jobs", {}).items()
        if job == "diary" or state["result"] == "failed" or (running and state["result"] == "waiting")
    }
    for job in JOBS:
        if not job.is_listed(keeper.settings):
            continue
        last, slot = ledger.runs.latest(job.name), job.next_slot(keeper)
        state = jobs.setdefault(job.name, dict.fromkeys(("result", "reason", "last", "next", "retry")))
        if last and state["result"] != "waiting" and last.started > (state["last"] or ""):
            state |= {"result": last.result, "reason": last.reason, "last": last.started}
        state["next"] = slot and to_iso(slot)
    return jobs


def _moment(milliseconds: int | None) -> str | None:
    return to_iso(from_ms(milliseconds)) if milliseconds else None
