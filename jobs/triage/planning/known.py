"""What the planner is told besides the entries themselves."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

from jobs.language.timing.saving import Saving
from jobs.triage.questions.group import GroupRuling
from jobs.triage.questions.reading import Nature


@dataclass(frozen=True)
class Known:
    pinned: Collection[str] = frozenset()
    restored: Collection[str] = frozenset()
    kept: Collection[str] = frozenset()
    edited: Collection[str] = frozenset()  # by hand, in the mirror
    survivors: Collection[str] = frozenset()  # they hold the only visible copy of what merged into them
    distinct: Collection[frozenset[str]] = frozenset()

    today: date | None = None  # without it, nothing expires
    savings: Mapping[str, Saving] = field(default_factory=dict)  # where the row alone does not tell
    absorbed: Mapping[str, int] = field(default_factory=dict)  # how many titles have merged into each entry
    tied: Mapping[str, str] = field(
        default_factory=dict
    )  # entries that mneme is dealing with, and the reason
    near: Sequence[tuple[str, str, float]] = ()  # pairs whose stored vectors are close, with their cosine
    open_reasons: Mapping[frozenset[str], str] = field(default_factory=dict)  # the links that are open
    reviewed: Collection[str] = frozenset()  # triaged, and unchanged since a person last worked on review

    natures: Mapping[str, Nature] = field(default_factory=dict)  # by `reading_key`
    rulings: Sequence[GroupRuling] = ()
    refused: Collection[str] = frozenset()  # questions that the model will not take
    awaits_model: bool = False  # it is about to read, so the rules leave unread entries where they are
