"""Take back stays at hand: a page offers it for the last change made there, for as long as it can be undone."""

from contextlib import suppress
from datetime import timedelta

from flask import request, session

from jobs.core.clock import to_iso
from jobs.core.errors import KeeperError
from jobs.reports.summary import local_time
from jobs.undo.standing import standings
from jobs.web.context import DiaryOnly, live, words
from jobs.web.notices import Notice, take_notice
from jobs.web.review_form import named

_OFFERED_FOR = timedelta(hours=1)
_DECISIONS_READ = 20


def notice_for_page() -> Notice | None:
    notice = take_notice()
    if notice and notice.undoable:
        session["last_change"] = request.path, notice.run, notice.place
    path, run_id, place = session.get("last_change", ("", "", ""))
    if notice is None and path == request.path:
        with suppress(KeeperError, OSError, DiaryOnly):  # the page itself says what cannot be read
            return _recalled(run_id, place)
    return notice


def _recalled(run_id: str, place: str) -> Notice | None:
    """Worded afresh, since an entry may have been erased meanwhile."""
    keeper = live().keeper
    with keeper.ledger() as ledger:
        run = ledger.runs.get(run_id)
        if not run or run.started < to_iso(keeper.clock() - _OFFERED_FOR):
            return None
        if standings(keeper, ledger, [run])[run_id] != "undoable":
            return None
        records = ledger.decisions.search(run=run_id, limit=_DECISIONS_READ)
    ids = [key for record in records for key in (record.memory, record.other) if key]
    line = words("page.last_change", when=local_time(keeper.settings, run.started), entries=named(ids))
    return Notice([line], run=run_id, undoable=True, place=place, is_recalled=True)
