"""What the next page says about an action. The text stays in this process: a cookie reaches other ports too."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from flask import current_app, session

_KEPT = 100


@dataclass(frozen=True)
class Notice:
    lines: Sequence[str]
    details: Sequence[str] = ()  # folded away when there are many
    run: str = ""  # the run to link to
    undoable: bool = False
    place: str = ""  # where on the page the person was
    skipped: Sequence[str] = ()  # each entry with its reason
    holders: Mapping[str, str] = field(default_factory=dict)  # by id, names of entries that may say the same
    unsent: Mapping[str, str] = field(default_factory=dict)  # typed or chosen, but not for the button pressed
    is_recalled: bool = False  # from an earlier visit to the page
    key: str = field(default_factory=lambda: secrets.token_urlsafe(12))


def _notices() -> dict[str, Notice]:
    kept: dict[str, Notice] = current_app.extensions.setdefault("notices", {})
    return kept


def tell(notice: Notice) -> None:
    kept = _notices()
    kept[notice.key] = notice
    for key in list(kept)[:-_KEPT]:
        kept.pop(key, None)
    session["notice"] = notice.key


def take_notice() -> Notice | None:
    return _notices().get(session.pop("notice", ""))
