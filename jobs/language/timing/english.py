"""English phrases for days, and dates in figures. Text is folded, so it is in lower case."""

import re
from datetime import date

from dateutil.parser import parserinfo

from jobs.language.timing.calendar import (
    FEW_DAYS,
    LATELY_DAYS,
    Kind,
    Mention,
    Phrase,
    after,
    calendar_date,
    coming,
    day_of_month,
    end_of_month,
    figures_date,
    in_week,
    next_days,
    this_season,
    whole_month,
    whole_week,
)

_MONTHS = {name.lower(): number for number, names in enumerate(parserinfo.MONTHS, 1) for name in names}
_WEEKDAYS = {name.lower(): number for number, names in enumerate(parserinfo.WEEKDAYS) for name in names}
_WEEKDAYS |= {"tues": 1, "thur": 3, "thurs": 3, "weekend": 6}
_COUNTS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_NUMBERS = {word: number for number, word in enumerate(_COUNTS, 1)} | {"a": 1, "few": 3, "couple of": 2}
_STEPS = {"last": -1, "this": 0, "this coming": 0, "next": 1}
_UNIT_DAYS = {"day": 1, "night": 1, "week": 7, "fortnight": 14, "month": 31}
_DAYS_AHEAD = {"yesterday": -1, "last night": -1, "tomorrow": 1, "day after tomorrow": 2}

CLOCK = (
    r"\d:\d\d|\d ?[ap]\.?m\b|\bat (?:\d\d?|noon|midday|midnight)\b|o'clock|\b\d\d? (?:to|and|until) \d\d?\b"
)

_MONTH_HINTS = ", ".join(name for name in _MONTHS if len(name) == 3)
_UNIT_HINTS = ", ".join(_UNIT_DAYS)
_LATELY = "these days, right now, at the moment, currently, lately, recently"
_MONTH = rf"({'|'.join(_MONTHS)})\b\.?"
_WEEKDAY = rf"({'|'.join(_WEEKDAYS)})\b"
_DAY = r"(\d\d?)(?:st|nd|rd|th)?\b"
_TO = r" ?(?:[–-]|to|through|until|and) ?"
# These stay in the text, where they show a deadline or the end of a state.
_UP_TO = r"(?:(?<=\bby )|(?<=\buntil )|(?<=\btill )|(?<=\bthrough ))"
_YEAR = r"(?:,? (\d{4})\b)?"
_LENGTH = rf"(?:a )?(\d{{1,3}}|{'|'.join(_NUMBERS)})[ -](?:more )?({'|'.join(_UNIT_DAYS)})s?\b"


def _days(match: re.Match[str]) -> int:
    return (_NUMBERS.get(match[1]) or int(match[1])) * _UNIT_DAYS[match[2]]


def _month_first(match: re.Match[str], saved_on: date) -> Mention:
    return calendar_date(saved_on, match[4], _MONTHS[match[1]], max(int(match[2]), int(match[3] or 0)))


def _weekday_of_week(match: re.Match[str], saved_on: date) -> Mention:
    """Of the two things that "next Tuesday" can mean, the later."""
    weeks, weekday = _STEPS[match[1]], _WEEKDAYS[match[2]]
    return Mention(Kind.DAY, in_week(saved_on, weeks, weekday) if weeks else coming(saved_on, weekday))


# An earlier phrase takes its words away from the later ones.
PHRASES = [
    Phrase(
        "20",
        r"(?<![\d/-])(20\d\d)[/-](\d\d?)[/-](\d\d?)(?![\d/-])",
        lambda m, on: calendar_date(on, m[1], int(m[2]), int(m[3])),
    ),
    Phrase("/", r"(?<![\d/.])(\d\d?)/(\d\d?)(?:/(\d{4}))?(?![\d/])", figures_date),
    Phrase(
        _MONTH_HINTS,
        rf"\b(?<!:){_DAY} (?:of )?{_MONTH}{_YEAR}",
        lambda m, on: calendar_date(on, m[3], _MONTHS[m[2]], int(m[1])),
    ),
    Phrase(_MONTH_HINTS, rf"\b{_MONTH} (?:the )?{_DAY}(?:{_TO}{_DAY}(?!:| ?[ap]m))?{_YEAR}", _month_first),
    Phrase(
        "next week",
        rf"\b{_WEEKDAY},? (?:of )?next week\b",
        lambda m, on: Mention(Kind.DAY, in_week(on, 1, _WEEKDAYS[m[1]])),
    ),
    Phrase(
        "last, this, next",
        rf"\b(last|this coming|this|next)(?: week,?(?: on)?)? {_WEEKDAY}",
        _weekday_of_week,
    ),
    Phrase("after next", r"\bweek after next\b", lambda _, on: whole_week(on, 2)),
    Phrase(
        "week",
        r"\b(?:(last|this|next)|(?:end|rest) of the|all) week\b",
        lambda m, on: whole_week(on, _STEPS[m[1] or "this"]),
    ),
    Phrase(
        "month",
        r"\b(?:(last|this|next)|(?:end|rest|remainder) of the|all) month\b",
        lambda m, on: whole_month(on, _STEPS[m[1] or "this"]),
    ),
    Phrase("year", r"\b(?:end|rest) of (?:the|this) year\b", lambda _, on: end_of_month(on, 12)),
    Phrase(
        "semester, term, quarter, summer, winter",
        r"\b(?:this|(?:end|rest) of the) (?:semester|term|quarter|summer|winter)\b",
        lambda _, on: this_season(on),
    ),
    Phrase(
        "days",
        r"\b(?:these|past|last|for a) (?:few|couple of) days\b",
        lambda _, on: next_days(on, FEW_DAYS),
    ),
    Phrase("next, coming", rf"\b(?:next|coming) {_LENGTH}", lambda m, on: next_days(on, _days(m))),
    Phrase(_UNIT_HINTS, rf"\b(?:in|within) {_LENGTH}", lambda m, on: Mention(Kind.OPEN, after(on, _days(m)))),
    Phrase(
        "tomorrow, yesterday, today, night, just now, this",
        r"\b(day after tomorrow|tomorrow|yesterday|last night|today|tonight|just now|this (?:morning|afternoon|evening))\b",
        lambda m, on: Mention(Kind.DAY, after(on, _DAYS_AHEAD.get(m[1], 0))),
    ),
    Phrase("day", r"\b([a-z]{3,6}day)\b", lambda m, on: Mention(Kind.WEEKDAY, coming(on, _WEEKDAYS[m[1]]))),
    Phrase(
        _UNIT_HINTS,
        rf"\b{_LENGTH}(?! ago| before| ahead| early| in advance)",
        lambda m, on: Mention(Kind.LENGTH, after(on, _days(m)), relative=False),
    ),
    Phrase(
        _MONTH_HINTS,
        rf"(?:\b(?:in|of|early|mid|late|next)[ -]|{_UP_TO}){_MONTH}",
        lambda m, on: end_of_month(on, _MONTHS[m[1]]),
    ),
    Phrase(
        "on the, by the, until the, till the, through the",
        rf"(?:\bon |{_UP_TO})the (\d\d?)(?:st|nd|rd|th)\b",
        lambda m, on: day_of_month(on, int(m[1])),
    ),
    Phrase(
        _LATELY,
        rf"\b(?:{_LATELY.replace(', ', '|')})\b",
        lambda _, on: Mention(Kind.LATELY, after(on, LATELY_DAYS), relative=False),
    ),
]
