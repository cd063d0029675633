"""What has changed in the entries' own words, and the export of them all."""

import json

from flask import Blueprint, Response, render_template, request
from flask.typing import ResponseReturnValue

from jobs.reports.changes import WEEK_DAYS, recent_changes
from jobs.reports.export import as_markdown, export
from jobs.web.context import PAGE_SIZE, live, store_for_reading

blueprint = Blueprint("changes", __name__)

PERIODS_DAYS = (1, WEEK_DAYS, 30, 90)


@blueprint.get("/changes")
def show() -> ResponseReturnValue:
    keeper, days = live().keeper, request.args.get("days", WEEK_DAYS, int)
    days = min(max(days, 1), max(PERIODS_DAYS))
    with store_for_reading() as store, keeper.ledger() as ledger:
        changes = recent_changes(keeper, store, ledger, days, PAGE_SIZE)
        states = store.states({entry.id for section in changes.values() for entry in section.entries})
    return render_template("changes.html", changes=changes, states=states, days=days, periods=PERIODS_DAYS)


@blueprint.get("/export")
def download() -> ResponseReturnValue:
    keeper = live().keeper
    with store_for_reading() as store:
        exported = export(keeper, store, show_secrets="reveal" in request.args)
    if request.args.get("format") == "json":
        text, kind, suffix = json.dumps(exported, ensure_ascii=False, indent=2), "application/json", "json"
    else:
        text, kind, suffix = as_markdown(keeper, exported, keeper.settings.language), "text/markdown", "md"
    name = f"memories-{keeper.clock().astimezone(keeper.settings.zone):%Y-%m-%d}.{suffix}"
    return Response(text, mimetype=kind, headers={"Content-Disposition": f"attachment; filename={name}"})
