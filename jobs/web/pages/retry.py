"""The buttons that try a broken thing again, and those that make a backup or the brief."""

import time
from collections.abc import Callable
from typing import Any

from flask import Blueprint, redirect, request, url_for
from flask.typing import ResponseReturnValue

from jobs.backup.job import back_up
from jobs.brief.job import build_brief
from jobs.core.errors import KeeperError
from jobs.llm.limits import end_backoff, trouble
from jobs.reports.status.overview import overview
from jobs.reports.status.troubles import troubles
from jobs.web.context import go_back, live, words
from jobs.web.notices import Notice, tell
from jobs.wording.problems import describe_error

blueprint = Blueprint("retry", __name__)

WAIT_SECONDS = 15
_POLL_SECONDS = 0.2


@blueprint.post("/retry")
def try_again() -> ResponseReturnValue:
    """The runner does the trying, so that the button changes no more than the runner would have."""
    part = request.form["part"]
    if not (_retry_model() if part == "model" else _retry_job(part)):
        outcome = "retry_pending"
    else:
        found = overview(live().keeper, live().watch, live().status())
        is_broken = any(left.part == part for left in troubles(found, live().keeper.settings.language))
        outcome = "retry_failed" if is_broken else "retry_worked"
    tell(Notice([words(f"page.{outcome}")]))
    return redirect(url_for("overview.home"), 303)


@blueprint.post("/backup")
def back_up_now() -> ResponseReturnValue:
    keeper, is_retry = live().keeper, "again" in request.form
    try:
        run = back_up(keeper)
    except KeeperError as error:
        opening = words("page.retry_failed" if is_retry else "page.no_backup_made")
        tell(Notice([opening, describe_error(error, keeper.settings.language)]))
    else:
        live().wake("backup")  # a night that failed is still owed, and so is its ping
        lines = [words(key, **values) for key, values in run.notes]
        tell(Notice([words("page.retry_worked"), *lines] if is_retry else lines))
    return redirect(url_for("overview.home"), 303)


@blueprint.post("/brief")
def build_brief_now() -> ResponseReturnValue:
    run = build_brief(live().keeper)
    live().wake("brief")
    tell(Notice([words(key, **values) for key, values in run.notes]))
    return go_back(url_for("memories.listing"))


def _retry_job(job: str) -> bool:
    """Whether it has been tried by now."""

    def state() -> dict[str, object]:
        return dict(live().status().get("jobs", {}).get(job, {}))

    before = state()
    live().wake(job)
    live().changed()
    return before.get("result") != "failed" or _comes_true(
        lambda: state().get("lastRunMs") != before["lastRunMs"]
    )


def _retry_model() -> bool:
    keeper = live().keeper

    def failure() -> dict[str, Any] | None:
        with keeper.ledger() as ledger:
            return trouble(keeper, ledger)

    with keeper.ledger() as ledger:
        end_backoff(keeper, ledger)
    before = failure()
    live().changed()
    # With no failed request, the plugin is what is amiss, and the runner hears of a new one by itself.
    return not (before and before["failures"]) or _comes_true(lambda: failure() != before)


def _comes_true(condition: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + WAIT_SECONDS
    while not (is_true := condition()) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    return is_true
