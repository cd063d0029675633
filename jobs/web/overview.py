"""The status page, and the buttons on it."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from jobs.clock import from_iso, to_iso
from jobs.diary.state import VERDICTS
from jobs.keeper import Keeper
from jobs.ledger import Ledger
from jobs.persona.switch import use_persona
from jobs.purge import plan_purge, purge
from jobs.status import next_slot, overview
from jobs.triage.job import triage
from jobs.web.live import PAGE_SIZE, live, page_number, report

blueprint = Blueprint("overview", __name__)

CHART_DAYS = 30
CHART_ACTIONS = ("move", "merge", "archive", "purge", "defer", "keep")
VERDICTS_SHOWN = 10
PREVIEW_ROWS = 300


@dataclass(frozen=True)
class Day:
    day: date
    counts: Counter[str]


def _last_days(keeper: Keeper, ledger: Ledger) -> list[Day]:
    zone = keeper.settings.zone
    today = keeper.clock().astimezone(zone).date()
    days: dict[date, Counter[str]] = {
        today - timedelta(back): Counter() for back in reversed(range(CHART_DAYS))
    }
    for started, counts in ledger.runs.counts_since(to_iso(keeper.clock() - timedelta(CHART_DAYS + 1))):
        if (moment := from_iso(started)) and (day := moment.astimezone(zone).date()) in days:
            days[day].update(counts)
    return [Day(day, counts) for day, counts in days.items()]


@blueprint.get("/")
def home() -> ResponseReturnValue:
    keeper, page = live().keeper, page_number()
    found = overview(keeper, live().watch)
    with keeper.ledger() as ledger:
        days = _last_days(keeper, ledger)
        verdicts = ledger.inbox.verdicts(VERDICTS_SHOWN + 1, page * VERDICTS_SHOWN)
    return render_template(
        "overview.html", found=found, days=days, chart_actions=CHART_ACTIONS,
        verdict_names=VERDICTS, page=page,
        peak=max(day.counts.total() for day in days), verdicts=verdicts[:VERDICTS_SHOWN],
        more=len(verdicts) > VERDICTS_SHOWN,
    )  # fmt: skip


@blueprint.post("/triage")
def run_triage() -> ResponseReturnValue:
    if "preview" not in request.form:
        return report(triage(live().keeper))
    run = triage(live().keeper, dry_run=True)
    changes = [decision for decision in run.decisions if decision.writes and decision.action != "keep"]
    return render_template("triage_preview.html", run=run, changes=changes[:PREVIEW_ROWS], total=len(changes))


@blueprint.get("/purge")
def purge_preview() -> ResponseReturnValue:
    keeper, page = live().keeper, page_number()
    slot = next_slot(keeper, "purge")
    with keeper.store() as store, keeper.ledger() as ledger:
        now = plan_purge(keeper, store, ledger, keeper.clock())
        then = plan_purge(keeper, store, ledger, slot) if slot else now
    decisions = sorted(then.decisions, key=lambda decision: decision.reason != "expired_important")
    return render_template(
        "purge.html", now=now, due={decision.memory for decision in now.decisions}, slot=slot, total=len(decisions),
        decisions=decisions[page * PAGE_SIZE : (page + 1) * PAGE_SIZE], page=page,
        more=len(decisions) > (page + 1) * PAGE_SIZE, settings=keeper.settings, lost=keeper.volume.ledger_lost.exists(),
    )  # fmt: skip


@blueprint.post("/purge")
def run_purge() -> ResponseReturnValue:
    return report(purge(live().keeper, previewed=request.form["plan"]))


@blueprint.post("/persona")
def switch_persona() -> ResponseReturnValue:
    return report(use_persona(live().keeper, request.form["name"]), "overview.home")
