"""What a request can reach of the running process."""

from collections.abc import Callable
from dataclasses import dataclass

from flask import current_app, flash, redirect, request, url_for
from werkzeug import Response

from jobs.diary.watch import DiaryWatch
from jobs.health import Status
from jobs.keeper import Keeper
from jobs.run import Run
from jobs.summary import headline
from jobs.wording import say

PAGE_SIZE = 50


@dataclass(frozen=True)
class Live:
    keeper: Keeper
    watch: DiaryWatch
    status: Callable[[], Status]
    changed: Callable[[], None]  # call after changing settings or the diary


def live() -> Live:
    found: Live = current_app.extensions["keeper"]
    return found


def words(key: str, /, **values: object) -> str:
    return say(live().keeper.settings.language, key, **values)


def page_number() -> int:
    return min(max(request.args.get("page", 0, int), 0), 10**9)


def report(run: Run, endpoint: str | None = None) -> Response:
    """Say how a run went, on the page named or else on the run's own."""
    for line in headline(run, live().keeper.settings.language):
        flash(line)
    return redirect(url_for(endpoint) if endpoint else url_for("decisions.run", run_id=run.id), 303)
