"""What the safety net costs: snapshots, the ledger, and planning a purge."""

import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.measuring import configure, report
from benchmarks.stores import make_store
from jobs.persona.switch import use_persona
from jobs.purge.job import plan_purge, purge
from jobs.retention import tidy
from jobs.triage.job import triage
from tests.support.stores import TRIVIA, stamp

NIGHTS = 15
PURGED_A_NIGHT = 150


def safety_net(folder: Path) -> None:
    store, keeper = make_store(folder / "memory", 12_000), configure(folder)
    triage(keeper)
    largest = 0.0
    for night in range(NIGHTS):
        keeper.clock = lambda night=night: datetime.now(UTC) + timedelta(days=night)
        store.add_all([TRIVIA | {"archived": 1, "embedding": "0" * 2300}] * PURGED_A_NIGHT, days_ago=40)
        purge(keeper)
        tidy(keeper)
        kept = sum(path.stat().st_size for path in keeper.volume.snapshots.iterdir())
        largest = max(largest, kept / store.path.stat().st_size)
    megabytes = store.path.stat().st_size / 1e6
    report(f"snapshots over {NIGHTS} nightly purges of a {megabytes:.0f} MB store", largest, "x", 3)
    kept = (keeper.volume.root / "removed.db").stat().st_size
    report("  removed.db, for each purged entry", kept / (NIGHTS * PURGED_A_NIGHT), "B")

    store.sql("""UPDATE memories SET tags = '["persona:a"]' WHERE id IN
                 (SELECT id FROM memories WHERE NOT archived LIMIT 1000)""")
    use_persona(keeper, "a")
    before = keeper.volume.ledger.stat().st_size
    use_persona(keeper, "b")
    grown = keeper.volume.ledger.stat().st_size - before
    report("ledger growth for a persona switch of 1,000 entries", grown / 1e6, "MB", 0.3)

    store.sql("UPDATE memories SET archived = 1, updated_at = ? WHERE rowid % 6 = 0", stamp(99))
    with keeper.store() as opened, keeper.ledger() as ledger:
        began = time.process_time()
        plan_purge(keeper, opened, ledger, keeper.clock())
    report("planning a purge, 2,000 of 12,000 archived by mneme, CPU", time.process_time() - began, "s")
