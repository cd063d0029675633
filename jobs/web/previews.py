"""The triage and purge previews. Planning a large store takes seconds, so a preview's pages share one plan."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar

from jobs.core.memory import Decision
from jobs.engine.holds import purge_hold
from jobs.engine.keeper import Keeper
from jobs.ledger.database import Ledger
from jobs.mneme.store import Store
from jobs.purge.job import plan_purge
from jobs.purge.plan import PurgePlan
from jobs.reports.summary import headline
from jobs.schedule import scheduled_job
from jobs.triage.job import triage
from jobs.web.keeping import kept

_Plan = TypeVar("_Plan")


@dataclass(frozen=True)
class TriagePreview:
    made: str
    headline: list[str]
    changes: list[Decision]


@dataclass(frozen=True)
class PurgePreview:
    now: PurgePlan
    then: PurgePlan  # at the next scheduled purge, if there is one
    slot: datetime | None


def preview_triage(keeper: Keeper, ledger: Ledger) -> TriagePreview:
    def plan() -> TriagePreview:
        run = triage(keeper, dry_run=True)
        changes = [decision for decision in run.decisions if _changes_something(decision)]
        return TriagePreview(keeper.now(), headline(run, keeper.settings.language), changes)

    return _kept(keeper, ledger, "triage", plan)


def preview_purge(keeper: Keeper, store: Store, ledger: Ledger) -> PurgePreview:
    slot, hold = scheduled_job("purge").next_slot(keeper), purge_hold(keeper, store, ledger)

    def plan() -> PurgePreview:
        now = plan_purge(keeper, store, ledger, keeper.clock())
        return PurgePreview(now, plan_purge(keeper, store, ledger, slot) if slot else now, slot)

    return _kept(keeper, ledger, ("purge", slot, hold and hold.code), plan)


def _kept(keeper: Keeper, ledger: Ledger, subject: object, plan: Callable[[], _Plan]) -> _Plan:
    """The last plan serves again until the store, the settings or the history change, or its time is up."""
    token = keeper.access.change_token()
    circumstances = subject, token, keeper.settings, ledger.runs.recent(1)
    return kept("preview", None if token is None else circumstances, plan)


def _changes_something(decision: Decision) -> bool:
    before, after = decision.before, decision.after
    return decision.writes and not (before and after and before.state == after.state)
