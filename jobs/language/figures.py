"""One spelling for each figure and date, so that 十五万 equals 150,000. What could be read two ways stays."""

import re
from decimal import Decimal

_DIGITS = dict(zip("一二两三四五六七八九", (1, 2, 2, 3, 4, 5, 6, 7, 8, 9), strict=True))
_PLACES = {"十": 10, "百": 100, "千": 1000}
_D = f"[{''.join(_DIGITS)}]"
_BELOW_100 = f"(?:{_D}?十{_D}?|{_D})"
_BELOW_1000 = f"(?:{_D}百(?:零{_D}|{_D}十{_D}?)?|{_BELOW_100})"
_BELOW_10000 = f"(?:{_D}千(?:零{_BELOW_100}|{_D}百(?:零{_D}|{_D}十{_D}?)?)?|{_BELOW_1000})"
# Not 三四 (three or four), 一百五 (150, said short) or 万一.
_NUMERAL = re.compile(f"({_BELOW_10000})(万?)")
_CANDIDATE = re.compile(
    r"[零〇一二两三四五六七八九十百千万亿\d][零〇一二两三四五六七八九十百千万亿\d.,]*(?:(?<=\d) 万)?"
)
_ARABIC = re.compile(r"(\d{1,3}(?:,\d{3})+)([.,]?)|(\d{1,9}(?:\.\d{1,4})?) ?万([.,]?)", re.ASCII)
# Alone, 一 is a figure only beside these. Elsewhere it is an article, or part of a word.
_COUNTED_BY_ONE = frozenset("月号日点年天周次万元岁")
_DATE = re.compile(r"(\d{4}) *[年/-] *0?(\d\d?) *[月/-] *0?(\d\d?)(?![\d/-]) *[日号]?")
_UNITS = re.compile(r"(?<=\d) *(?:块钱|位|名)|(?<=月) *(\d\d?) *号|百分之 *([\d.]+)")


def standard_figures(folded: str) -> str:
    text, count = _CANDIDATE.subn(_figure, folded)
    return _UNITS.sub(_unit, _DATE.sub(r"\1-\2-\3 ", text)) if count else text


def _figure(match: re.Match[str]) -> str:
    run, after = match[0], match.string[match.end() : match.end() + 1]
    if arabic := _ARABIC.fullmatch(run):
        if arabic[1]:
            return arabic[1].replace(",", "") + arabic[2]
        return f"{int(Decimal(arabic[3]) * 10_000)} {arabic[4]}"
    word = run.rstrip(".,")
    numeral = _NUMERAL.fullmatch(word)
    if (
        not numeral or (word == "一" and after not in _COUNTED_BY_ONE) or word + after == "两月"
    ):  # not February
        return run
    total = digit = 0
    for char in numeral[1]:
        if char in _PLACES:
            total, digit = total + (digit or 1) * _PLACES[char], 0
        else:
            digit = _DIGITS.get(char, 0)
    return f" {(total + digit) * (10_000 if numeral[2] else 1)} {run[len(word) :]}"


def _unit(match: re.Match[str]) -> str:
    if match[1] or match[2]:
        return f"{match[1]}日" if match[1] else f" {match[2]}%"
    return "元" if "块" in match[0] else "个"
