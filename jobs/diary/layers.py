"""What a file's name says about its place in the diary."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import NamedTuple

LAYERS = ("who", "year", "month", "week", "day")
WHO_PAGE = "我是谁.md"
_PATTERNS = {
    "day": re.compile(r"([0-9]{4})-([0-9]{2})-([0-9]{2})-日[记記]\.md"),
    "week": re.compile(r"([0-9]{4})-W([0-9]{2})-[周週][记記]\.md"),
    "month": re.compile(r"([0-9]{4})-([0-9]{2})-月[记記]\.md"),
    "year": re.compile(r"([0-9]{4})-年[记記]\.md"),
    "who": re.compile(r"我是[谁誰]\.md"),
}

Scan = dict[str, tuple[int, int]]  # name: modification time in ns, size


class Entry(NamedTuple):
    layer: str
    start: date
    name: str


def scan_folder(folder: Path) -> Scan:
    """The Markdown files, without hidden, swap and sync-stub files."""
    found = {}
    with os.scandir(folder) as listing:
        for item in listing:
            name = item.name
            if name[0] not in ".~#" and name[-3:].lower() == ".md":
                try:
                    if item.is_file():
                        stat = item.stat()
                        found[name] = stat.st_mtime_ns, stat.st_size
                except FileNotFoundError:
                    continue  # removed between the listing and the look
    return found


def recognise(name: str) -> Entry | None:
    for layer, pattern in _PATTERNS.items():
        if match := pattern.fullmatch(name):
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
    stem = {
        "day": f"{day.isoformat()}-日",
        "week": f"{year}-W{week:02}-{'週' if traditional else '周'}",
        "month": f"{day.year}-{day.month:02}-月",
        "year": f"{day.year}-年",
    }[layer]
    return stem + ("記.md" if traditional else "记.md")


@dataclass(frozen=True)
class Diary:
    layers: dict[str, list[Entry]]  # each oldest first
    unrecognised: list[str]

    @classmethod
    def of(cls, names: Iterable[str]) -> "Diary":
        diary = cls({layer: [] for layer in LAYERS}, [])
        for name in sorted(names):
            if entry := recognise(name):
                diary.layers[entry.layer].append(entry)
            else:
                # A name that is not valid text could not be printed or logged.
                diary.unrecognised.append(os.fsencode(name).decode(errors="replace"))
        return diary

    @property
    def names(self) -> list[str]:
        return [entry.name for entries in self.layers.values() for entry in entries]

    @property
    def counts(self) -> dict[str, int]:
        return {layer: len(entries) for layer, entries in self.layers.items()}

    @property
    def traditional(self) -> bool:
        """Whether the newest day is spelled in Traditional characters."""
        return any("記" in entry.name for entry in self.layers["day"][-1:])

    def has(self, layer: str, day: date) -> bool:
        start = period_start(layer, day)
        return any(entry.start == start for entry in reversed(self.layers[layer]))
