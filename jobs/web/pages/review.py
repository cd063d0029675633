"""Open cases, answered one at a time or a page at once."""

from collections.abc import Collection
from dataclasses import dataclass

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from jobs.brief.job import follow_with_brief
from jobs.confidential.entries import masked_memory
from jobs.core.memory import Memory, digest
from jobs.language.parts import entry_id
from jobs.ledger.queue import KINDS
from jobs.review.backlog import backlog
from jobs.review.offers import merge_gains, merged_preview, offered
from jobs.review.settling import settle_all
from jobs.triage.planning.cases import Case, ReviewAnswer
from jobs.web.context import confirm, go_back, live, page_number, store_for_reading, words
from jobs.web.display.differences import Folded, folded, folded_around
from jobs.web.notices import Notice, tell
from jobs.web.review_form import from_form, sentences, to_form

blueprint = Blueprint("review", __name__)

CASES_PER_PAGE = 20
_EVERYTHING = "all"


@dataclass(frozen=True)
class _Entry:
    memory: Memory  # masked
    saved: str
    text: Folded
    answers: list[ReviewAnswer]

    @property
    def id(self) -> str:
        return entry_id(self.memory.id)

    @property
    def is_whole(self) -> bool:
        """False for one dated part of an entry."""
        return self.id == self.memory.id


@dataclass(frozen=True)
class _Merged:
    survivor: Memory  # masked
    text: Folded
    gains: bool


@dataclass(frozen=True)
class _Card:
    case: Case
    entries: list[_Entry]
    answers: list[ReviewAnswer]  # those about the case as a whole
    merged: _Merged | None

    @property
    def key(self) -> str:
        """Names its fields wherever it stands. Cases in two scopes can have one question."""
        return digest(self.case.question, *(memory.id for memory in self.case.entries))

    def numbers(self, ids: Collection[str]) -> list[int]:
        return [number for number, memory in enumerate(self.case.entries, 1) if memory.id in ids]


def _subject(case: Case, answer: ReviewAnswer) -> str | None:
    """The one entry of a group that an answer is about."""
    if answer.verb == "supersede":
        return answer.into
    return answer.ids[0] if len(case.entries) > len(answer.ids) == 1 and not answer.into else None


def _card(case: Case) -> _Card:
    # A suggestion that replaces only some of the others has its own button.
    answers = [a for a in offered(case) if a.verb != "supersede" or len(a.ids) == len(case.entries) - 1]
    merge = next((answer for answer in answers if answer.verb == "merge"), None)
    shown = [masked_memory(memory) for memory in case.entries]
    # Each entry is compared with the one before it, and the first with the second.
    neighbours = [shown[min(1, len(shown) - 1)], *shown]
    entries = [
        _Entry(
            memory, case.saved(original), folded(memory.content, neighbour.content),
            [answer for answer in answers if _subject(case, answer) == memory.id],
        )
        for original, memory, neighbour in zip(case.entries, shown, neighbours, strict=False)
    ]  # fmt: skip
    whole = [answer for answer in answers if _subject(case, answer) is None]
    return _Card(case, entries, whole, _merged(case, merge) if merge else None)


def _merged(case: Case, merge: ReviewAnswer) -> _Merged:
    survivor, gains = masked_memory(merged_preview(case, merge)), merge_gains(case, merge)
    return _Merged(survivor, folded_around(survivor.content, gains), bool(gains))


@blueprint.get("/review")
def cases() -> ResponseReturnValue:
    keeper, page = live().keeper, page_number()
    kind = request.args.get("kind", "")
    with store_for_reading():  # it tells the page of a stale copy, or of a user with no store
        found = backlog(
            keeper, CASES_PER_PAGE, page * CASES_PER_PAGE, kind if kind in KINDS else "", kind == _EVERYTHING
        )
    if page and not found.cases:  # its last case has been answered
        last_page = min(page - 1, max(found.total - 1, 0) // CASES_PER_PAGE)
        return redirect(url_for("review.cases", kind=kind or None, page=last_page or None))
    return render_template(
        "review.html", backlog=found, cards=list(map(_card, found.cases)), kind=kind, kinds=KINDS, page=page,
        more=found.total > (page + 1) * CASES_PER_PAGE, to_form=to_form,
    )  # fmt: skip


def _pressed() -> dict[int, ReviewAnswer]:
    """The answers that the button stands for, by place on the page. A card's button answers that card alone."""
    form, answers = request.form, {}
    for place, key in enumerate(form.getlist("case")):
        chosen, suggested = form.get(f"answer-{key}"), form.get(f"suggestion-{key}")
        if form.get("accept") == _EVERYTHING:
            text = chosen or suggested
        elif "accept" in form:
            text = suggested if form["accept"] == key else None
        else:
            text = chosen if form.get("apply", key) == key else None
        if text:
            answers[place] = from_form(text)
    return answers


@blueprint.post("/review")
def answer() -> ResponseReturnValue:
    if not (pressed := _pressed()):
        tell(Notice([words("page.nothing_chosen")]))
        return go_back(url_for("review.cases"))
    form, answers = request.form, list(pressed.values())
    others = [key for place, key in enumerate(form.getlist("case")) if place not in pressed]
    unsent = {key: form.get(f"answer-{key}", "") for key in others}
    run = settle_all(live().keeper, answers, skip_stale=True)
    follow_with_brief(run)
    # The answered cases leave, so the next one moves up by their number.
    place = f"case-{max(pressed) + 1 - len(pressed)}"
    return confirm(run, sentences(run, answers), place=place, unsent=unsent)
