"""The status page, and the buttons on it."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta

from flask import Blueprint, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from jobs.core.clock import from_iso, to_iso
from jobs.diary.state import VERDICTS
from jobs.engine.keeper import Keeper
from jobs.ledger.database import Ledger
from jobs.persona.switch import use_persona
from jobs.purge.job import purge
from jobs.reports.status.overview import overview
from jobs.reports.status.troubles import troubles
from jobs.reports.status.warnings import ABSENCES
from jobs.reports.status.words import describe_backups, describe_job
from jobs.triage.job import triage
from jobs.web.context import PAGE_SIZE, live, page_number, report, store_for_reading
from jobs.web.display.lines import planned_lines
from jobs.web.previews import preview_purge, preview_triage
from jobs.web.told import current_brief

blueprint = Blueprint("overview", __name__)

CHART_DAYS = 30
CHART_ACTIONS = ("move", "merge", "supersede", "archive", "purge")
VERDICTS_SHOWN = 10
_NIGHT_RUNS_SHOWN = 3
_BRIEF_LINES_SHOWN = 4
PREVIEW_ROWS = PAGE_SIZE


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
    for _, started, counts in ledger.runs.standing_changes(
        to_iso(keeper.clock() - timedelta(CHART_DAYS + 1))
    ):
        if (moment := from_iso(started)) and (day := moment.astimezone(zone).date()) in days:
            days[day].update(counts)
    return [Day(day, counts) for day, counts in days.items()]


@blueprint.get("/")
def home() -> ResponseReturnValue:
    keeper, page = live().keeper, page_number()
    found = overview(keeper, live().watch, live().status())
    g.copied_at = found.store and found.store["copied"]
    if found.backups.reason in ABSENCES and not found.errors:
        live().wake("backup")  # what it missed is back, and the page no longer warns
    brief = None
    if found.store:
        with store_for_reading() as store:
            brief = current_brief(keeper.volume, store)
    with keeper.ledger() as ledger:
        days = _last_days(keeper, ledger)
        verdicts = ledger.inbox.verdicts(VERDICTS_SHOWN + 1, page * VERDICTS_SHOWN)
    return render_template(
        "overview.html", found=found, troubles=troubles(found, keeper.settings.language),
        brief=brief, brief_lines=_BRIEF_LINES_SHOWN, days=days, chart_actions=CHART_ACTIONS,
        verdict_names=VERDICTS, page=page, night_runs=_NIGHT_RUNS_SHOWN,
        describe_job=describe_job, describe_backups=describe_backups,
        may_use_model=keeper.configuration.sources["llmProvider"] in ("default", "page"),
        peak=max(day.counts.total() for day in days), verdicts=verdicts[:VERDICTS_SHOWN],
        more=len(verdicts) > VERDICTS_SHOWN,
    )  # fmt: skip


@blueprint.post("/triage")
def run_triage() -> ResponseReturnValue:
    if "preview" not in request.form:
        return report(triage(live().keeper))
    return redirect(url_for("overview.triage_preview"), 303)


@blueprint.get("/triage")
def triage_preview() -> ResponseReturnValue:
    keeper, page = live().keeper, page_number()
    with store_for_reading() as store, keeper.ledger() as ledger:
        preview = preview_triage(keeper, ledger)
        lines = planned_lines(preview.changes[page * PREVIEW_ROWS : (page + 1) * PREVIEW_ROWS], store)
    return render_template(
        "triage_preview.html", headline=preview.headline, made=preview.made, lines=lines, page=page,
        more=len(preview.changes) > (page + 1) * PREVIEW_ROWS,
    )  # fmt: skip


@blueprint.get("/purge")
def purge_preview() -> ResponseReturnValue:
    keeper, page = live().keeper, page_number()
    with store_for_reading() as store, keeper.ledger() as ledger:
        preview = preview_purge(keeper, store, ledger)
    now, then = preview.now, preview.then
    decisions = sorted(then.decisions, key=lambda decision: decision.reason != "expired_important")
    shown = slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE)
    return render_template(
        "purge.html", now=now, then=then, slot=preview.slot, due={decision.memory for decision in now.decisions},
        decisions=decisions[shown], spared=then.spared[shown], page=page,
        more=max(len(decisions), len(then.spared)) > shown.stop,
    )  # fmt: skip


@blueprint.post("/purge")
def run_purge() -> ResponseReturnValue:
    return report(purge(live().keeper, previewed=request.form["plan"]))


@blueprint.post("/persona")
def switch_persona() -> ResponseReturnValue:
    return report(use_persona(live().keeper, request.form["name"]), "overview.home")
