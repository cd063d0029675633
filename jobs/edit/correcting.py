"""Correcting an entry's text, title or importance. The old text stays in the entry's history."""

import unicodedata
from dataclasses import dataclass, replace

from jobs.brief.job import follow_with_brief
from jobs.confidential.finding import MASK, secret_values, without_values
from jobs.core.errors import KeeperError, UsageError
from jobs.core.memory import MAX_ENTRY_CHARS, Memory, change, digest
from jobs.engine.apply import writing
from jobs.engine.keeper import Keeper
from jobs.engine.retitling import title_for
from jobs.engine.run import Run, start_run

MAX_TITLE_CHARS = 200


@dataclass(frozen=True)
class Correction:
    """None leaves a part as it is."""

    text: str | None = None
    title: str | None = None
    importance: int | None = None
    shown: str | None = None  # the entry's `revision`, as the person saw it


def revision(memory: Memory) -> str:
    return digest(memory.title, memory.content, memory.importance)


def correct(keeper: Keeper, memory_id: str, correction: Correction, dry_run: bool = False) -> Run:
    correction = _checked(correction)
    with start_run(keeper, "edit", dry_run=dry_run) as run, writing(run) as applier:
        (memory,) = applier.as_edited([applier.store.find(memory_id)])
        _check_entry(memory, correction)
        corrected = _corrected(memory, correction)
        if corrected == memory:
            run.note("edit_unchanged")
            return run
        if not applier.apply([change(memory, corrected, "edit", "user", "corrected")]):
            raise KeeperError("not_applied", id=memory.id, reason=run.skipped[memory.id])
        if correction.title is None and corrected.title != memory.title:
            run.note("edit_retitled")
        if not dry_run:
            run.ledger.seen.update_cases(run.ledger.seen.cases_of([memory.id]))
    follow_with_brief(run)
    return run


def _checked(correction: Correction) -> Correction:
    """As mneme stores text: trimmed, with LF line ends, and a title of one line."""
    text, title = correction.text, correction.title
    if text is None and title is None and correction.importance is None:
        raise UsageError("edit_nothing")
    if correction.importance not in (None, 1, 2, 3, 4, 5):
        raise UsageError("edit_importance")
    if text is not None:
        text = _checked_part("text", text, MAX_ENTRY_CHARS - MAX_TITLE_CHARS)
    if title is not None:
        title = " ".join(_checked_part("title", title, MAX_TITLE_CHARS).split())
    return replace(correction, text=text, title=title)


def _checked_part(part: str, typed: str, limit: int) -> str:
    text = typed.replace("\r\n", "\n").replace("\r", "\n").strip()
    if all(char.isspace() or unicodedata.category(char) == "Cf" for char in text):
        raise UsageError("edit_empty_text" if part == "text" else "edit_empty_title")
    if len(text) > limit:
        raise UsageError("edit_long_text" if part == "text" else "edit_long_title", limit=limit)
    if any(unicodedata.category(char) in ("Cc", "Cs") for char in set(text) - {"\n", "\t"}):
        raise UsageError("edit_not_text")
    return text


def _check_entry(memory: Memory, correction: Correction) -> None:
    if memory.hidden:
        raise KeeperError("memory_hidden", id=memory.id)
    if not memory.visible:
        raise KeeperError("edit_not_visible", id=memory.id)
    if correction.shown not in (None, revision(memory)):
        raise KeeperError("edit_outdated", id=memory.id)
    if correction.text not in (None, memory.content) and (memory.stub or memory.type == "document"):
        raise KeeperError("edit_not_whole", id=memory.id)
    for new, old in (correction.text, memory.content), (correction.title, memory.title):
        if new is None or new == old:
            continue
        if MASK in new and MASK not in old:
            raise UsageError("edit_masked")
        if "}}" in new.partition("{{")[2]:
            raise UsageError("edit_braces")


def _corrected(memory: Memory, correction: Correction) -> Memory:
    text = correction.text or memory.content
    title = correction.title or title_for(memory, text)
    # With its sentence gone, a secret that a tag repeats would no longer be known for one.
    gone = secret_values(memory.title, memory.content) - secret_values(title, text)
    tags = tuple(tag for tag in memory.tags if without_values(tag, gone) == tag)
    importance = correction.importance or memory.importance
    return replace(memory, content=text, title=title, tags=tags, importance=importance)
