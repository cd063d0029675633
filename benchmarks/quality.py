"""Triage's decisions on invented, model-labelled cases and lives. Never tune on what is held out."""

import json
import os
from pathlib import Path
from typing import Any

from benchmarks.life import LIVES, score_life, score_suggestions
from benchmarks.measuring import configure, report
from jobs.core.memory import Memory
from jobs.settings.schema import Settings
from jobs.triage.planning.known import Known
from jobs.triage.planning.plan import plan_triage
from tests.support.stores import MnemeStore

CASES = Path(__file__).with_name("cases")
# For these, more is better. For every other figure, less is.
SHARES = (
    "routing accuracy", "duplicates merged", "merged or deferred", "clutter cleared", "text saved", "worthwhile cases",
    "right suggestions",
)  # fmt: skip
_GOALS = {
    "routing accuracy": 0.88, "false merges": 1, "duplicates merged": 0.5, "merged or deferred": 0.8,
    "facts lost": 0, "wrong moves": 2, "clutter cleared": 0.2, "secrets missed": 1, "false secrets": 1,
    "review cases": 40, "worthwhile cases": 0.7, "changes in a second pass": 0,
    "right suggestions": 0.95, "facts lost after accepting all": 0,
}  # fmt: skip
_GOALS_WITH_A_MODEL = _GOALS | {
    "wrong moves": 1,
    "clutter cleared": 0.85,
    "text saved": 0.2,
    "review cases": 10,
}

Example = dict[str, Any]


def score_cases(path: Path) -> dict[str, float]:
    cases = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    routes = [(case["expect"], _route(case)) for case in cases if case["kind"] == "route"]
    pairs = [(case["expect"], _pair(case)) for case in cases if case["kind"] == "pair"]
    twins = [got for expected, got in pairs if expected == "merge"]
    figures = {
        "false merges": pairs.count(("distinct", "merge")),
        "duplicates merged": twins.count("merge") / len(twins),
        "merged or deferred": 1 - twins.count("distinct") / len(twins),
    }
    if routes:
        figures["routing accuracy"] = sum(expected == got for expected, got in routes) / len(routes)
        for name, action in ("wrongly archived", "archive"), ("wrongly moved", "project"):
            figures[name] = sum(expected != got == action for expected, got in routes)
    return figures


def scores(_: Path) -> None:
    for path in sorted(CASES.glob("*.jsonl")):
        _report(path.stem, score_cases(path), _GOALS)


def lives(folder: Path) -> None:
    """With KEEPER_LLM_BASE_URL or KEEPER_LLM_API_KEY set, that model reads each life."""
    model = {name[7:]: value for name, value in os.environ.items() if name.startswith("KEEPER_LLM_")}
    for path in sorted(LIVES.glob("*/*.jsonl")):
        keeper = configure(folder / path.stem, llm_scope="all", **model)
        store = MnemeStore(keeper.settings.memory_dir)
        figures = score_life(path, keeper, store) | score_suggestions(path, keeper, store)
        _report(f"{path.parent.name}/{path.stem}", figures, _GOALS_WITH_A_MODEL if model else _GOALS)


def _report(name: str, figures: dict[str, float], goals: dict[str, float]) -> None:
    print(name)
    for figure, value in figures.items():
        report(f"  {figure}", value, "", goals.get(figure), at_least=figure in SHARES)


def _memory(key: str, entry: Example) -> Memory:
    return Memory(key, entry["type"], entry["title"], entry["content"], importance=entry["importance"])


def _route(case: Example) -> str:
    changes = plan_triage([_memory("m", case)], Settings(), Known()).changes
    return {"move": "project", "archive": "archive"}[changes[0].action] if changes else "keep"


def _pair(case: Example) -> str:
    plan = plan_triage(
        [_memory(side, case[side]) for side in "ab"], Settings(archive_low_importance=False), Known()
    )
    if any(decision.action == "merge" for decision in plan.changes):
        return "merge"
    return "defer" if any(open_case.other for open_case in plan.cases) else "distinct"
