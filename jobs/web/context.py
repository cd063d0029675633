"""What a request can reach of the running process."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import quote, urlencode

from flask import current_app, g, redirect, request, url_for
from werkzeug import Response

from jobs.brief.job import follow_with_brief
from jobs.core.health import Status
from jobs.diary.watch import DiaryWatch
from jobs.engine.keeper import Keeper
from jobs.engine.run import Run
from jobs.mneme.store import Store
from jobs.reports.summary import headline
from jobs.web.display.names import names_of
from jobs.web.notices import Notice, tell
from jobs.wording.catalogue import say

PAGE_SIZE = 50


class DiaryOnly(Exception):
    """A page about the store was asked for by a user who keeps none."""


@dataclass(frozen=True)
class Live:
    keeper: Keeper
    watch: DiaryWatch
    status: Callable[[], Status]
    changed: Callable[[], None]  # call after changing settings or the diary
    wake: Callable[[str], None] = lambda job: None  # ends the pause of a job that has failed


def live() -> Live:
    found: Live = current_app.extensions["keeper"]
    return found


def words(key: str, /, **values: object) -> str:
    return say(live().keeper.settings.language, key, **values)


def page_number() -> int:
    return min(max(request.args.get("page", 0, int), 0), 10**9)


@contextmanager
def store_for_reading() -> Iterator[Store]:
    """The store, or its last copy while DSH is closed. The page then gives that copy's age."""
    if not live().keeper.settings.wants_store:
        raise DiaryOnly
    with live().keeper.store(stale_ok=True) as store:
        g.copied_at = store.copied_at if store.stale else None
        yield store


def entry_names(ids: Collection[str]) -> dict[str, str]:
    """Of those that the store holds."""
    with store_for_reading() as store:
        return names_of(live().keeper.settings.language, store.by_id(ids))


def here() -> str:
    query = urlencode(request.args.to_dict())
    return quote(request.path) + (f"?{query}" if query else "")


def own_page(address: str) -> str:
    """Empty if the address leads to another site."""
    return quote(address, safe="/?&=%+") if address.startswith("/") and not address.startswith("//") else ""


def origin_of_form() -> str:
    """The page that sent the form, if the form names one of ours."""
    return own_page(request.form.get("back", ""))


def go_back(default: str, place: str = "") -> Response:
    """To the page that sent the form, at the place where the person was."""
    place = place or request.form.get("at", "")
    return redirect((origin_of_form() or default) + (f"#{quote(place)}" if place else ""), 303)


def _skipped_lines(run: Run) -> list[str]:
    if not (ids := list(run.skipped)[:PAGE_SIZE]):
        return []
    names = entry_names(ids)
    lines = [words("page.skipped_one", name=names.get(key, key[:8]), reason=run.skipped[key]) for key in ids]
    if others := len(run.skipped) - len(ids):
        lines.append(words("run.more", count=others))
    return lines


def report(run: Run, endpoint: str | None = None) -> Response:
    """Say how a run went, on the page named or else on the run's own."""
    follow_with_brief(run)
    lines = headline(run, live().keeper.settings.language)
    # A run's own page lists what it skipped, except for triage, which does not record that.
    skipped = _skipped_lines(run) if endpoint or run.job == "triage" else []
    tell(Notice(lines, run=run.id if endpoint else "", skipped=skipped))
    return redirect(url_for(endpoint) if endpoint else url_for("decisions.run", run_id=run.id), 303)


def confirm(
    run: Run,
    sentences: Sequence[str],
    undoable: bool = True,
    place: str = "",
    unsent: Mapping[str, str] | None = None,
    holders: Collection[str] = (),
) -> Response:
    """Say what a person's answers did, where they gave them."""
    several = len(sentences) > 1
    lines = [words("page.answers_applied", count=len(sentences))] if several else list(sentences)
    if run.skipped:
        lines.append(words("run.skipped", count=len(run.skipped)))
    lines += [words(key, **values) for key, values in run.notes]
    place = place or request.form.get("at", "")
    details = sentences if several else ()
    notice = Notice(
        lines, details, run.id, undoable and bool(run.decisions), place, _skipped_lines(run),
        holders=entry_names(holders) if holders else {}, unsent=unsent or {},
    )  # fmt: skip
    tell(notice)
    return go_back(url_for("decisions.run", run_id=run.id), place)
