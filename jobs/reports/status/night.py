"""What the runner changed by itself in the last day."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import timedelta

from jobs.core.clock import to_iso
from jobs.engine.keeper import Keeper
from jobs.ledger.database import Ledger

_PAGE_OF_RUNS = 200


@dataclass(frozen=True)
class NightRun:
    id: str
    job: str
    started: str
    counts: dict[str, int]  # by action
    undone: bool


@dataclass(frozen=True)
class Night:
    counts: dict[str, int] = field(default_factory=dict)  # of the runs that still stand
    runs: list[NightRun] = field(default_factory=list)  # newest first


def last_night(keeper: Keeper, ledger: Ledger) -> Night:
    now, since = keeper.now(), to_iso(keeper.clock() - timedelta(days=1))
    records = ledger.runs.recent(_PAGE_OF_RUNS)
    while (
        records and records[-1].started >= since and (more := ledger.runs.recent(_PAGE_OF_RUNS, len(records)))
    ):
        records += more
    store = ledger.stores.current().id
    records = [r for r in records if r.trigger != "manual" and r.store == store and since <= r.started <= now]
    tallies = ledger.runs.tallies(record.id for record in records)
    runs = []
    totals: Counter[str] = Counter()
    for record in records:
        changes = {
            action: count for action, count in record.counts.items() if action not in ("keep", "defer")
        }
        undone = (record.id, "undone") in tallies and (record.id, "applied") not in tallies
        if changes:
            runs.append(NightRun(record.id, record.job, record.started, changes, undone))
        if not undone:
            totals.update(changes)
    return Night(dict(totals), runs)
