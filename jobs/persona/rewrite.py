"""Copying the current persona's memories, in the model's words, for a new one."""

import uuid
from collections import Counter
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

from pydantic import BaseModel, StringConstraints

from jobs.confidential.entries import may_leave_machine
from jobs.confidential.finding import might_hold_secret
from jobs.core.errors import KeeperError, UsageError
from jobs.core.memory import (
    COPY_SOURCE_PREFIX,
    HIDDEN_TAG,
    MAX_ENTRY_CHARS,
    PERSONA_PREFIX,
    Decision,
    Memory,
    digest,
    persona_in,
    remark,
)
from jobs.engine.apply import Applier, writing
from jobs.engine.keeper import Keeper
from jobs.engine.run import Run, start_run
from jobs.ledger.answers import ModelReply
from jobs.llm.asking import ask
from jobs.llm.client import prompt
from jobs.llm.masking import code_spans
from jobs.llm.questions import PARKED, Question
from jobs.mneme import ties
from jobs.mneme.rows import SCOPE_COLUMNS
from jobs.mneme.store import Store
from jobs.persona.announcing import checked_description, description_of, keep_description
from jobs.persona.switch import checked_name, switch

# Asking again would bring the same answer.
_GARBLED: ModelReply = {"garbled": True}
_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, pattern=r"^[^\x00]*$")]


class _Rewritten(BaseModel):
    """The model's answer on one entry."""

    title: _Text
    content: _Text


def rewrite_persona(keeper: Keeper, name: str, description: str = "", dry_run: bool = False) -> Run:
    new = checked_name(name)
    description = checked_description(description)
    if might_hold_secret(name):
        raise UsageError("persona_secret")
    with start_run(keeper, "persona-rewrite", dry_run=dry_run) as run:
        with keeper.store() as store:
            old = store.persona()
            if not keeper.settings.has_model:
                raise KeeperError("no_model")
            if old is None:
                raise KeeperError("no_persona")
            if new is None or new == old:
                raise UsageError("persona_same")
            originals = _without_copy(run, store, old, new)
        description = description or description_of(run.ledger, new)

        def key(memory: Memory) -> str:
            return digest("rewrite", old, new, description, memory.title, memory.content)

        if dry_run:
            with writing(run) as applier:
                applier.apply([remark(memory, "copy", "model", "rewritten") for memory in originals])
                switch(applier, new)
            return run
        questions = [
            Question(
                key(m), m.id, {"title": m.title, "content": m.content}, partial(_check, m, old), rewrites=True
            )
            for m in originals
        ]
        asked = ask(
            run, prompt("persona_rewrite"), questions, {"from": old, "to": new, "description": description}
        )
        # Answers are cached, so a run that stops here loses nothing, and the store is left as it was.
        with writing(run) as applier:
            if applier.store.persona() != old:
                raise KeeperError("persona_changed")
            originals = _without_copy(run, applier.store, old, new)
            answered = [(m, asked.answers[key(m)]) for m in originals if key(m) in asked.answers]
            if len(answered) < len(originals):
                reason = asked.stopped or "model_bad_reply"
                raise KeeperError("rewrite_partial", done=len(answered), total=len(originals), reason=reason)
            _copy_all(applier, answered, new)
            run.ledger.answers.drop(asked.answers)  # they hold the copies' text, which a purge must erase
            keep_description(run.ledger, new, description)
            switch(applier, new)
    return run


def _copy_all(applier: Applier, answered: list[tuple[Memory, ModelReply]], persona: str) -> None:
    rows = applier.store.images([memory.id for memory, _ in answered])
    copies = []
    for memory, answer in answered:
        if answer == _GARBLED:
            applier.run.skip(memory.id, "rewrite_garbled")
            continue
        if answer == PARKED:
            applier.run.skip(
                memory.id, "template_braces" if memory.has_template_braces else "model_content_refused"
            )
            continue
        kept_tags = [tag for tag in memory.shown.tags if persona_in(tag) is None]
        # Born hidden: until the switch is made, the old persona must not see it.
        copy = replace(
            memory, id=str(uuid.uuid4()), title=answer["title"], content=answer["content"], archived=True,
            forgotten=True, tags=(*kept_tags, PERSONA_PREFIX + persona, HIDDEN_TAG),
            source=COPY_SOURCE_PREFIX + _origin(memory),
        )  # fmt: skip
        scope = {name: rows[memory.id][name] for name in SCOPE_COLUMNS if name in rows[memory.id]}
        copies.append(
            Decision(
                copy.id, "copy", "model", "rewritten", copy.title, after=copy, other=memory.id, columns=scope
            )
        )
    applier.apply(copies)


def _origin(memory: Memory) -> str:
    """The entry at the start of a line of copies."""
    source = memory.source or ""
    return source.removeprefix(COPY_SOURCE_PREFIX) if source.startswith(COPY_SOURCE_PREFIX) else memory.id


def _without_copy(run: Run, store: Store, old: str, new: str) -> list[Memory]:
    living = [memory for memory in store.with_persona_tags().memories if memory.shown.visible]
    covered = {_origin(memory) for memory in living if new in memory.personas}
    pinned = run.ledger.choices.of("pinned") | ties.pinned(store)
    originals = []
    for memory in living:
        if old not in memory.personas or _origin(memory) in covered:
            continue
        if memory.id in pinned:
            run.skip(memory.id, "pinned")
        elif not may_leave_machine(memory):
            run.skip(
                memory.id,
                "too_large" if memory.oversized else "sensitive" if memory.sensitivity else "model_secret",
            )
        elif memory.stub or memory.type == "document":
            run.skip(memory.id, "not_whole")
        else:
            originals.append(memory)
    return originals


def _check(original: Memory, old_name: str, reply: dict[str, Any]) -> ModelReply | None:
    rewritten = _Rewritten.model_validate(reply)
    text = f"{rewritten.title}\n{rewritten.content}"
    # `{{…}}` in an injected memory fails every DSH turn. Where the original has it, asking again is futile.
    if "{{" in text:
        return PARKED if original.has_template_braces else None
    if len(text) > MAX_ENTRY_CHARS:
        return None
    if _garbles_codes(original, text, old_name):
        return _GARBLED
    # Only one-line titles and trimmed LF bodies survive the mirror.
    return {"title": " ".join(rewritten.title.split()), "content": rewritten.content.replace("\r\n", "\n")}


def _garbles_codes(original: Memory, text: str, old_name: str) -> bool:
    """Whether a mask is left in `text`, or a code is missing because the model dropped or respelled its mask."""
    parts = original.title, original.content
    codes = Counter(part[start:end] for part in parts for start, end in code_spans(part))
    if any(text.count(bracket) > "".join(parts).count(bracket) for bracket in "⟦⟧"):
        return True
    return any(text.count(code) < times for code, times in codes.items() if code not in old_name)
