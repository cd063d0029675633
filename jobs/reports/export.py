"""All that the agent knows, as JSON values or as Markdown that a person can read."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from textwrap import indent
from typing import Any

from jobs.confidential.entries import masked_warily
from jobs.confidential.finding import masked
from jobs.core.memory import Memory
from jobs.engine.keeper import Keeper
from jobs.language.timing.saving import day_of
from jobs.mneme.store import Store
from jobs.reports.summary import harmless
from jobs.wording.catalogue import catalogue, say

Export = dict[str, Any]

_FIRST_TYPES = ("summary", "preference", "decision", "project")
_MARKUP = re.compile(r"[\\`*_\[\]<>#|~&]")
_RULE_LINE = re.compile(r"^[ \t]*(?=[-=]+[ \t]*$)", re.MULTILINE)


def export(keeper: Keeper, store: Store, show_secrets: bool = False) -> Export:
    """The entries in use, every persona's among them, and the profile and rules that a person wrote in mneme."""
    visible = store.visible()
    hidden = [memory.shown for memory in store.with_persona_tags().memories if memory.hidden]
    memories = sorted((m for m in visible.memories + hidden if not m.superseded_by), key=_place)
    shown = str if show_secrets else masked
    return {
        "exported": keeper.now(),
        "profile": shown(store.setting("profile")),
        "rules": [shown(rule) for rule in _rules(store)],
        "entries": [entry_values(memory if show_secrets else masked_warily(memory)) for memory in memories],
        "unreadable": sorted(visible.malformed),
    }


def entry_values(memory: Memory) -> dict[str, Any]:
    return {
        "id": memory.id,
        "type": memory.type,
        "title": memory.title,
        "content": memory.content,
        "importance": memory.importance,
        "tags": memory.shown.tags,
        "personas": sorted(memory.personas),
        "created": memory.created_at,
        "updated": memory.updated_at,
    }


def as_markdown(keeper: Keeper, exported: Export, language: str) -> str:
    return "\n\n".join(_blocks(keeper, exported, language)) + "\n"


def _place(memory: Memory) -> tuple[object, ...]:
    rank = _FIRST_TYPES.index(memory.type) if memory.type in _FIRST_TYPES else len(_FIRST_TYPES)
    return rank, memory.type, -memory.importance, memory.created_at, memory.id


def _rules(store: Store) -> list[str]:
    text = store.setting("rules")
    with suppress(ValueError):
        if isinstance(rules := json.loads(text), list):
            return list(map(str, rules))
    return [text] if text else []


def _blocks(keeper: Keeper, exported: Export, language: str) -> Iterator[str]:
    zone = keeper.settings.zone
    yield "# " + say(language, "export.heading")
    yield say(
        language, "export.about", day=day_of(exported["exported"], zone), count=len(exported["entries"])
    )
    if exported["profile"]:
        yield from ("## " + say(language, "export.profile"), _as_text(exported["profile"]))
    if exported["rules"]:
        yield from ("## " + say(language, "export.rules"), *(_item(_as_text(r)) for r in exported["rules"]))
    for kind, entries in groupby(exported["entries"], key=lambda entry: entry["type"]):
        yield "## " + _as_text(catalogue(language).get(f"type.{kind}", kind))
        for entry in entries:
            facts = [str(day_of(entry["updated"], zone)), entry["id"][:8], *entry["personas"]]
            title = _as_text(" ".join(entry["title"].split()))
            yield _item(f"**{title or '…'}** ({_as_text(', '.join(facts))})  \n{_as_text(entry['content'])}")
    if exported["unreadable"]:
        yield say(language, "export.unreadable", ids=_as_text(", ".join(exported["unreadable"])))


def _item(text: str) -> str:
    return "- " + indent(text, "  ")[2:]


def _as_text(text: str) -> str:
    """No entry becomes a heading, a link or HTML."""
    return _RULE_LINE.sub(r"\\", _MARKUP.sub(r"\\\g<0>", harmless(text.strip())))
