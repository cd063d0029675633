"""What a file's name says about its place in the diary."""

import re
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from jobs.diary.scanning import STUB_SUFFIX, UNREACHABLE_SUFFIX, printable_name

LAYERS = ("who", "year", "month", "week", "day")
WHO_PAGE = "我是谁.md"
_TRADITIONAL = str.maketrans("谁记周", "誰記週")
_PATTERNS = {
    "day": re.compile(r"([0-9]{4})-([0-9]{2})-([0-9]{2})-日[记記]\.md"),
    "week": re.compile(r"([0-9]{4})-W([0-9]{2})-[周週][记記]\.md"),
    "month": re.compile(r"([0-9]{4})-([0-9]{2})-月[记記]\.md"),
    "year": re.compile(r"([0-9]{4})-年[记記]\.md"),
    "who": re.compile(r"我是[谁誰]\.md"),
}


class Entry(NamedTuple):
    layer: str
    start: date
    name: str  # its path from the diary folder

    @property
    def folder(self) -> str:
        return folder_of(self.name)


def folder_of(name: str) -> str:
    """The subfolder with its closing slash, or nothing."""
    return name[: name.rfind("/") + 1]


def file_of(name: str) -> str:
    return name.rpartition("/")[2]


def is_within(name: str, places: Container[str]) -> bool:
    """Whether this file is one of these files and folders, or lies below one."""
    return name in places or ("/" in name and is_within(name.rpartition("/")[0], places))


def recognise(name: str) -> Entry | None:
    for layer, pattern in _PATTERNS.items():
        if match := pattern.fullmatch(file_of(name)):
            year, part, day = (*map(int, match.groups()), 1, 1, 1)[:3]
            try:
                return Entry(
                    layer,
                    date.fromisocalendar(year, part, 1) if layer == "week" else date(year, part, day),
                    name,
                )
            except ValueError:
                return None
    return None


def period_start(layer: str, day: date) -> date:
    if layer == "week":
        return date.fromisocalendar(*day.isocalendar()[:2], 1)
    return {"day": day, "month": day.replace(day=1), "year": day.replace(month=1, day=1)}[layer]


def name_for(layer: str, day: date, traditional: bool = False) -> str:
    year, week, _ = day.isocalendar()
    name = {
        "day": f"{day.isoformat()}-日记.md",
        "week": f"{year}-W{week:02}-周记.md",
        "month": f"{day.year}-{day.month:02}-月记.md",
        "year": f"{day.year}-年记.md",
    }[layer]
    return name.translate(_TRADITIONAL) if traditional else name


@dataclass(frozen=True)
class Diary:
    layers: dict[str, list[Entry]]  # each oldest first
    unrecognised: list[str]
    offloaded: set[str] = field(default_factory=set)  # files that exist in iCloud, but not on this disk

    @classmethod
    def of(cls, names: Iterable[str]) -> "Diary":
        present = set(names)
        stubs = {name for name in present if name.endswith(STUB_SUFFIX)}
        offloaded = {folder_of(stub) + file_of(stub)[1 : -len(STUB_SUFFIX)] for stub in stubs} - present
        diary = cls({layer: [] for layer in LAYERS}, [], offloaded)
        for name in (present - stubs) | offloaded:
            if entry := recognise(name):
                diary.layers[entry.layer].append(entry)
            else:
                diary.unrecognised.append(printable_name(name))
        # A who-page below another is an old copy, which must not go into every turn.
        top = min((entry.name.count("/") for entry in diary.layers["who"]), default=0)
        copies = [entry for entry in diary.layers["who"] if entry.name.count("/") > top]
        for entry in copies:
            diary.layers["who"].remove(entry)
            diary.unrecognised.append(entry.name)
        for entries in diary.layers.values():
            entries.sort()
        diary.unrecognised.sort()
        return diary

    @property
    def names(self) -> list[str]:
        return [entry.name for entries in self.layers.values() for entry in entries]

    @property
    def counts(self) -> dict[str, int]:
        return {layer: len(entries) for layer, entries in self.layers.items()}

    @property
    def traditional(self) -> bool:
        """Whether the newest day is spelled in Traditional characters; with no day, the next layer up."""
        newest = next((self.layers[layer][-1].name for layer in reversed(LAYERS) if self.layers[layer]), "")
        return newest.endswith(("記.md", "誰.md"))

    @property
    def unreachable(self) -> list[str]:
        """The links whose targets cannot be reached."""
        marked = (name for name in self.unrecognised if name.endswith(UNREACHABLE_SUFFIX))
        return [name.removesuffix(UNREACHABLE_SUFFIX) for name in marked]

    @property
    def warnings(self) -> list[str]:
        """Codes of what a person should put right."""
        applies = {"who_page_twice": len(self.layers["who"]) > 1, "link_unreachable": bool(self.unreachable)}
        return [code for code in applies if applies[code]]

    def spelled(self, name: str) -> str:
        """A file name in Simplified characters, as this diary would write it."""
        if not self.traditional:
            return name
        name = name.translate(_TRADITIONAL)
        plain_week = any(entry.name.endswith("周記.md") for entry in self.layers["week"][-1:])
        return name.replace("週", "周") if plain_week else name

    def has(self, layer: str, day: date) -> bool:
        start = period_start(layer, day)
        return any(entry.start == start for entry in reversed(self.layers[layer]))
