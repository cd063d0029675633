"""Chinese phrases for days. Text is folded, so Simplified spellings cover Traditional ones."""

import re
from datetime import date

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
    in_month,
    in_week,
    next_days,
    this_season,
    whole_month,
    whole_week,
)

CLOCK = r"[\d一二两三四五六七八九十] ?点(?!点|[一二三四五六七八九](?![十刻]))(?<![有差早晚快慢]一点)"

_DIGITS = dict(zip("一二两三四五六七八九", (1, 2, 2, 3, 4, 5, 6, 7, 8, 9), strict=True))
_N = (
    r"(?=[\d一二两三四五六七八九十])(?<![\d.])(\d{1,3}|[二三]?十[一二三四五六七八九]?|[一二两三四五六七八九])"
)
_WEEK = "(?:周|星期|礼拜)"
_WEEKS = "周, 星期, 礼拜"
_UNITS = f"天, 个月, {_WEEKS}"
_WEEKDAY = "(一(?![些起直共般定样])|[二三四五六日天1-7])(?![次个])"
_DAYS_AHEAD = {"大前": -3, "前": -2, "昨": -1, "今": 0, "明": 1, "后": 2, "明后": 2, "大后": 3}
_STEPS = {"上上": -2, "上": -1, "这": 0, "本": 0, "下": 1, "下下": 2}
_STEP = "(?<![早晚马线以一])(上上|下下|[上下这本])一?个?"
_UNIT_DAYS = {"天": 1, "周": 7, "星期": 7, "礼拜": 7, "个月": 31}
_UNIT = "个?(天|周|星期|礼拜|个月)"


def _number(text: str) -> int:
    if text.isdigit():
        return int(text)
    tens, ten, ones = text.rpartition("十")
    return (10 * _DIGITS.get(tens, 1) if ten else 0) + _DIGITS.get(ones, 0)


def _weekday(text: str) -> int:
    return 6 if text in "日天末" else _number(text) - 1


def _date(match: re.Match[str], saved_on: date) -> Mention:
    year = match[1] or (match[2] and str(saved_on.year + "去今明后".index(match[2]) - 1))
    first, last = _number(match[4]), _number(match[5] or match[4])
    month = _number(match[3])
    return calendar_date(saved_on, year, month if last >= first else month % 12 + 1, last)


def _weekday_of_week(match: re.Match[str], saved_on: date) -> Mention:
    weeks, weekday = _STEPS[match[1]], _weekday(match[2] or "末")
    return Mention(Kind.DAY, in_week(saved_on, weeks, weekday) if weeks else coming(saved_on, weekday))


def _days(match: re.Match[str]) -> int:
    return _number(match[1]) * _UNIT_DAYS[match[2]]


# An earlier phrase takes its words away from the later ones.
PHRASES = [
    Phrase(
        "月",
        rf"(?:(\d{{4}}) ?年|([去今明后])年)? ?{_N} ?月 ?{_N}(?: ?[日号]? ?[到至~–-] ?{_N} ?[日号]| ?[日号])",
        _date,
    ),
    Phrase(
        "月",
        rf"{_STEP}月 ?{_N} ?[日号]",
        lambda m, on: Mention(Kind.DAY, in_month(on, _STEPS[m[1]], _number(m[2]))),
    ),
    Phrase(_WEEKS, rf"{_STEP}{_WEEK}(?:的?{_WEEK})?(?:{_WEEKDAY}|末)", _weekday_of_week),
    Phrase(_WEEKS, rf"{_STEP}{_WEEK}(?![期年边围])", lambda m, on: whole_week(on, _STEPS[m[1]])),
    Phrase(
        "月",
        rf"{_STEP}月[底末]?|(?<![\d一二三四五六七八九十])(?<!\d )月[底末]",
        lambda m, on: whole_month(on, _STEPS[m[1] or "本"]),
    ),
    Phrase("年底, 年末", r"(?<![明后去\d])(?:今年?)?年[底末]", lambda _, on: end_of_month(on, 12)),
    Phrase(
        "学期, 季度, 暑假, 寒假, 夏天, 冬天",
        r"(?:这个?|本)(?:学期|季度|暑假|寒假|夏天|冬天)",
        lambda _, on: this_season(on),
    ),
    Phrase(
        "两天, 几天, 些天, 两日, 几日",
        r"(?:这|最近|近|过|今明)[两几些][天日]",
        lambda _, on: next_days(on, FEW_DAYS),
    ),
    Phrase(
        "这, 接下来, 未来",
        rf"(?:这|接下来的?|未来) ?{_N} ?{_UNIT}",
        lambda m, on: next_days(on, _days(m)),
    ),
    Phrase(_UNITS, rf"{_N} ?{_UNIT}[之以]?[后内]", lambda m, on: Mention(Kind.OPEN, after(on, _days(m)))),
    Phrase(
        "今, 明, 昨, 前天, 后天",
        r"(?<![说证聪表文透发声如至提之以最然目])(大前|大后|明后|[前昨今明后])(?:天|(?<=明后)两天|(?<![前后])[日晚早夜晨儿])",
        lambda m, on: Mention(Kind.DAY, after(on, _DAYS_AHEAD[m[1]])),
    ),
    Phrase("待会, 会儿, 刚才, 刚刚", r"待会|[等这]会儿|刚才|刚刚", lambda _, on: Mention(Kind.DAY, on)),
    Phrase(
        _WEEKS,
        rf"(?<![一两每]){_WEEK}{_WEEKDAY}",
        lambda m, on: Mention(Kind.WEEKDAY, coming(on, _weekday(m[1]))),
    ),
    Phrase(
        _UNITS,
        rf"(?<![前第]){_N} ?{_UNIT}(?![前一])",
        lambda m, on: Mention(Kind.LENGTH, after(on, _days(m)), relative=False),
    ),
    Phrase("月", rf"{_N} ?月", lambda m, on: end_of_month(on, _number(m[1]))),
    Phrase("号", rf"{_N} ?号(?![线楼房门床机位厅馆院店])", lambda m, on: day_of_month(on, _number(m[1]))),
    Phrase(
        "近, 这阵子, 这段时间, 目前",
        r"最近|近期|近日|这阵子|这段时间|目前",
        lambda _, on: Mention(Kind.LATELY, after(on, LATELY_DAYS), relative=False),
    ),
]
