"""What the agent is told, as the page shows it. Like the plugin, it leaves out an entry that has changed since."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from jobs.brief.index import Item, Summary, index_path, read_index
from jobs.brief.items import may_be_told, revision
from jobs.brief.telling import brief_of, left_out, recall_of
from jobs.core.files import signature
from jobs.core.volume import Volume
from jobs.mneme.store import Store
from jobs.web.keeping import kept

LEFT_OUT_SHOWN = 30


@dataclass(frozen=True)
class Brief:
    summary: Summary
    limit: int  # characters
    text: str
    items: Sequence[Item]
    left_out: Sequence[Item]  # the best of them

    @property
    def ids(self) -> set[str]:
        return {item.id for item in self.items}


def current_brief(volume: Volume, store: Store) -> Brief | None:
    """None if it has not been built, or its file is damaged."""
    brief = kept("brief", signature(index_path(volume)), partial(_read, volume))
    if brief is None:
        return None
    items = _still_true(brief.items, store)
    text = brief.text if len(items) == len(brief.items) else ""
    return replace(brief, text=text, items=items, left_out=_still_true(brief.left_out, store))


def recalled(volume: Volume, store: Store, message: str) -> list[Item]:
    index = kept("index", signature(index_path(volume)), partial(read_index, volume))
    return _still_true(recall_of(index, message).items, store) if index else []


def _read(volume: Volume) -> Brief | None:
    if (index := read_index(volume)) is None:
        return None
    told = brief_of(index)
    return Brief(
        index.summary, index.rules.brief_chars, told.text, told.items, left_out(index, told)[:LEFT_OUT_SHOWN]
    )


def _still_true(items: Sequence[Item], store: Store) -> list[Item]:
    persona, entries = store.persona(), store.by_id({item.id for item in items})
    revisions = {key: revision(m, persona) for key, m in entries.items() if may_be_told(m, persona)}
    return [item for item in items if revisions.get(item.id) == item.revision]
