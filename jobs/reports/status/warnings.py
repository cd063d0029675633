"""What makes health degraded, besides a failing job. Facts are codes and counts, since `/healthz` shows them."""

from collections.abc import Iterator

from jobs.core.health import Problem
from jobs.engine.holds import warnings
from jobs.engine.keeper import Keeper
from jobs.engine.removed import removed_warnings
from jobs.engine.successors import Successors
from jobs.erase.unfinished import erasure_warnings
from jobs.ledger.database import Ledger
from jobs.llm.limits import trouble
from jobs.llm.providers.dsh import waiting_reason
from jobs.mneme.injection import breaking_turns
from jobs.mneme.mirror.folder import Mirror
from jobs.mneme.store import Store
from jobs.persona.switch import plan_visibility
from jobs.persona.tagging import tagging_waits
from jobs.schedule import JOBS

_STORE_SEEN = "store_seen"
RUNNER_WARNINGS = ("job_failing", "http_down")  # only the running process knows these
STORE_WARNINGS = ("braces", "mirror_unread", "persona_unhidden")
ABSENCES = (
    "memory_dir_missing",
    "store_missing",
    "diary_dir_missing",
    "diary_unavailable",
    "backup_dir_missing",
)
# A run that ends so was called off, or has a warning of its own.
_CALLED_OFF = ("stopped", "purge_plan_changed", "dsh_closed", "ledger_lost", "clock_jumped", *ABSENCES)


def ledger_warnings(keeper: Keeper, ledger: Ledger) -> list[Problem]:
    """Those that are cheap to find, since the store stays closed."""
    checks = (
        _model,
        _held,
        warnings,
        _store_vanished,
        _commands_failed,
        _pings_unknown,
        *(job.warnings for job in JOBS),
    )
    found = [problem for check in checks for problem in check(keeper, ledger)]
    return [*found, *erasure_warnings(keeper), *removed_warnings(keeper)]


def store_warnings(store: Store, mirror: Mirror) -> list[Problem]:
    found: list[Problem] = []
    if ids := breaking_turns(store):
        found.append({"code": "braces", "count": str(len(ids))})
    if mirror.unread:
        found.append({"code": "mirror_unread", "files": ", ".join(mirror.unread)})
    if count := _count_unhidden(store, mirror):
        found.append({"code": "persona_unhidden", "count": str(count)})
    return found


def remember_store(ledger: Ledger) -> None:
    """From now on, the store is missed if it goes."""
    ledger.meta.set(_STORE_SEEN, True)


def notices(keeper: Keeper) -> list[Problem]:
    return [{"code": "model_waiting"}] if waiting_reason(keeper) == "model_waiting" else []


def _model(keeper: Keeper, ledger: Ledger) -> Iterator[Problem]:
    failure = trouble(keeper, ledger)
    if failure and (ledger.seen.unanswered_cases() or tagging_waits(keeper, ledger)):
        yield {"code": "model_down", "reason": failure["reason"], "until": str(failure["until"])}


def _held(keeper: Keeper, ledger: Ledger) -> Iterator[Problem]:
    if ledger.seen.held():
        yield {"code": "held"}


def _store_vanished(keeper: Keeper, ledger: Ledger) -> Iterator[Problem]:
    """Without this, a store that leaves the default folder would pass for a diary-only set-up."""
    if keeper.settings.wants_store or not keeper.settings.enabled:
        return
    if ledger.meta.get(_STORE_SEEN) or ledger.runs.latest("triage", successful=True):
        yield {"code": "store_vanished"}


def _commands_failed(keeper: Keeper, ledger: Ledger) -> Iterator[Problem]:
    """The runner tries its own runs again, but nobody does so for a person's."""
    for job in JOBS:
        last = ledger.runs.latest(job.name) if job.is_listed(keeper.settings) else None
        if last and (last.trigger, last.result) == ("manual", "failed") and last.reason not in _CALLED_OFF:
            yield {"code": "run_failed", "job": job.name, "reason": str(last.reason)}


def _pings_unknown(keeper: Keeper, ledger: Ledger) -> Iterator[Problem]:
    """The person believes that the job is watched, and it is not."""
    for job in JOBS:
        if job.ping_url(keeper.settings) and ledger.meta.get(f"ping_unknown:{job.name}"):
            yield {"code": "ping_unknown", "job": job.name}


def _count_unhidden(store: Store, mirror: Mirror) -> int:
    """Only those that are stuck: a late arrival is hidden within a second."""
    if (persona := store.persona()) is None:
        return 0
    tagged = store.with_persona_tags()
    hides = [decision for decision in plan_visibility(tagged.memories, persona) if decision.action == "hide"]
    successors = Successors(store)
    stuck = [hide for hide in hides if mirror.obstacle(hide) or successors.are_needed_despite([hide])]
    return len(stuck) + len(store.versions(tagged.malformed))
