"""Erasing from a large store, and watching for entries that vanish."""

import json
import random
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from benchmarks.measuring import configure, report, run_command
from benchmarks.stores import make_store
from jobs.engine.vanishing import notice_vanished
from jobs.mneme.snapshot import take_snapshot
from tests.support.stores import MnemeStore

ENTRIES = 10_000
DREAM_RUNS = 300
RECALLED_A_TURN = 20


def erasing_and_vanishing(folder: Path, megabytes: int = 300) -> None:
    keeper, store = configure(folder), make_store(folder / "memory", ENTRIES)
    entries = store.sql("SELECT id, title, content FROM memories LIMIT 1000")

    def notice() -> float:
        began = time.process_time()
        notice_vanished(keeper)
        return time.process_time() - began

    report(f"The first copy of {ENTRIES:,} entries, CPU", notice(), "s")
    size = (keeper.volume.root / "present.db").stat().st_size
    report("  its size, as a multiple of the store's", size / store.path.stat().st_size, "x")
    store.sql("DELETE FROM memories WHERE id = ?", entries.pop()["id"])
    report("  noticing that one has vanished, CPU", notice(), "s", 0.2)

    _add_run_records(store, entries, megabytes)
    with keeper.store() as opened:
        take_snapshot(opened, keeper.volume.snapshots / "first-benchmark.db")
    cost = run_command("erase", entries[0]["id"], "--yes")
    report(f"`erase` in a store of {megabytes} MB and its snapshot", cost.wall_seconds, "s", 30)
    report("  CPU", cost.cpu_seconds, "s")


def _add_run_records(store: MnemeStore, entries: list[dict[str, str]], megabytes: int) -> None:
    """Every consolidation has seen the first entry, and one turn in fifty has recalled it."""
    chance = random.Random(1)
    with closing(sqlite3.connect(store.path)) as db:
        db.execute("CREATE TABLE dream_runs (id INTEGER PRIMARY KEY, input TEXT)")
        db.execute("CREATE TABLE recall_runs (id INTEGER PRIMARY KEY, candidates TEXT)")
        seen = json.dumps(entries[:200], ensure_ascii=False)
        db.executemany("INSERT INTO dream_runs (input) VALUES (?)", [(seen,)] * DREAM_RUNS)
        while store.path.stat().st_size < megabytes * 1e6:
            turns = (
                json.dumps(chance.sample(entries, RECALLED_A_TURN), ensure_ascii=False) for _ in range(500)
            )
            db.executemany("INSERT INTO recall_runs (candidates) VALUES (?)", zip(turns))
            db.commit()
