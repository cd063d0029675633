"""Each page, with 10,000 entries and 100,000 decisions."""

import re
import statistics
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from pathlib import Path

import httpx

from benchmarks.footprint import make_diary
from benchmarks.measuring import configure, report, run_command, serving
from benchmarks.stores import Writer, make_store
from jobs.core.clock import to_iso
from jobs.core.memory import Decision
from jobs.engine.keeper import Keeper
from jobs.web.token import sign_in_link

GOAL_MS = 200
PATHS = (
    "/", "/changes", "/changes?days=90", "/decisions", "/decisions?page=150", "/decisions/run-7",
    "/decisions?text=nowhere", "/decisions?action=archive&page=900", "/decisions?action=purge&text=nowhere",
    "/review", "/review?kind=all&page=3", "/memories", "/memories?page=150", "/memories?text=用户",
    "/memories?text=nowhere", "/memories?state=in_brief", "/triage", "/purge", "/settings", "/setup", "/metrics",
)  # fmt: skip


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
    run_command("brief")
    entry = min(store.visible())
    address = f"http://127.0.0.1:{keeper.settings.http_port}"
    with serving(folder) as (_, process), httpx.Client(base_url=address, timeout=60) as client:
        while process.cpu_percent(3) > 10:  # its first pass and its first brief
            pass
        client.get(str(sign_in_link(keeper)))
        for path in *PATHS, f"/memories/{entry}", f"/edit/{entry}":
            times = _milliseconds(partial(client.get, path))
            report(f"GET {path}", statistics.median(times), "ms", GOAL_MS)
            if path in ("/triage", "/purge"):
                report("  the first visit, which makes the plan", times[0], "ms")
        form_key = re.findall('name="form_key" value="(.*?)"', client.get("/settings").text)[0]
        trying = partial(
            client.post, "/memories", data={"form_key": form_key, "message": "周末想出去吃饭，有什么推荐？"}
        )
        times = _milliseconds(trying)
        report("POST /memories, which tries a message", statistics.median(times), "ms", GOAL_MS)
        report("  the first try, which reads the index", times[0], "ms")


def _milliseconds(send: Callable[[], httpx.Response]) -> list[float]:
    return [send().raise_for_status().elapsed.total_seconds() * 1000 for _ in range(7)]
