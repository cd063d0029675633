"""Triage on two months of one invented person's memories. lives/README.md has the format."""

import json
import random
import re
import string
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from jobs.core.clock import to_iso
from jobs.engine.keeper import Keeper
from jobs.review.backlog import backlog
from jobs.review.settling import settle_all
from jobs.triage.job import triage
from jobs.triage.planning.cases import ReviewAnswer
from tests.support.stores import MnemeStore

LIVES = Path(__file__).with_name("lives")
# Fixed, because "next Tuesday" lies nearer on some weekdays than on others.
TODAY = datetime(2026, 12, 26, 9, tzinfo=UTC)
_PLACEHOLDER = re.compile(r"\{(zh|en|iso|random):([+-]?\d+)\}")
# Shorter text may turn up in another entry by chance.
_TELLING_CHARS = 9


@dataclass
class Row:
    id: str
    age: int
    type: str
    importance: int
    title: str
    content: str
    fact: str
    state: str
    about: str
    by: str = ""
    secret: str = ""
    keeps: list[str] = field(default_factory=list)


def read_life(path: Path) -> list[Row]:
    rows = []
    for line in path.read_text("utf-8").splitlines():
        saved = TODAY - timedelta(days=json.loads(line)["age"])
        rows.append(Row(**json.loads(_PLACEHOLDER.sub(lambda blank, day=saved: _filled(blank, day), line))))
    return rows


def save_life(rows: list[Row], store: MnemeStore) -> None:
    for number, row in enumerate(rows):
        saved = to_iso(TODAY - timedelta(days=row.age, seconds=len(rows) - number))
        columns = {name: getattr(row, name) for name in ("id", "type", "importance", "title", "content")}
        store.add(columns, created_at=saved, updated_at=saved)


def score_life(path: Path, keeper: Keeper, store: MnemeStore) -> dict[str, float]:
    """`keeper` must work on `store`, which must be empty."""
    rows = read_life(path)
    save_life(rows, store)
    keeper.clock = lambda: TODAY
    first, second = triage(keeper), triage(keeper)
    (left, text), facts = _what_is_left(store), _live_facts(rows)
    flagged = {decision.memory for decision in first.decisions if decision.reason == "secret"}
    secrets = {row.id for row in rows if row.secret}
    by_id = {row.id: row for row in rows}
    cases = [[by_id[m.id] for m in case.members] for case in backlog(keeper, everything=False).cases]
    return {
        "facts lost": sum(_is_lost(copies, left, text) for copies in facts.values()),
        "wrong moves": sum(
            row.about == "person" and row.type != left[row.id]["type"] == "project"
            for copies in facts.values()
            for row in copies
            if row.id in left
        ),
        "clutter cleared": 1 - _clutter(rows, left, text) / (len(rows) - len(facts)),
        "text saved": 1 - len(text) / sum(len(row.title) + len(row.content) + 2 for row in rows),
        "secrets missed": len(secrets - flagged),
        "false secrets": len(flagged - secrets),
        "review cases": len(cases),
        "worthwhile cases": sum(map(_is_worthwhile, cases)) / len(cases) if cases else 1,
        "changes in a second pass": sum(decision.writes for decision in second.decisions),
    }


def score_suggestions(path: Path, keeper: Keeper, store: MnemeStore) -> dict[str, float]:
    """After `score_life`: accept every suggestion, until none is left."""
    rows = read_life(path)
    by_id = {row.id: row for row in rows}
    accepted: list[ReviewAnswer] = []
    while answers := [c.suggestion for c in backlog(keeper).cases if c.suggestion not in (None, *accepted)]:
        settle_all(keeper, answers, skip_stale=True)
        triage(keeper)
        accepted += answers
    right = [_is_right(answer, by_id) for answer in accepted]
    left, text = _what_is_left(store)
    return {
        "suggestions": len(accepted),
        "right suggestions": sum(right) / len(right) if right else 1,
        "facts lost after accepting all": sum(_is_lost(c, left, text) for c in _live_facts(rows).values()),
    }


def _what_is_left(store: MnemeStore) -> tuple[dict[str, Any], str]:
    left = {row["id"]: row for row in store.sql("SELECT * FROM memories WHERE NOT archived")}
    return left, "\n".join(f"{row['title']} {row['content']}" for row in left.values())


def _live_facts(rows: list[Row]) -> dict[str, list[Row]]:
    facts = defaultdict(list)
    for row in rows:
        if row.state == "live":
            facts[row.fact].append(row)
    return facts


def _is_right(answer: ReviewAnswer, rows: dict[str, Row]) -> bool:
    going = [rows[key] for key in answer.ids]
    if answer.verb == "move":
        return all(row.about == "project" for row in going)
    if answer.verb == "merge":
        return all(row.fact == rows[answer.into].fact for row in going)
    return all(row.state != "live" for row in going)


def _filled(blank: re.Match[str], saved: datetime) -> str:
    if blank[1] == "random":
        return "".join(random.Random(blank[2]).choices(string.ascii_letters + string.digits, k=int(blank[2])))
    day = saved + timedelta(days=int(blank[2]))
    forms = {"zh": f"{day.month}月{day.day}日", "en": f"{day.day} {day:%B}", "iso": day.date().isoformat()}
    return forms[blank[1]]


def _is_lost(copies: list[Row], left: dict[str, object], text: str) -> bool:
    details = [detail for row in copies for detail in row.keeps]
    return not any(row.id in left for row in copies) or not all(detail in text for detail in details)


def _clutter(rows: list[Row], left: dict[str, object], text: str) -> int:
    """Spare copies, and stale entries, even where only their text lives on in a survivor."""
    live = [row for row in rows if row.state == "live"]
    staying = [row.fact for row in live if row.id in left]
    still_true = {row.content for row in live}
    stale = sum(
        row.id in left
        or (len(row.content) >= _TELLING_CHARS and row.content not in still_true and row.content in text)
        for row in rows
        if row.state != "live"
    )
    return stale + len(staying) - len(set(staying))


def _is_worthwhile(case: list[Row]) -> bool:
    facts = [row.fact for row in case]
    if len(case) == 1:
        return case[0].state != "live" or bool(case[0].secret)
    is_related = len(set(facts)) < len(facts) or any(row.by in facts for row in case)
    return is_related or all(row.state != "live" for row in case)
