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
    counts: dict[str, int]  # by action: those that still stand, or all if the run is undone
    undone: bool


@dataclass(frozen=True)
class Night:
    counts: dict[str, int] = field(default_factory=dict)  # of the changes that still stand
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
    standing = {run: changes for run, _, changes in ledger.runs.standing_changes(since)}
    runs = []
    totals: Counter[str] = Counter()
    for record in records:
        made = {action: count for action, count in record.counts.items() if action not in ("keep", "defer")}
        left = standing[record.id]
        if made:
            runs.append(NightRun(record.id, record.job, record.started, left or made, undone=not left))
        totals.update(left)
    return Night(dict(totals), runs)
