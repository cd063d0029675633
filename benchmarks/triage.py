"""Whole triage processes, beside a plain all-pairs loop."""

import re
import shutil
import statistics
import time
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from unittest.mock import patch

from benchmarks.measuring import Cost, configure, cpu_seconds, report, run_command, serving
from benchmarks.stores import Writer, make_store
from jobs.engine.run import Trigger
from jobs.mneme.store import Store
from jobs.mneme.writing.operations import Batch, Receipt
from jobs.purge.job import purge
from jobs.runner.footprint import release_memory
from jobs.triage.job import triage
from tests.support.stores import MnemeStore, stamp
from tests.support.world import wait_for

ROUNDS = 3


def baseline_seconds(store: MnemeStore) -> float:
    by_type = defaultdict(list)
    for row in store.sql(
        "SELECT type, title, content FROM memories WHERE type IN ('preference', 'project', 'decision')"
    ):
        title = re.sub(r"\W", "", row["title"].lower())
        by_type[row["type"]].append(
            ({title[i : i + 2] for i in range(len(title) - 1)}, "".join(row["content"].split()))
        )
    began, candidates = time.process_time(), 0
    for entries in by_type.values():
        for index, (title, content) in enumerate(entries):
            for other_title, other in entries[index + 1 :]:
                if (
                    2 * len(title & other_title) >= 0.62 * (len(title) + len(other_title))
                    or (len(content) >= 8 and content in other)
                    or (len(other) >= 8 and other in content)
                ):
                    candidates += 1
    return time.process_time() - began


def first_pass(source: Path, scratch: Path) -> Cost:
    shutil.rmtree(scratch, ignore_errors=True)
    shutil.copytree(source, scratch / "memory")
    configure(scratch)
    return run_command("triage", "--json")


def against_baseline(folder: Path, source: Path | None = None) -> float:
    """Rounds alternate, so that a machine whose speed drifts treats both alike."""
    store = MnemeStore(source, schema=None) if source else make_store(folder / "source", 10_000)
    rounds = [
        (baseline_seconds(store), first_pass(store.folder, folder / "work").cpu_seconds)
        for _ in range(ROUNDS)
    ]
    baseline, ours = map(statistics.median, zip(*rounds, strict=True))
    report("all-pairs baseline, CPU", baseline, "s")
    report("first triage, whole process, CPU", ours, "s", baseline / 3)
    return ours


def at_scale(folder: Path) -> None:
    small = against_baseline(folder)
    large = first_pass(make_store(folder / "large", 100_000).folder, folder / "work")
    report("100,000 entries, CPU", large.cpu_seconds, "s", 15 * small)
    report("100,000 entries, peak memory", large.peak_mb, "MB", 600)
    crowd = make_store(folder / "crowd", 5000, type="project", title="每日记录")
    report("5,000 entries with one title, CPU", first_pass(crowd.folder, folder / "work").cpu_seconds, "s")


def repeated(folder: Path) -> None:
    """As `serve` runs it, in one process; and as a command, whose start-up is the same each time."""
    store = make_store(folder / "memory", 10_000)
    commands = [first_pass(store.folder, folder / "work").cpu_seconds, run_command("triage").cpu_seconds]
    keeper = configure(folder)

    def cost() -> float:
        release_memory()
        began = time.process_time()
        triage(keeper)
        return time.process_time() - began

    first = cost()
    report("10,000 entries, the first triage, CPU", first, "s")
    report("  the second", cost(), "s", first / 5)
    store.add_all(entry | {"type": "preference"} for entry in Writer(seed=2).entries(1))
    report("  after one new entry", cost(), "s", first / 5)
    report("The first triage as a command, CPU", commands[0], "s")
    report("  the second", commands[1], "s", commands[0] / 5)


def incremental(folder: Path) -> None:
    store = make_store(folder / "memory", 10_000)
    configure(folder, debounce_ms=500)
    run_command("triage")
    full = statistics.median(run_command("triage", "--dry-run").cpu_seconds for _ in range(ROUNDS))
    report("10,000 entries, a later full pass (a preview), CPU", full, "s")
    with serving(folder) as (server, process):
        costs = []
        for number in range(5):
            before = cpu_seconds(process)
            store.add_all(entry | {"type": "preference"} for entry in Writer(seed=2 + number).entries(3))
            wait_for(lambda done=number: len(server.lines("job.finished", job="triage")) > done)
            time.sleep(1.5)
            costs.append(cpu_seconds(process) - before)
        report(
            "3 new entries under serve, with the polls around them, CPU",
            statistics.median(costs),
            "s",
            full / 5,
        )


def long_entries(folder: Path) -> None:
    """Re-saves that each add a sentence, and one long body under many titles."""
    ordinary = first_pass(make_store(folder / "ordinary", 10_000).folder, folder / "work").cpu_seconds
    report("10,000 ordinary entries, CPU", ordinary, "s")
    writer = Writer(seed=3)
    for language in "zh", "en":
        growing = accumulate(
            (writer.body(language, 20) for _ in range(199)),
            "{} {}".format,
            initial=writer.body(language, 2000),
        )
        kinds = {
            "re-saves of 2,000 characters": growing,
            "titles on 4,000 characters": [writer.body(language, 4000)] * 200,
        }
        for number, (name, bodies) in enumerate(kinds.items()):
            store = MnemeStore(folder / f"{language}{number}")
            store.add_all(
                {"type": "project", "title": writer.phrase(language, 4), "content": body} for body in bodies
            )
            report(
                f"200 {name} ({language}), CPU",
                first_pass(store.folder, folder / "work").cpu_seconds,
                "s",
                ordinary,
            )

    def long_ones(count: int) -> Iterator[dict[str, str]]:
        return ({"title": writer.phrase("zh", 4), "content": writer.body("zh", 1500)} for _ in range(count))

    store = MnemeStore(folder / "long" / "memory")
    store.add_all(long_ones(2000))
    keeper = configure(folder / "long")
    triage(keeper)
    costs: dict[Trigger, list[float]] = {"manual": [], "activity": []}
    for trigger in [*costs] * ROUNDS:
        store.add_all(long_ones(30))
        began = time.process_time()
        triage(keeper, trigger)
        costs[trigger].append(time.process_time() - began)
    full, incremental = map(statistics.median, costs.values())
    report("30 new among 2,000 long entries, a full pass, CPU", full, "s")
    report("30 new among 2,000 long entries, an incremental pass, CPU", incremental, "s", full)


def lock_times(folder: Path) -> None:
    store, keeper, held = make_store(folder / "memory", 10_000), configure(folder), []
    real = Store.commit

    def timed(store: Store, batch: Batch) -> Receipt:
        began = time.perf_counter()
        receipt = real(store, batch)
        held.append((time.perf_counter() - began) * 1000)
        return receipt

    with patch.object(Store, "commit", timed):
        triage(keeper)
        store.sql("UPDATE memories SET archived = 1, updated_at = ? WHERE type != 'project'", stamp(99))
        purge(keeper)
    report(
        f"write lock, 99th percentile of {len(held)} transactions",
        statistics.quantiles(held, n=100, method="inclusive")[98],
        "ms",
        50,
    )
