"""The rules' decisions on invented, model-labelled cases. Never tune on held-out.jsonl."""

import json
from pathlib import Path
from typing import Any

from benchmarks.measuring import report
from jobs.model import Memory
from jobs.settings.schema import Settings
from jobs.triage.plan import Known, plan_triage

Case = dict[str, Any]


def _memory(key: str, entry: Case) -> Memory:
    return Memory(key, entry["type"], entry["title"], entry["content"], importance=entry["importance"])


def _route(case: Case) -> str:
    changes = plan_triage([_memory("m", case)], Settings(), Known()).changes
    return {"move": "project", "archive": "archive"}[changes[0].action] if changes else "keep"


def _pair(case: Case) -> str:
    plan = plan_triage(
        [_memory(side, case[side]) for side in "ab"], Settings(archive_low_importance=False), Known()
    )
    if any(decision.action == "merge" for decision in plan.changes):
        return "merge"
    return "defer" if any(open_case.other for open_case in plan.cases) else "distinct"


def scores(_: Path) -> None:
    for path in sorted(Path(__file__).with_name("cases").glob("*.jsonl")):
        cases = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
        routes = [(case["expect"], _route(case)) for case in cases if case["kind"] == "route"]
        pairs = [(case["expect"], _pair(case)) for case in cases if case["kind"] == "pair"]
        twins = [got for expected, got in pairs if expected == "merge"]
        print(f"{path.stem}: {len(routes)} entries, {len(pairs)} pairs, {len(twins)} of them duplicates")
        report("  routing accuracy", sum(a == b for a, b in routes) / len(routes), "", 0.8, at_least=True)
        for name, action in ("archived", "archive"), ("moved", "project"):
            report(f"  wrongly {name}", sum(expected != got == action for expected, got in routes), "")
        report("  false merges", pairs.count(("distinct", "merge")), "", 1)
        report("  duplicates merged", twins.count("merge") / len(twins), "", 0.5, at_least=True)
        report("  merged or deferred", 1 - twins.count("distinct") / len(twins), "", 0.8, at_least=True)
