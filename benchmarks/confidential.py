"""Finding secrets, and erasing an entry from a large store."""

import json
import statistics
import time
import timeit
from functools import partial
from pathlib import Path

from benchmarks.measuring import configure, report
from benchmarks.stores import make_store
from jobs.confidential.finding import holds_secret, masked
from jobs.core.memory import MAX_ENTRY_CHARS
from jobs.erase.job import erase
from jobs.mneme.snapshot import take_snapshot

LIVES = Path(__file__).with_name("lives") / "development"
HOSTILE = ("a", "1 ", "密码", '密码 "', "pin 1234 ", "key:", "://a:", "aB1cD2eF3gH4iJ5kL6 ")
DREAM_RUNS = 300


def _seconds(call: partial[object]) -> float:
    return min(timeit.repeat(call, timer=time.process_time, number=1, repeat=3))


def secrets_and_erase(folder: Path) -> None:
    rows = [json.loads(line) for path in LIVES.glob("*.jsonl") for line in path.read_bytes().splitlines()]
    times = [_seconds(partial(holds_secret, row["content"], row["title"])) * 1e6 for row in rows]
    report("Looking for secrets in an entry, median", statistics.median(times), "µs", 15)
    report("  mean", statistics.mean(times), "µs")
    texts = [(unit * MAX_ENTRY_CHARS)[:MAX_ENTRY_CHARS] for unit in HOSTILE]
    whole = [_seconds(partial(masked, text)) for text in texts]
    quarters = [_seconds(partial(masked, text[: len(text) // 4])) for text in texts]
    report("  the slowest hostile text of 20,000 characters", max(whole), "s")
    report("  all hostile texts, against a quarter of each", sum(whole) / sum(quarters), "x", 6)

    keeper, store = configure(folder), make_store(folder / "memory", 10_000)
    entries = store.sql("SELECT id, title, content FROM memories LIMIT 200")
    store.sql("CREATE TABLE dream_runs (id INTEGER PRIMARY KEY, input TEXT)")
    for _ in range(DREAM_RUNS):
        store.sql("INSERT INTO dream_runs (input) VALUES (?)", json.dumps(entries, ensure_ascii=False))
    keeper.volume.prepare()
    with keeper.store() as opened:
        take_snapshot(opened, keeper.volume.snapshots / "first-benchmark.db")
    megabytes, began = store.path.stat().st_size / 1e6, time.process_time()
    erase(keeper, entries[0]["id"])
    report(
        f"Erasing from a store of {megabytes:.0f} MB and its snapshot, CPU", time.process_time() - began, "s"
    )
