"""Codes and runs of digits that their text does not explain as a date, a time, an amount or a version."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from jobs.confidential.values import narrowed
from jobs.confidential.words import pattern

_CHARACTER = r"[a-z\d!@#$%^&*_+]"
_YEAR = r"(?:19\d\d|20[0-4]\d)"
_MONTH, _DAY = r"(?:0?[1-9]|1[0-2])", r"(?:0?[1-9]|[12]\d|3[01])"
_TIME = r"[0-2]?\d:[0-5]\d(?::[0-5]\d)?(?:\.\d{1,3})?(?:[ap]m|z|\+\d\d:?\d\d)?"
_HOUR = r"\d\d?(?:[.:][0-5]\d)?"
_NUMBER = r"(?:\d{1,3}(?:,\d{3}){1,4}|[1-9]\d{0,8}|0)(?:\.\d{1,4})?"
_AMOUNT = rf"{_NUMBER}(?:\s?[-–~x×/]\s?{_NUMBER}){{0,2}}\+?"
_EXPLAINED = (
    rf"{_YEAR}[-/.]{_MONTH}(?:[-/.]{_DAY}(?:[t ]{_TIME})?)?",
    rf"{_DAY}[/.]{_DAY}[/.](?:{_YEAR}|\d\d)|[0-3]\d-[0-3]\d-{_YEAR}|{_MONTH}/{_YEAR}",
    rf"(?:{_DAY}[ -])?<month>\.?[ -](?:{_DAY}(?:st|nd|rd|th)?,? )?{_YEAR}",
    rf"{_YEAR}(?:s|[-/](?:{_YEAR}|\d\d)|-?q[1-4])|[二一][零〇九][零〇一二三四五六七八九]{{2}}(?=年)",
    rf"(?:{_DAY} )?{_TIME}(?:-{_TIME})?|(?:{_HOUR}(?:[ap]m)?-)?{_HOUR}[ap]m",
    r"[1-9]\d{1,3}\s?[x×]\s?[1-9]\d{1,3}",
    rf"(?:[$£€¥￥]|<currency> ?){_NUMBER}[km]?(?:-\$?{_NUMBER}[km]?)?",
    r"v?\d{1,3}(?:\.\d{1,3}){1,3}(?:\.x|\+)?",
)
# With a unit after it, an amount is explained whatever follows: 500mg-1g, 300元.
_MEASURED = rf"{_AMOUNT}[\s-]?(?:<unit>|<measure>)(?![\d!@#_])|{_AMOUNT}\s(?!<not_plural>)[a-z]{{3,20}}s\b"
_UNEXPLAINED = (
    r"\d{1,6}(?:[ 、]\d{1,6}){1,11}(?![a-z\d]|[.:-]\d)",
    r"\d{1,3}(?:,\d{3}){1,4}(?:\.\d+)?(?!\d)",
    rf"{_CHARACTER}+(?:[.:-]{_CHARACTER}+)*",
    r"[零〇幺一二三四五六七八九]{3,}",
)
_SPELLED = r"<digit>(?:[ ,-]{1,2}<digit>){2,}"
# A figure, or capitals that spell no word.
_CODE_LIKE = re.compile(
    r"\d|[零〇幺一二三四五六七八九]{3}|(?<![A-Za-z_])(?=[A-Z]{6})[A-Z]{0,20}[B-DF-HJ-NP-TV-XZ]{5}"
)
# Too short to guard anything: 42, 3-5, B12, k8s, 14C, 5-year-old.
_SLIGHT = re.compile(
    r"#?\d\d?(?:[- 、]\d\d?)?|(?=.*[a-z])[a-z\d]{2,3}|\d\d?(?:st|nd|rd|th|[ap]m)", re.IGNORECASE
)
_EMERGENCY = "110|112|119|120|911|999"
_ROUND = r"[1-9]\d{0,2}00+|[\d,]+,[\d.]+"
_SHORT_NAME = r"(?:[a-z]{1,4}-?\d\d?|[a-z]{1,6}-?\d)(?:\.\d\d?)*"
_FAMILIAR = re.compile(rf"{_YEAR}|{_EMERGENCY}|{_ROUND}|{_SHORT_NAME}", re.IGNORECASE)
_WEEKDAYS = "一二三四五六"


class Code(NamedTuple):
    text: str
    start: int
    end: int
    is_familiar: bool  # most likely a year, a round sum or a name such as Vue3


@cache
def _scanner() -> re.Pattern[str]:
    ends_there = rf"(?![a-z\d@#_]|[.:!$%^&-]{_CHARACTER})"
    explained = rf"(?:{'|'.join(_EXPLAINED)}){ends_there}|{_MEASURED}"
    return pattern(rf"\*+|{explained}|({_SPELLED}|{'|'.join(_UNEXPLAINED)})")


def find_codes(text: str) -> Iterator[Code]:
    if not (_CODE_LIKE.search(text) or pattern(_SPELLED).search(text)):
        return
    text = narrowed(text)
    for match in _scanner().finditer(text):
        value, start = (match[1] or "").rstrip("*"), match.start()
        if not (_CODE_LIKE.search(value) or pattern(_SPELLED).fullmatch(value)):
            continue
        if not (_is_slight(value) or _is_announced(value, text, start)):
            yield Code(value, start, start + len(value), bool(_FAMILIAR.fullmatch(value)))


def _is_slight(value: str) -> bool:
    first, *others = value.rstrip("!").split("-")
    return bool(_SLIGHT.fullmatch(first if all(map(str.isalpha, others)) else value))


def _is_announced(value: str, text: str, start: int) -> bool:
    """Whether the words before it say what it is: "since 2019", "rent is 1450", 每周一三五."""
    if not value.strip(_WEEKDAYS):
        before = r"(?:[周週]|星期|礼拜|禮拜)\Z"
    elif re.fullmatch(_YEAR, value):
        before = r"<before_year>\s\Z"
    elif re.fullmatch(r"[012]\d[03]0", value):
        before = r"\b(?:at|from|until)\s\Z"
    elif re.fullmatch(r"[1-9][\d,]{0,6}(?:\.\d+)?(?:-[1-9]\d{0,4})?", value):
        before = (
            r"<quantity>(?:\s|<link>|<filler>|<about>|\d{1,7}(?= ?(?:<link>|to\b|到))){0,9}(?:\d{2,3}/)?\Z"
        )
    else:
        return False
    return bool(pattern(before).search(text, max(0, start - 40), start))
