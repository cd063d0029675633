"""What a new session with no scope is told. plugin/brief.js does the same for each real session."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from functools import lru_cache
from math import inf
from pathlib import Path

from jobs.brief.index import GROUPS, Contents, Item, index_path, read_index
from jobs.brief.recall import ranked
from jobs.core.files import signature
from jobs.core.volume import Volume


@dataclass(frozen=True)
class Told:
    text: str = ""
    items: Sequence[Item] = ()  # as they are numbered in the text; each has the group under which it stands


def brief_of(index: Contents) -> Told:
    texts = index.rules.texts
    wanted = (place for place, item in enumerate(index.items) if item.group)
    room = index.rules.brief_chars - len(_framed(texts, "brief", [texts[group] for group in GROUPS]))
    found = _chosen(index.items, wanted, set(), room, inf)
    chosen = _side_by_side(index.items, [item._replace(group=cause.group) for item, cause in found])
    chosen.sort(key=lambda item: GROUPS.index(item.group))
    lines: list[str] = []
    for number, item in enumerate(chosen, 1):
        if number == 1 or item.group != chosen[number - 2].group:
            lines.append(texts[item.group])
        lines.append(f"{number}. {item.line}")
    return Told(_framed(texts, "brief", lines), chosen) if chosen else Told()


def left_out(index: Contents, brief: Told) -> list[Item]:
    """What belongs in the brief and does not fit, best first."""
    told = {item.key for item in brief.items}
    return [item for item in index.items if item.group and _is_unscoped(item) and item.key not in told]


def recall_of(index: Contents, message: str) -> Told:
    rules, told = index.rules, {item.key for item in brief_of(index).items}
    wanted = ranked(index.items, message, _is_unscoped)
    room = rules.recall_chars - len(_framed(rules.texts, "recall", []))
    chosen = [item for item, _ in _chosen(index.items, wanted, told, room, rules.recall_entries)]
    chosen = _side_by_side(index.items, chosen)
    lines = [f"{number}. {item.line}" for number, item in enumerate(chosen, len(told) + 1)]
    return Told(_framed(rules.texts, "recall", lines), chosen) if chosen else Told()


def ids_in_brief(volume: Volume) -> frozenset[str]:
    return _ids_in_brief(volume.root, signature(index_path(volume)))


@lru_cache(maxsize=1)
def _ids_in_brief(root: Path, version: object) -> frozenset[str]:
    """Kept until the file changes, since reading a large index would double the time of a page of review."""
    index = read_index(Volume(root))
    return frozenset(item.id for item in brief_of(index).items) if index else frozenset()


def _chosen(
    items: Sequence[Item], wanted: Iterable[int], told: Set[str], room: int, most: float
) -> list[tuple[Item, Item]]:
    """As many as fit, each with its newer items or not at all. Beside each stands the wanted item that brought it."""
    chosen: dict[str, tuple[Item, Item]] = {}
    for place in wanted:
        cause = items[place]
        if cause.key in chosen or (len(cause.line) > room and cause.key not in told):
            continue
        together = [cause, *(items[newer] for newer in cause.newer)]
        new = {item.key: item for item in together if item.key not in told and item.key not in chosen}
        count = len(chosen) + len(new)
        numbering = len(f"{len(told) + count}. \n")
        chars = sum(len(item.line) + numbering for item in new.values())
        if chars <= room and count <= most and all(map(_is_unscoped, together)):
            room -= chars
            chosen |= {key: (item, cause) for key, item in new.items()}
    return list(chosen.values())


def _side_by_side(items: Sequence[Item], chosen: list[Item]) -> list[Item]:
    """Each older item moves to just before its newest successor, and into that one's group."""
    places = {item.key: place for place, item in enumerate(chosen)}
    anchored = []
    for place, item in enumerate(chosen):
        anchor = places.get(items[item.newer[-1]].key, place) if item.newer else place
        anchored.append((anchor, anchor == place, item.day, place))
    return [chosen[place]._replace(group=chosen[anchor].group) for anchor, _, _, place in sorted(anchored)]


def _is_unscoped(item: Item) -> bool:
    return not (item.agent or item.workspace)


def _framed(texts: dict[str, str], heading: str, lines: list[str]) -> str:
    return "\n".join([texts[heading], "<memories>", *lines, "</memories>"])
