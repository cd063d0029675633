"""Copying the current persona's memories, in the model's words, for a new one."""

import uuid
from dataclasses import replace
from functools import partial
from typing import Any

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
    remark,
)
from jobs.engine.apply import Applier, writing
from jobs.engine.keeper import Keeper
from jobs.engine.run import Run, start_run
from jobs.ledger.answers import ModelReply
from jobs.llm.asking import ask
from jobs.llm.client import prompt
from jobs.llm.questions import PARKED, Question
from jobs.mneme import ties
from jobs.mneme.rows import SCOPE_COLUMNS
from jobs.mneme.store import Store
from jobs.persona.switch import checked_name, switch

MAX_DESCRIPTION_CHARS = 4000


def rewrite_persona(keeper: Keeper, name: str, description: str = "", dry_run: bool = False) -> Run:
    new = checked_name(name)
    if len(description) > MAX_DESCRIPTION_CHARS:
        raise UsageError("too_long", name="DESCRIPTION", limit=MAX_DESCRIPTION_CHARS)
    if might_hold_secret(description) or might_hold_secret(name):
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

        def key(memory: Memory) -> str:
            return digest("rewrite", old, new, description, memory.title, memory.content)

        if dry_run:
            with writing(run) as applier:
                applier.apply([remark(memory, "copy", "model", "rewritten") for memory in originals])
                switch(applier, new)
            return run
        questions = [
            Question(key(m), m.id, {"title": m.title, "content": m.content}, partial(_check, m))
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
            switch(applier, new)
    return run


def _copy_all(applier: Applier, answered: list[tuple[Memory, ModelReply]], persona: str) -> None:
    rows = applier.store.images([memory.id for memory, _ in answered])
    copies = []
    for memory, answer in answered:
        if answer == PARKED:
            applier.run.skip(
                memory.id, "template_braces" if memory.has_template_braces else "model_content_refused"
            )
            continue
        kept_tags = [tag for tag in memory.shown.tags if not tag.startswith(PERSONA_PREFIX)]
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


def _check(original: Memory, reply: dict[str, Any]) -> ModelReply | None:
    title, content = reply.get("title"), reply.get("content")
    if not (isinstance(title, str) and isinstance(content, str) and title.strip() and content.strip()):
        return None
    text = title + content
    # `{{…}}` in an injected memory fails every DSH turn. Where the original has it, asking again is futile.
    if "{{" in text:
        return PARKED if original.has_template_braces else None
    if len(text) > MAX_ENTRY_CHARS or any(c == "\0" or "\ud800" <= c <= "\udfff" for c in text):
        return None
    # Only one-line titles and trimmed LF bodies survive the mirror.
    return {"title": " ".join(title.split()), "content": content.replace("\r\n", "\n").strip()}
