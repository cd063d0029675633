"""Correcting an entry, and having the agent forget it."""

from flask import Blueprint, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue

from jobs.confidential.entries import masked_memory
from jobs.confidential.finding import MASK
from jobs.core.errors import KeeperError, UsageError
from jobs.core.memory import Memory, digest
from jobs.edit.correcting import Correction, correct, revision
from jobs.edit.forgetting import forget
from jobs.mneme.mirror.folder import Mirror
from jobs.web.context import confirm, live, own_page, store_for_reading, words
from jobs.web.review_form import named

blueprint = Blueprint("edit", __name__)

_FIELDS = ("title", "text", "importance")


def _fields(memory: Memory) -> dict[str, str]:
    """As a browser sends them back when nobody has touched them."""
    text = memory.content.replace("\0", "\ufffd")
    return {
        "title": " ".join(memory.title.split()),
        "text": _tidy(text),
        "importance": str(memory.importance),
    }


def _tidy(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()


def _typed() -> dict[str, str]:
    """Only the fields that the person changed, so that a masked secret in any other is never sent back."""
    sent = {name: _tidy(request.form[name]) for name in _FIELDS if name in request.form}
    return {name: text for name, text in sent.items() if digest(text) != request.form.get(f"was:{name}")}


def _entry(memory_id: str, with_hand_edit: bool = False) -> Memory:
    with store_for_reading() as store, live().keeper.ledger() as ledger:
        memory = store.by_id([memory_id]).get(memory_id) or abort(404, "no_such_entry")
        waiting = Mirror(store, ledger.decisions.past_text).hand_edits if with_hand_edit else []
    return next((edit.after for edit in waiting if edit.memory == memory_id and edit.after), memory)


def _form(memory: Memory, typed: dict[str, str], error: KeeperError | None = None) -> str:
    masked = masked_memory(memory)
    is_revealed = "reveal" in request.args
    fields = _fields(memory if is_revealed else masked)
    return render_template(
        "edit.html", memory=masked, now=fields, fields=fields | typed, error=error,
        is_masked=not is_revealed and _fields(masked) != _fields(memory),
        hidden={f"was:{name}": digest(text) for name, text in fields.items()} | {"shown": revision(memory)},
        back=own_page(request.values.get("back", "")) or url_for("memories.entry", memory_id=memory.id),
        place=request.values.get("at", ""),
    )  # fmt: skip


@blueprint.get("/edit/<path:memory_id>")
def form(memory_id: str) -> ResponseReturnValue:
    return _form(_entry(memory_id), {})


@blueprint.post("/edit/<path:memory_id>")
def save(memory_id: str) -> ResponseReturnValue:
    typed = _typed()
    importance = request.form.get("importance", 0, int) if "importance" in typed else None
    correction = Correction(typed.get("text"), typed.get("title"), importance, request.form["shown"])
    try:
        if "reveal" not in request.args:
            _refuse_masks(_entry(memory_id), typed)
        run = correct(live().keeper, memory_id, correction)
    except KeeperError as error:
        # The form comes back with what was typed, and stands for the entry as it is now.
        is_outdated = error.code == "edit_outdated"
        memory = _entry(memory_id, with_hand_edit=is_outdated)
        error.values["id"] = named([memory_id])
        return _form(memory, typed, error), 400 if isinstance(error, UsageError) else 409
    return confirm(run, [words("page.did_edit", entries=named([memory_id]))] if run.decisions else [])


def _refuse_masks(memory: Memory, typed: dict[str, str]) -> None:
    if _fields(masked_memory(memory)) != _fields(memory) and any(MASK[:2] in text for text in typed.values()):
        raise UsageError("edit_masked")


@blueprint.post("/forget/<path:memory_id>")
def forget_entry(memory_id: str) -> ResponseReturnValue:
    run, holders = forget(live().keeper, [memory_id])
    gone = [decision.memory for decision in run.decisions if decision.action == "forget"]
    sentences = [words("page.did_forget", entries=named(gone))] if gone else []
    return confirm(
        run, sentences, place=request.args.get("at", ""), holders=[memory.id for memory in holders]
    )
