"""What a phrase can say about days, and the arithmetic that both languages share."""

import re
from collections.abc import Callable
from datetime import date, timedelta
from enum import Enum, auto
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

# With no year given, a day this recent is the past one.
RECENT_DAYS = 45
FEW_DAYS = 3
LATELY_DAYS = 7


class Kind(Enum):
    DATE = auto()  # 3 December
    DAY = auto()  # today, tomorrow, next Tuesday
    SPAN = auto()  # this week, these few days
    WEEKDAY = auto()  # a bare Friday: the next one, or every one
    OPEN = auto()  # on the 5th, within three days: once, or as a rule
    ROUGH = auto()  # next month, or a date whose order is in doubt
    LATELY = auto()  # recently: for some days, or from now on
    LENGTH = auto()  # for three days; its `last` is counted from the day of saving


class Mention(NamedTuple):
    kind: Kind
    last: date
    relative: bool = True
    under_way: bool = False  # a span that holds the day of saving


class Phrase(NamedTuple):
    hints: str  # the pattern is tried only on a text that holds one of these, separated by commas
    pattern: str
    resolve: Callable[[re.Match[str], date], Mention]


def after(day: date, days: int) -> date:
    return day + timedelta(days=days)


def coming(day: date, weekday: int) -> date:
    return day + relativedelta(weekday=weekday)


def in_week(day: date, weeks: int, weekday: int = 6) -> date:
    """Weeks start on Monday."""
    return after(day, 7 * weeks + weekday - day.weekday())


def in_month(day: date, months: int, number: int = 31) -> date:
    return day + relativedelta(months=months, day=number)


def day_of_month(saved_on: date, number: int) -> Mention:
    return Mention(Kind.OPEN, in_month(saved_on, int(number < saved_on.day), number))


def end_of_month(saved_on: date, month: int) -> Mention:
    return Mention(Kind.ROUGH, in_month(saved_on, (month - saved_on.month) % 12), relative=False)


def next_days(saved_on: date, days: int) -> Mention:
    return Mention(Kind.SPAN, after(saved_on, days), under_way=True)


def whole_week(saved_on: date, weeks: int) -> Mention:
    return Mention(Kind.SPAN, in_week(saved_on, weeks), under_way=not weeks)


def whole_month(saved_on: date, months: int) -> Mention:
    """The present month is a span, and another is mostly a rough time for something."""
    return Mention(Kind.ROUGH if months else Kind.SPAN, in_month(saved_on, months), under_way=not months)


def this_season(saved_on: date) -> Mention:
    """A season, a term or a quarter ends on no one day, but within half a year."""
    return Mention(Kind.ROUGH, in_month(saved_on, 6), relative=False, under_way=True)


def calendar_date(saved_on: date, year: str | None, month: int, number: int) -> Mention:
    """Raises ValueError if there is no such day."""
    if year:
        return Mention(Kind.DATE, date(int(year), month, number), relative=False)
    date(2000, month, number)  # a leap year has every day that there is
    earliest = after(saved_on, -RECENT_DAYS)
    days = (earliest + relativedelta(years=years, month=month, day=number) for years in (0, 1))
    day = next(day for day in days if day >= earliest)
    return Mention(Kind.DATE, day, relative=False)


def figures_date(match: re.Match[str], saved_on: date) -> Mention:
    """3/12 may be March, December or a fraction. The later reading is taken, and never trusted."""
    first, second = int(match[1]), int(match[2])
    orders = {(month, number) for month, number in ((first, second), (second, first)) if month <= 12}
    last = max(calendar_date(saved_on, match[3], *order).last for order in orders)
    return Mention(Kind.DATE if match[3] and len(orders) == 1 else Kind.ROUGH, last, relative=False)


def days_of(mentions: list[Mention], *kinds: Kind) -> list[date]:
    return [mention.last for mention in mentions if mention.kind in kinds]


def last_day(mentions: list[Mention], saved_on: date, is_state: bool) -> date | None:
    """Only a temporary state can be dated by "lately" or "for three days" alone."""
    days = days_of(mentions, Kind.DATE, Kind.DAY, Kind.SPAN, Kind.WEEKDAY, Kind.OPEN, Kind.ROUGH)
    if not days and is_state:
        days = days_of(mentions, Kind.LATELY, Kind.LENGTH)
    if not days:
        return None
    # "Leaves next Monday, back on Wednesday" and "from tomorrow for three days" count from the start.
    weekdays = days_of(mentions, Kind.WEEKDAY)
    start = max(days_of(mentions, Kind.DATE, Kind.DAY) or weekdays or [saved_on])
    try:
        days += [coming(start, day.weekday()) for day in weekdays]
        days += [after(start, (day - saved_on).days - 1) for day in days_of(mentions, Kind.LENGTH)]
    except OverflowError:  # 31 December 9999 is a way to say never
        return None
    return max(days)
