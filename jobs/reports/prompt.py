"""What a new session is told: our own texts, and mneme's entries as the plugin last saw them. Secrets are masked."""

import re
from contextlib import suppress
from dataclasses import dataclass, field

from pydantic import BaseModel, Field

from jobs.brief.index import read_index
from jobs.brief.telling import brief_of, recall_of
from jobs.confidential.entries import has_secret, masked_memory
from jobs.confidential.finding import masked
from jobs.core.clock import from_ms, to_iso
from jobs.core.encoding import to_text
from jobs.core.memory import Memory
from jobs.core.volume import Volume
from jobs.mneme.search import Query, count
from jobs.mneme.store import Store
from jobs.persona.announcing import PERSONA_FILE

_PLUGIN_MARKER = re.compile(r"<!-- keeper-reminder .*? -->\s*$")
_SEEN_FILE = "mneme-seen.json"
_YEAR_9999_MS = 253_370_764_800_000


@dataclass(frozen=True)
class PromptEntry:
    id: str
    type: str
    importance: int
    title: str
    text: str  # as it is now; mneme may have cut it short
    chars: int
    has_secret: bool


@dataclass(frozen=True)
class OurText:
    name: str  # brief, recall, memory, persona or reminder
    text: str
    chars: int


@dataclass(frozen=True)
class Prompt:
    entries: list[PromptEntry] = field(default_factory=list)
    texts: list[OurText] = field(default_factory=list)
    preferences_left_out: int = 0  # of the brief
    entries_seen_at: str | None = None

    @property
    def entry_chars(self) -> int:
        return sum(entry.chars for entry in self.entries)

    @property
    def text_chars(self) -> int:
        return sum(text.chars for text in self.texts)


class _Seen(BaseModel):
    seen_ms: int = Field(alias="seenMs", ge=0, lt=_YEAR_9999_MS)
    ids: list[str]


def gather_prompt(store: Store | None, volume: Volume, message: str = "") -> Prompt:
    """`store` is None for a user who keeps only a diary."""
    if store is None:
        return Prompt(texts=diary_and_persona_texts(volume))
    index = read_index(volume)
    told = {"brief": brief_of(index), "recall": recall_of(index, message)} if index else {}
    texts = [OurText(name, part.text, len(part.text)) for name, part in told.items() if part.text]
    in_brief = [item.id for item in told["brief"].items] if told else []
    entries, seen_at = last_seen_of_mneme(store, volume)
    left_out = count(store, Query(state="visible", type="preference", without=in_brief))
    return Prompt(entries, texts + diary_and_persona_texts(volume), left_out, seen_at)


def last_seen_of_mneme(store: Store, volume: Volume) -> tuple[list[PromptEntry], str | None]:
    """The entries that mneme last put in a prompt and that are still in sight, and the time; None if it is not known."""
    try:
        seen = _Seen.model_validate_json((volume.root / _SEEN_FILE).read_bytes())
    except (OSError, ValueError):
        return [], None
    found = store.by_id(seen.ids)
    entries = [_entry(found[key]) for key in seen.ids if key in found and found[key].visible]
    return entries, to_iso(from_ms(seen.seen_ms))


def diary_and_persona_texts(volume: Volume) -> list[OurText]:
    texts = []
    for path in volume.memory, volume.root / PERSONA_FILE, volume.reminder:
        with suppress(FileNotFoundError):
            text = _PLUGIN_MARKER.sub("", to_text(path.read_bytes())).strip()
            if text:
                texts.append(OurText(path.stem, masked(text), len(text)))
    return texts


def _entry(memory: Memory) -> PromptEntry:
    shown, chars = masked_memory(memory), len(memory.title) + len(memory.content)
    return PromptEntry(
        memory.id, memory.type, memory.importance, shown.title, shown.content, chars, has_secret(memory)
    )
