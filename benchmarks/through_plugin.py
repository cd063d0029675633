"""The store through the plugin, beside direct access. The plugin's store side runs in a real Node process."""

import shutil
import sqlite3
import statistics
import time
from contextlib import closing
from pathlib import Path

import psutil

from benchmarks.measuring import configure, cpu_seconds, report, run_command, serving
from benchmarks.stores import Writer, make_store
from jobs.core.files import replace_json
from tests.support.plugin import Plugin
from tests.support.stores import MnemeStore
from tests.support.world import wait_for

ROUNDS = 3
STORE_BYTES = 50_000_000
IDLE_SECONDS = 20
TURNS = 50
LOGGED_BYTES = 500_000_000


def through_plugin(folder: Path) -> None:
    source, work = make_store(folder / "source", 10_000), folder / "work"
    source.sql("CREATE TABLE dream_runs (input)")  # the largest table of a real store
    source.sql("INSERT INTO dream_runs VALUES (randomblob(?))", STORE_BYTES - source.path.stat().st_size)
    report("store of 10,000 entries", source.path.stat().st_size / 1e6, "MB")
    seconds: dict[str, list[float]] = {"direct": [], "plugin": []}
    stalls = []
    for way in (
        list(seconds) * ROUNDS
    ):  # they alternate, so that a machine whose speed drifts treats both alike
        shutil.rmtree(work, ignore_errors=True)
        shutil.copytree(source.folder, work / "memory")
        configure(work, store_access=way)
        plugin = Plugin(work / "keeper", work / "memory").start()
        plugin.longest_stall_ms()
        seconds[way].append(run_command("triage", "--json").wall_seconds)
        stalls.append((way, plugin.longest_stall_ms()))
        plugin.stop()
    direct = statistics.median(seconds["direct"])
    report("first triage, direct, wall time", direct, "s")
    report(
        "first triage through the plugin, wall time", statistics.median(seconds["plugin"]), "s", 2 * direct
    )
    for way in seconds:
        longest = max(stall for during, stall in stalls if during == way)
        report(f"longest stall of the plugin's main thread, {way}", longest, "ms", 50)
    _under_serve(work)
    turns(folder / "turns")


def turns(folder: Path, logged_bytes: int = LOGGED_BYTES) -> None:
    """Turns with no save, each of which mneme logs in the store."""
    store = make_store(folder / "memory", 3000)
    store.sql("CREATE TABLE recall_runs (id INTEGER PRIMARY KEY, candidates TEXT)")
    while store.path.stat().st_size < logged_bytes:
        store.sql("INSERT INTO recall_runs SELECT NULL, hex(randomblob(2000)) FROM memories")
    report("store of 3,000 entries and mneme's log of recalls", store.path.stat().st_size / 1e6, "MB")
    configure(folder, store_access="direct")
    run_command("triage", "--json")
    with closing(sqlite3.connect(store.path, isolation_level=None)) as mneme:
        for way in "direct", "plugin":
            configure(folder, store_access=way)
            plugin = Plugin(folder / "keeper", folder / "memory").start()
            try:
                _take_turns(folder, mneme, plugin, way)
            finally:
                plugin.stop()


def _take_turns(folder: Path, mneme: sqlite3.Connection, plugin: Plugin, way: str) -> None:
    with serving(folder) as (server, runner):
        time.sleep(10)  # for the jobs that a start brings
        processes = {"runner": runner, "plugin": psutil.Process(plugin.process.pid)}
        began = {name: cpu_seconds(process) for name, process in processes.items()}
        triages = len(server.lines("job.started", job="triage"))
        copies = earlier = set(plugin.folder.glob("*.copy"))
        for _ in range(TURNS):
            mneme.execute("INSERT INTO recall_runs VALUES (NULL, hex(randomblob(2000)))")
            replace_json(folder / "keeper" / "requests" / "turn-end.json", {"format": 1, "kind": "turn-end"})
            time.sleep(1.2)
            copies = copies | {*plugin.folder.glob("*.copy"), *plugin.folder.glob("*.whole")}
        report(f"{TURNS} turns with no save, {way}: copies", len(copies - earlier), "", 0)
        report("  triages", len(server.lines("job.started", job="triage")) - triages, "", 0)
        for name, process in processes.items():
            report(f"  the {name}'s CPU, a turn", (cpu_seconds(process) - began[name]) / TURNS * 1000, "ms")
        if way == "plugin":
            report("  the working copy", sum(copy.stat().st_size for copy in earlier) / 1e6, "MB")


def _under_serve(work: Path) -> None:
    configure(work, store_access="plugin", debounce_ms=0)
    store, plugin = MnemeStore(work / "memory", schema=None), Plugin(work / "keeper", work / "memory").start()
    try:
        with serving(work) as (server, _):
            waits = []
            for number in range(5):
                time.sleep(3)
                done, began = len(server.lines("job.finished", job="triage")), time.monotonic()
                store.add_all(entry | {"type": "preference"} for entry in Writer(seed=2 + number).entries(3))
                wait_for(lambda done=done: len(server.lines("job.finished", job="triage")) > done)
                waits.append(time.monotonic() - began)
            report("3 new entries, from the write to the end of their triage", max(waits), "s", 5)
            time.sleep(5)
            copies = set()
            for _second in range(IDLE_SECONDS):
                copies |= set(plugin.folder.glob("*.copy"))
                time.sleep(1)
            report(f"copies made in {IDLE_SECONDS} idle seconds", len(copies) - 1, "", 0)
    finally:
        plugin.stop()
