"""The diary poll, the idle runner and the page."""

import os
import statistics
import time
import timeit
from datetime import date, timedelta
from pathlib import Path

import httpx

from benchmarks.measuring import configure, cpu_seconds, report, run_command, serving
from benchmarks.stores import Writer, make_store
from jobs.core.clock import to_iso
from jobs.core.memory import Decision
from jobs.diary.watch import DiaryWatch
from jobs.engine.keeper import Keeper
from jobs.web.token import sign_in_link
from tests.support.world import wait_for

SETTLE_SECONDS = 35
IDLE_SECONDS = 60


def make_diary(folder: Path, days: int) -> Path:
    folder.mkdir(parents=True)
    for back in range(days):
        (folder / f"{date.fromtimestamp(time.time()) - timedelta(back)}-日记.md").write_text("事", "utf-8")  # noqa: DTZ012
    return folder


def diary(folder: Path) -> None:
    for days in 300, 30_000:
        entries = make_diary(folder / str(days) / "diary", days)
        watch = DiaryWatch(configure(entries.parent, diary_dir=entries, diary_dir_on_host="/diary"))
        report(f"reminder with {days:,} changed files", len(watch.check().reminder), "chars")

    def bare() -> None:
        for item in os.scandir(entries):
            item.stat()

    rounds = [(timeit.timeit(bare, number=1), timeit.timeit(watch.check, number=1)) for _ in range(15)]
    scan, poll = (statistics.median(times) * 1000 for times in zip(*rounds, strict=True))
    report("bare scandir and stat of 30,000 files", scan, "ms")
    report("one poll of them", poll, "ms", 2 * scan)


def idle(folder: Path) -> None:
    for entries in 1000, 10_000:
        place = folder / str(entries)
        store = make_store(place / "memory", entries)
        keeper = configure(place, diary_dir=make_diary(place / "diary", 1000))
        with serving(place) as (server, process):
            wait_for(lambda server=server: server.lines("job.finished", job="triage"), 120)
            with httpx.Client(follow_redirects=True) as client:
                client.get(str(sign_in_link(keeper))).raise_for_status()
                client.get(f"http://127.0.0.1:{keeper.settings.http_port}/metrics").raise_for_status()
            time.sleep(SETTLE_SECONDS)
            before, lines, since = cpu_seconds(process), len(server.lines()), time.time()
            time.sleep(IDLE_SECONDS)
            share = (cpu_seconds(process) - before) / IDLE_SECONDS * 100
            files = [*keeper.volume.root.rglob("*"), *store.folder.iterdir()]
            written = [
                path for path in files if path.stat().st_mtime > since and path != keeper.volume.status
            ]
            report(
                f"idle after a full pass of {entries:,} and a page visit, memory",
                process.memory_info().rss / 2**20,
                "MB",
                80,
            )
            report("  CPU", share, "%", 0.5)
            report(
                "  log lines, and files written besides the heartbeat",
                len(server.lines()) - lines + len(written),
                "",
                0,
            )
            report(
                "  `health`, wall time",
                statistics.median(run_command("health").wall_seconds for _ in range(7)),
                "s",
                0.3,
            )


def _fill_ledger(keeper: Keeper, decisions: int) -> None:
    """A month of runs. Half the decisions are changes, with before-images."""
    entries = Writer(seed=3).entries(decisions)
    with keeper.ledger() as ledger, ledger.transaction():
        for number in range(decisions // 20):
            run, ts = f"run-{number}", to_iso(keeper.clock() - timedelta(days=30 - 600 * number / decisions))
            blank = {"type": "preference", "importance": 3, "archived": 0, "forgotten": 0, "source": None}
            times = {"created_at": ts, "updated_at": ts}
            batch = [
                blank | next(entries) | times | {"id": f"{number}-{n}", "embedding": None, "tags": "[]"}
                for n in range(20)
            ]
            made = [
                Decision(row["id"], "archive" if n < 10 else "keep", "rule", "passing", row["title"])
                for n, row in enumerate(batch)
            ]
            ledger.runs.start(run, "triage", "activity", ts)
            ledger.decisions.settle(
                ledger.decisions.intend(run, ts, [[(made[n], batch[n], {"archived": 1})] for n in range(10)])
            )
            ledger.decisions.note(run, ts, made[10:])
            ledger.runs.finish(run, "ok", None, ts)


def pages(folder: Path) -> None:
    store = make_store(folder / "memory", 10_000)
    keeper = configure(folder, diary_dir=make_diary(folder / "diary", 1000))
    _fill_ledger(keeper, 100_000)
    run_command("triage")
    paths = [
        "/", "/decisions", "/decisions?page=150", "/decisions/run-7", "/decisions?text=nowhere",
        "/decisions?action=archive&page=900", "/decisions?action=purge&text=nowhere", "/review", "/review?kind=all&page=3",
        "/memories", "/memories?page=150", "/memories?text=用户", "/memories?text=nowhere", "/memories?state=left_out",
        f"/memories/{min(store.visible())}", "/triage", "/purge", "/settings", "/setup", "/metrics",
    ]  # fmt: skip
    address = f"http://127.0.0.1:{keeper.settings.http_port}"
    with serving(folder), httpx.Client(base_url=address, timeout=60) as client:
        client.get(str(sign_in_link(keeper)))
        for path in paths:
            times = [client.get(path).raise_for_status().elapsed.total_seconds() * 1000 for _ in range(7)]
            report(f"GET {path}", statistics.median(times), "ms", 200)
            if path in ("/triage", "/purge"):
                report("  the first visit, which makes the plan", times[0], "ms")
