"""Where a diary files its entries, learned from the newest ones: flat, `2026/12/`, `日记/2026年/` and the like."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple

from jobs.diary.layers import LAYERS, Diary, Entry, period_start

_EXAMPLES = 400  # over a year of days, so that one-digit months are among them
_ENGLISH_MONTHS = (
    "January", "February", "March", "April", "May", "June", "July", "August", "September", "October",
    "November", "December",
)  # fmt: skip
_CHINESE_MONTHS = (*"一二三四五六七八九十", "十一", "十二")
_WORDS = re.compile(r"([0-9]+|[A-Za-z]+|[一二三四五六七八九十]+(?=月))")
# A week may be filed under the month or year of its Thursday, its Sunday or its Monday.
_DAYS_INTO_WEEK = (3, 6, 0)


class _Part(NamedTuple):
    """A word of a folder's name."""

    label: str
    layer: str  # the longest period that has one value for it
    text: Callable[[date], str]


# The first wins where the examples fit several.
_DATE_PARTS = (
    _Part("YYYY", "year", lambda day: str(day.year)),
    _Part("YYYYMM", "month", lambda day: f"{day.year}{day.month:02}"),
    _Part("YYYYMMDD", "day", lambda day: f"{day.year}{day.month:02}{day.day:02}"),
    _Part("MM", "month", lambda day: f"{day.month:02}"),
    _Part("M", "month", lambda day: str(day.month)),
    _Part("<Month>", "month", lambda day: _ENGLISH_MONTHS[day.month - 1]),
    _Part("<Mon>", "month", lambda day: _ENGLISH_MONTHS[day.month - 1][:3]),
    _Part("<一…十二>", "month", lambda day: _CHINESE_MONTHS[day.month - 1]),
    _Part("ww", "week", lambda day: f"{day.isocalendar().week:02}"),
    _Part("w", "week", lambda day: str(day.isocalendar().week)),
    _Part("DD", "day", lambda day: f"{day.day:02}"),
    _Part("D", "day", lambda day: str(day.day)),
    _Part("<1…4>", "month", lambda day: str((day.month + 2) // 3)),
)


@dataclass(frozen=True)
class Layout:
    """The subfolder for one layer's entries. It ends in a slash, unless it is empty."""

    layer: str
    parts: tuple[_Part, ...] = ()
    days_into_period: int = 0

    @property
    def pattern(self) -> str:
        return "".join(part.label for part in self.parts)

    def folder(self, day: date) -> str:
        filed_under = period_start(self.layer, day) + timedelta(self.days_into_period)
        return "".join(part.text(filed_under) for part in self.parts)


def layout_of(diary: Diary, layer: str, today: date) -> Layout:
    """A layer with no entries yet follows the days, without the folders that are shorter than its period."""
    shifts = _DAYS_INTO_WEEK if layer == "week" else (0,)
    if examples := _examples(diary, layer, today):
        layouts = [Layout(layer, _parts(examples, shift), shift) for shift in shifts]
        return max(layouts, key=lambda layout: _fit(layout, examples))
    parts = _parts(_examples(diary, "day", today), 0)
    kept = 0
    for place, part in enumerate(parts, 1):
        if LAYERS.index(part.layer) > LAYERS.index(layer):
            break
        if part.label == "/":
            kept = place
    return Layout(layer, parts[:kept], shifts[0])


def _examples(diary: Diary, layer: str, today: date) -> list[Entry]:
    entries = diary.layers[layer]
    return ([entry for entry in entries if entry.start <= today] or entries)[-_EXAMPLES:]


def _fit(layout: Layout, examples: list[Entry]) -> tuple[int, int]:
    dated_parts = sum(part in _DATE_PARTS for part in layout.parts)
    return dated_parts, sum(layout.folder(entry.start) == entry.folder for entry in examples)


def _parts(examples: list[Entry], shift: int) -> tuple[_Part, ...]:
    """The newest example's folder, with each word that comes from its date read as such."""
    filed = [(_words(entry.folder), entry.start + timedelta(shift)) for entry in examples]
    if not filed:
        return ()
    words, day = filed[-1]
    alike = [(others, when) for others, when in filed if len(others) == len(words)]
    parts: list[_Part] = []
    for place, word in enumerate(words):
        votes = {
            # On 12 December, the second 12 of 2026/12/12/ is the day.
            part: (sum(others[place] == part.text(when) for others, when in alike), _is_new(part, parts))
            for part in _DATE_PARTS
            if part.text(day) == word
        }
        parts.append(max(votes, key=votes.__getitem__) if votes else _fixed(word))
    return tuple(parts)


def _is_new(part: _Part, earlier: list[_Part]) -> bool:
    return all(part.layer != other.layer for other in earlier)


def _fixed(word: str) -> _Part:
    return _Part(word, LAYERS[0], lambda day: word)


def _words(folder: str) -> list[str]:
    return [word for piece in re.split("(/)", folder) for word in _WORDS.split(piece) if word]
