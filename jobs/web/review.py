"""Open cases, settled in one click."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from jobs.triage.review import ENTRY_ANSWERS, PAIR_ANSWERS, backlog, settle
from jobs.web.differences import differences
from jobs.web.live import live, page_number, report

blueprint = Blueprint("review", __name__)

CASES_PER_PAGE = 20


@blueprint.get("/review")
def cases() -> ResponseReturnValue:
    page = page_number()
    found = backlog(live().keeper, CASES_PER_PAGE, page * CASES_PER_PAGE)
    return render_template(
        "review.html", backlog=found, page=page, more=found.total > (page + 1) * CASES_PER_PAGE,
        differences=differences, entry_answers=ENTRY_ANSWERS, pair_answers=PAIR_ANSWERS,
    )  # fmt: skip


@blueprint.post("/review")
def answer() -> ResponseReturnValue:
    form = request.form
    return report(
        settle(live().keeper, form["answer"], form["memory"], form["other"], form["shown"]), "review.cases"
    )
