"""The diary poll and the idle runner."""

import os
import statistics
import time
import timeit
from datetime import date, timedelta
from pathlib import Path

import httpx

from benchmarks.measuring import configure, cpu_seconds, report, run_command, serving
from benchmarks.stores import make_store
from jobs.diary.watch import DiaryWatch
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
