"""The memory itself: what the agent is told, a search of every entry, and one entry's history."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from jobs.confidential.entries import has_secret, masked_beside
from jobs.confidential.finding import masked
from jobs.engine.removed import removed_entries, removed_matching
from jobs.language.matching import Words
from jobs.ledger.kept_rows import RemovedEntry
from jobs.mneme.search import STATES, Found, Query, earlier_texts, search, types_in
from jobs.mneme.store import Store
from jobs.persona.switch import list_personas
from jobs.reports.prompt import diary_and_persona_texts, last_seen_of_mneme
from jobs.web.context import PAGE_SIZE, live, page_number, store_for_reading
from jobs.web.display.differences import Parts, marked
from jobs.web.display.lines import recorded_lines
from jobs.web.told import current_brief, recalled

blueprint = Blueprint("memories", __name__)

_FILTERS = ("text", "state", "type", "persona")
_REMOVED = "removed"
_EXCERPT_CHARS = 240
_LEAD_IN_CHARS = 40


def _query(filters: dict[str, Any], listed: Mapping[str, Collection[str]]) -> Query:
    query = Query(**filters)
    return replace(query, state="", among=listed[query.state]) if query.state in listed else query


def _excerpt(text: str, words: Words) -> Parts:
    """The part of `text` around the first word found, with each word marked."""
    found = words.as_written_in(text) if words else []
    first = min(map(text.index, found), default=0)
    start = first - _LEAD_IN_CHARS if first > _EXCERPT_CHARS - _LEAD_IN_CHARS else 0
    end = start + _EXCERPT_CHARS
    return marked(("…" if start else "") + text[start:end] + ("…" if end < len(text) else ""), found)


def _removed(query: Query, page: int) -> tuple[Found, dict[str, RemovedEntry]]:
    with live().keeper.ledger() as ledger:
        entries = [
            entry
            for entry in removed_matching(live().keeper, ledger, query.text)
            if query.type in ("", entry.memory.type) and query.persona in ("", *entry.memory.personas)
        ]
    shown = {entry.memory.id: entry for entry in entries[page * PAGE_SIZE : (page + 1) * PAGE_SIZE]}
    return Found(len(entries), [entry.memory for entry in shown.values()], {}), shown


def _listing(store: Store, filters: dict[str, str], in_brief: Collection[str]) -> dict[str, Any]:
    with live().keeper.ledger() as ledger:
        pinned = ledger.choices.of("pinned")
        listed = {"in_brief": in_brief, "pinned": pinned, "with_secret": ledger.seen.with_secrets()}
    query, page = _query(filters, listed), page_number()
    if query.state == _REMOVED:
        found, removed = _removed(query, page)
    else:
        found, removed = search(store, query, PAGE_SIZE, page * PAGE_SIZE), {}
    return {
        "found": found,
        "removed": removed,
        "more": found.total > (page + 1) * PAGE_SIZE,
        "excerpt": lambda text: _excerpt(text, Words(query.text)),
        "pinned": pinned,
        "in_brief": in_brief,
        "states": (*STATES, _REMOVED, *listed),
        "types": types_in(store),
        "personas": list_personas(store).counts,
    }


def _page(message: str | None = None) -> str:
    keeper, page = live().keeper, page_number()
    texts = diary_and_persona_texts(keeper.volume)
    if not keeper.settings.wants_store:
        return render_template("memories.html", is_opening=True, texts=texts)
    filters = {name: request.args.get(name, "").strip() for name in _FILTERS}
    with store_for_reading() as store:
        brief = current_brief(keeper.volume, store)
        values = _listing(store, filters, brief.ids if brief else ())
        recall = recalled(keeper.volume, store, message) if message else []
        of_mneme = last_seen_of_mneme(store, keeper.volume)
    return render_template(
        "memories.html", is_opening=not (page or any(filters.values())), texts=texts, brief=brief,
        message=message, recall=recall, of_mneme=of_mneme, filters=filters, page=page, **values,
    )  # fmt: skip


@blueprint.get("/memories")
def listing() -> ResponseReturnValue:
    return _page()


@blueprint.post("/memories")
def try_message() -> ResponseReturnValue:
    """Answered at once, with no redirect: a message is kept nowhere, and an address would keep it."""
    return _page(request.form["message"])


@blueprint.get("/memories/<path:memory_id>")
def entry(memory_id: str) -> ResponseReturnValue:
    page = page_number()
    with store_for_reading() as store, live().keeper.ledger() as ledger:
        if (memory := store.by_id([memory_id]).get(memory_id)) is None:
            if not removed_entries(live().keeper, ledger, [memory_id]):
                abort(404, "no_such_entry")
            return redirect(url_for("memories.listing", state=_REMOVED, text=memory_id))
        records = ledger.decisions.search(memory=memory.id, limit=PAGE_SIZE + 1, offset=page * PAGE_SIZE)
        earlier = [
            (
                version.replaced_at,
                version.content,
                masked_beside(masked(version.content, memory.title), [memory]),
            )
            for version in earlier_texts(store, memory.id)
        ]
        brief = current_brief(live().keeper.volume, store)
        return render_template(
            "memory.html", memory=memory, earlier=earlier, revealed="reveal" in request.args,
            is_masked=has_secret(memory) or any(text != shown for _, text, shown in earlier),
            pinned=ledger.choices.of("pinned"), in_brief=brief.ids if brief else (),
            lines=recorded_lines(records[:PAGE_SIZE], store, ledger), page=page, more=len(records) > PAGE_SIZE,
        )  # fmt: skip
