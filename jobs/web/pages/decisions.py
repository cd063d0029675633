"""Past runs and their decisions, with undo, restore and pin."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from typing import Any, get_args

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue

from jobs.brief.job import follow_with_brief
from jobs.brief.telling import ids_in_brief
from jobs.confidential.entries import masked_memory
from jobs.core.errors import KeeperError
from jobs.core.memory import Action
from jobs.engine.keeper import Keeper
from jobs.engine.pins import pin, unpin
from jobs.engine.removed import removed_matching
from jobs.engine.run import Run
from jobs.language.matching import Words
from jobs.ledger.database import Ledger
from jobs.ledger.records import DecisionRecord
from jobs.ledger.runs import RunRecord
from jobs.mneme.store import Store
from jobs.review.settling import settle_all
from jobs.triage.planning.cases import ReviewAnswer
from jobs.undo.job import restore, restore_all, undo
from jobs.undo.standing import standings
from jobs.web.context import (
    PAGE_SIZE,
    DiaryOnly,
    confirm,
    live,
    page_number,
    report,
    store_for_reading,
    words,
)
from jobs.web.display.lines import recorded_lines
from jobs.web.review_form import named

blueprint = Blueprint("decisions", __name__)

RUNS_PER_PAGE = 25


def _archive(keeper: Keeper, memory_id: str) -> Run:
    return settle_all(keeper, [ReviewAnswer("archive", (memory_id,))])


_ENTRY_ACTIONS = {"restore": restore, "archive": _archive, "pin": pin, "unpin": unpin}


@contextmanager
def _store_if_readable() -> Iterator[Store | None]:
    """History is wanted most when the store is in trouble."""
    with ExitStack() as stack:
        store = None
        with suppress(KeeperError, DiaryOnly):
            store = stack.enter_context(store_for_reading())
        yield store


def _filters() -> dict[str, Any]:
    return {"text": request.args.get("text", "").strip(), "action": request.args.get("action", "")}


def _purges_matching(ledger: Ledger, run_id: str, text: str, action: str) -> list[DecisionRecord]:
    """The record of a purge holds no text, so the copies of the purged entries are searched."""
    if not text or action not in ("", "purge"):
        return []
    # The ledger's own search finds a purge by its entry's id.
    ids = [
        entry.memory.id
        for entry in removed_matching(live().keeper, ledger, text)
        if not Words(text).are_in("", entry.memory.id)
    ]
    records = reversed(ledger.decisions.writes_on(ids))
    return [r for r in records if r.action == "purge" and r.state == "applied" and run_id in ("", r.run)]


def _listing(store: Store | None, ledger: Ledger, run_id: str = "") -> dict[str, Any]:
    start = page_number() * PAGE_SIZE
    purges = _purges_matching(ledger, run_id, **_filters())
    records = purges[start:] + ledger.decisions.search(
        run=run_id, limit=PAGE_SIZE + 1, offset=max(start - len(purges), 0), **_filters()
    )
    lines = recorded_lines(records[:PAGE_SIZE], store, ledger)
    return {"lines": lines, "more": len(records) > PAGE_SIZE, "pinned": ledger.choices.of("pinned")}


def _skipped(record: RunRecord, store: Store | None) -> list[tuple[str, str | None, str]]:
    """Each entry's id, its title if the store still holds it, and the reason."""
    reasons = dict(islice(record.detail.get("skipped", {}).items(), 4 * PAGE_SIZE))
    titles = (
        {key: masked_memory(memory).title for key, memory in store.by_id(reasons).items()} if store else {}
    )
    return [(key, titles.get(key), reason) for key, reason in reasons.items()]


def _unpurged_and_archived(record: RunRecord, store: Store, ledger: Ledger) -> list[str]:
    """Undoing a purge puts its entries back in the archive."""
    writes = ledger.decisions.writes_of(record.id) if record.job == "undo" else []
    ids = [write.memory for write in writes if write.reason == "unpurged"]
    return [key for key, memory in store.by_id(ids).items() if memory.archived and not memory.hidden]


def _render(template: str, values: dict[str, Any]) -> str:
    return render_template(
        template, page=page_number(), filters=_filters(), actions=get_args(Action), **values
    )


@blueprint.get("/decisions")
def runs() -> ResponseReturnValue:
    keeper = live().keeper
    with keeper.ledger() as ledger:
        if any(_filters().values()):
            with _store_if_readable() as store:
                return _render("decisions.html", _listing(store, ledger))
        found = ledger.runs.recent(RUNS_PER_PAGE + 1, page_number() * RUNS_PER_PAGE)
        values = {"runs": found[:RUNS_PER_PAGE], "standings": standings(keeper, ledger, found)}
    return _render("decisions.html", values | {"more": len(found) > RUNS_PER_PAGE})


@blueprint.get("/decisions/<run_id>")
def run(run_id: str) -> ResponseReturnValue:
    keeper = live().keeper
    with _store_if_readable() as store, keeper.ledger() as ledger:
        record = ledger.runs.get(run_id) or abort(404)
        values = _listing(store, ledger, run_id) | {
            "run": record,
            "standing": standings(keeper, ledger, [record])[run_id],
            "skipped": _skipped(record, store),
            "still_archived": len(_unpurged_and_archived(record, store, ledger)) if store else 0,
        }
    return _render("run.html", values)


@blueprint.post("/decisions/<run_id>/undo")
def undo_run(run_id: str) -> ResponseReturnValue:
    done = undo(live().keeper, run_id)
    if "at" not in request.form:
        return report(done)
    follow_with_brief(done)
    # From a confirmation, which keeps the person's place.
    ids = [decision.memory for decision in done.decisions]
    return confirm(done, [words("page.taken_back", entries=named(ids))] if ids else [], undoable=False)


@blueprint.post("/decisions/<run_id>/restore")
def restore_unpurged(run_id: str) -> ResponseReturnValue:
    keeper = live().keeper
    with keeper.store() as store, keeper.ledger() as ledger:
        ids = _unpurged_and_archived(ledger.runs.get(run_id) or abort(404), store, ledger)
    return report(restore_all(keeper, ids))


@blueprint.post("/entry")
def change_entry() -> ResponseReturnValue:
    do = request.form["do"]
    job = _ENTRY_ACTIONS.get(do) or abort(400)
    done = job(live().keeper, request.form["memory"])
    follow_with_brief(done)
    ids = [decision.memory for decision in done.decisions if decision.by == "user"]
    sentence = words(f"page.did_{do}", entries=named(ids))
    if do == "pin":
        is_told = ids_in_brief(live().keeper.volume).issuperset(ids)
        sentence = words("page.pinned_in_brief" if is_told else "page.pinned_untold", pinned=sentence)
    return confirm(done, [sentence], undoable=do in ("restore", "archive"))
