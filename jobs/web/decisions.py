"""Past runs and their decisions, with undo, restore and pin."""

from typing import Any, get_args

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue

from jobs.ledger import Ledger
from jobs.model import Action
from jobs.triage.review import pin, unpin
from jobs.undo import restore, undo
from jobs.web.differences import differences
from jobs.web.live import PAGE_SIZE, live, page_number, report

blueprint = Blueprint("decisions", __name__)

RUNS_PER_PAGE = 25
_ENTRY_ACTIONS = {"restore": restore, "pin": pin, "unpin": unpin}


def _filters() -> dict[str, Any]:
    return {"text": request.args.get("text", "").strip(), "action": request.args.get("action", "")}


def _listing(ledger: Ledger, run_id: str = "") -> dict[str, Any]:
    page = page_number()
    records = ledger.decisions.search(run=run_id, limit=PAGE_SIZE + 1, offset=page * PAGE_SIZE, **_filters())
    return {
        "records": records[:PAGE_SIZE], "more": len(records) > PAGE_SIZE, "pinned": ledger.choices.of("pinned"),
        "differences": differences,
    }  # fmt: skip


def _render(template: str, values: dict[str, Any]) -> str:
    return render_template(
        template, page=page_number(), filters=_filters(), actions=get_args(Action), **values
    )


@blueprint.get("/decisions")
def runs() -> ResponseReturnValue:
    with live().keeper.ledger() as ledger:
        if any(_filters().values()):
            values = _listing(ledger)
        else:
            found = ledger.runs.recent(RUNS_PER_PAGE + 1, page_number() * RUNS_PER_PAGE)
            values = {"runs": found[:RUNS_PER_PAGE], "more": len(found) > RUNS_PER_PAGE}
    return _render("decisions.html", values)


@blueprint.get("/decisions/<run_id>")
def run(run_id: str) -> ResponseReturnValue:
    with live().keeper.ledger() as ledger:
        values = {"run": ledger.runs.get(run_id) or abort(404)} | _listing(ledger, run_id)
    return _render("run.html", values)


@blueprint.post("/decisions/<run_id>/undo")
def undo_run(run_id: str) -> ResponseReturnValue:
    return report(undo(live().keeper, run_id))


@blueprint.post("/entry")
def change_entry() -> ResponseReturnValue:
    job = _ENTRY_ACTIONS.get(request.form["do"]) or abort(400)
    return report(job(live().keeper, request.form["memory"]))
