"""Gathering the prompt's parts. Secrets are masked, but count at their true size."""

import re
from contextlib import suppress
from dataclasses import dataclass, field

from jobs.brief.index import read_index
from jobs.brief.telling import brief_of, recall_of
from jobs.confidential.entries import has_secret, masked_memory
from jobs.confidential.finding import masked
from jobs.core.memory import Memory
from jobs.core.volume import Volume
from jobs.mneme.injection import injected, injected_lengths
from jobs.mneme.search import Query, count
from jobs.mneme.store import Store
from jobs.persona.announcing import PERSONA_FILE

_PLUGIN_MARKER = re.compile(r"<!-- keeper-reminder .*? -->\s*$")


@dataclass(frozen=True)
class PromptEntry:
    id: str
    type: str
    importance: int
    title: str
    text: str  # as much of the body as is injected
    chars: int
    has_secret: bool


@dataclass(frozen=True)
class OurText:
    name: str  # memory, persona or reminder
    text: str
    chars: int


@dataclass(frozen=True)
class Prompt:
    entries: list[PromptEntry] = field(default_factory=list)
    texts: list[OurText] = field(default_factory=list)
    preferences_left_out: int = 0

    @property
    def entry_chars(self) -> int:
        return sum(entry.chars for entry in self.entries)

    @property
    def text_chars(self) -> int:
        return sum(text.chars for text in self.texts)


def estimate_prompt(store: Store | None, volume: Volume) -> Prompt:
    """`store` is None for a user who keeps only a diary."""
    if store is None:
        return Prompt(texts=_our_texts(volume))
    memories = injected(store)
    entries = list(map(_entry, memories, injected_lengths(memories)))
    others = Query(state="visible", type="preference", without=[memory.id for memory in memories])
    return Prompt(entries, _our_texts(volume), count(store, others))


def told_memories(volume: Volume, message: str) -> list[OurText]:
    if (index := read_index(volume)) is None:
        return []
    texts = {"brief": brief_of(index).text, "recall": recall_of(index, message).text}
    return [OurText(name, text, len(text)) for name, text in texts.items() if text]


def _entry(memory: Memory, length: int) -> PromptEntry:
    shown = masked_memory(memory)
    text = shown.content if length == len(memory.content) else shown.content[:length] + "…"
    chars = len(memory.title) + length
    return PromptEntry(
        memory.id, memory.type, memory.importance, shown.title, text, chars, has_secret(memory)
    )


def _our_texts(volume: Volume) -> list[OurText]:
    texts = []
    for path in volume.memory, volume.root / PERSONA_FILE, volume.reminder:
        with suppress(FileNotFoundError):
            text = _PLUGIN_MARKER.sub("", path.read_text("utf-8", "replace")).strip()
            if text:
                texts.append(OurText(path.stem, masked(text), len(text)))
    return texts
