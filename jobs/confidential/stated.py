"""Secrets that a label announces: "the door code is 4821", 路由器密码改成了 …"""

import re
from collections.abc import Iterator
from dataclasses import replace

from jobs.confidential.label_rules import RULES, Assessment, Tie, Value
from jobs.confidential.secret import Kind, Secret
from jobs.confidential.values import describes_secret, has_digit, is_called_something_else, is_harmless
from jobs.confidential.words import Label, pattern, word_set

# A value begins within this reach of its label, and before the third label after it. That keeps the work linear.
_REACH_CHARS = 120
_REACH_LABELS = 3
_LONGEST_VALUE = 200
_LEAD_CHARS = 24
_VALUE = re.compile(
    r"""(?<![A-Za-z])(?:["'`“‘「『]|\*\*)(?P<quoted>[^\n"'`”’」』]{3,80}?)(?:["'`”’」』]|\*\*)(?![A-Za-z])"""
    r"|(?P<grouped>(?:[A-Z]{2} ?)?\d{2,6}(?: \d{2,7}){1,7}(?: ?[A-Z])?(?![!-(*+/-:<-~])|\d(?: \d){3,7}(?!\d))"
    r"|(?P<spoken>[零〇一二三四五六七八九幺]{4,20})"
    # A comma or a semicolon may be part of a password, unless `name=` follows it.
    r"|(?P<plain>[!#-&*+\--9?-Z^_a-z~](?:[!#-&(-+\--:<-_a-~]|[,;](?=\w)(?!\w+(?: \w+)?=))*)",
    re.ASCII,
)
_OUT_OF_REACH = re.compile(r"[。\n]|[.!?]\s")
_CLAUSE_END = re.compile(r"\s?(?:[.,;，。；(（)\n]|\Z)")
_WORDS = re.compile(
    r"[\s\"'`“「]{0,4}((?:[A-Za-z\d]{1,12} ){1,23}[A-Za-z\d]{1,12}!?)(?=[\"'`”」]|\s?[.,;，。；(（\n]|\Z)"
)


def find_stated(text: str, labels: list[Label], body: int) -> Iterator[Secret]:
    """`text` is a title and, from `body` on, its entry."""
    last_in_title = [label for label in labels if label.end < body][-_REACH_LABELS:]
    for index, label in enumerate(labels):
        stop = labels[index + _REACH_LABELS].start if index + _REACH_LABELS < len(labels) else len(text)
        values = [*_values_after(label, text, label.end, stop), *_value_before(label, text)]
        if label in last_in_title:
            values += _values_under_title(label, text, body)
        kind, assess = RULES[label.group]
        found: Value | None = None
        for value in values:
            verdict = Assessment.SECRET if found and _continues_list(found, value, text) else assess(value)
            if verdict is not Assessment.HARMLESS:
                yield Secret(kind, value.start, value.end, verdict is Assessment.SECRET)
            found = value if verdict is Assessment.SECRET else None
        if label.group in ("phrase", "password"):
            yield from _in_words(text, label, kind)


def _values_after(label: Label, text: str, start: int, stop: int) -> Iterator[Value]:
    stop = min(stop, start + _REACH_CHARS)
    for match in _VALUE.finditer(text, start, stop + _LONGEST_VALUE):
        if match.start() >= stop:
            return
        form = str(match.lastgroup)
        value = (
            match[form] if form == "quoted" else match[form].rstrip(".:" if "(" in match[form] else ".:)]")
        )
        end = match.start(form) + len(value)
        ends_clause = bool(_CLAUSE_END.match(text, end))
        is_prose = form == "plain" and value.isalpha() and value[1:].islower() and not ends_clause
        if is_prose or len(value) < 3 or (value.isdigit() and pattern(r"\s?<unit>").match(text, end)):
            continue
        gap = text[start : match.start()]
        continues_label = not gap and start == label.end and value[0] in "@_/." and text[start - 1].isascii()
        if not (continues_label or _is_something_else(value, text, match.start())):
            yield Value(
                value, match.start(form), _tie(gap), _lead(label, text), gap, form == "quoted", ends_clause
            )


def _values_under_title(label: Label, text: str, body: int) -> Iterator[Value]:
    """A title that ends in a label says that the body's first sentence gives the value."""
    is_heading = label.end == body - 1
    for value in _values_after(label, text, body, len(text)):
        if value.tie is Tie.NEAR and is_heading and value.ends_clause and not _OUT_OF_REACH.search(value.gap):
            yield replace(value, tie=Tie.LOOSE)
        elif value.tie is Tie.ADJACENT and is_heading and value.end == len(text):
            yield replace(value, tie=Tie.STATED)
        else:
            yield value


def _value_before(label: Label, text: str) -> Iterator[Value]:
    """As in "4821 is the PIN"."""
    start = max(0, label.start - 60)
    if not has_digit(text[start : label.start]):
        return
    before = pattern(r"(?<![!-~])([!-~]{4,40})\s?<link_back>(?:\s[a-z'-]+){0,4}\s?[^\x00-\x7f，。]{0,8}\Z")
    if (match := before.search(text, start, label.start)) and has_digit(match[1]):
        value = match[1].strip("\"'`")
        if not _is_something_else(value, text, match.start()):
            yield Value(value, text.index(value, match.start()), Tie.LOOSE, _lead(label, text))


def _in_words(text: str, label: Label, kind: Kind) -> Iterator[Secret]:
    """A secret that is a row of words, or is described: 密码是她的生日."""
    link = pattern(r"[^.。,，\n]{0,40}?(?:\bis\b|[:=是为為\n]):?").match(text, label.end)
    if not link:
        return
    if row := _WORDS.match(text, link.end()):
        words = row[1].lower().split()
        if not describes_secret(text, row.start(1)):
            is_prose = not word_set("prose").isdisjoint(words) or pattern("<unit>").search(row[1])
            is_row = words[0].isalpha() and (len(words) >= 3 or has_digit(row[1]))
            yield Secret(kind, *row.span(1), is_row and not is_prose and "\n" not in link[0])
    elif (
        link[0].strip()
        and len(link[0]) <= 4
        and "\n" not in link[0]
        and not describes_secret(text, link.end())
    ):
        yield Secret(kind, link.end(), link.end() + 1, certain=False)


def _tie(gap: str) -> Tie:
    if not gap.strip(" \t\n\"'`*()（）#-"):
        return Tie.ADJACENT
    if pattern(r"(?:[\s\"'*]|<filler>){0,12}<link>(?:[\s*]|<link>|<filler>){0,8}").fullmatch(gap):
        return Tie.STATED
    link = pattern(r"(?:(<link>)|<loose_link>)(?:\s|<filler>){0,4}\Z").search(gap, max(0, len(gap) - 16))
    if not link or _OUT_OF_REACH.search(gap):
        return Tie.NEAR
    return Tie.LINKED if link[1] else Tie.LOOSE


def _lead(label: Label, text: str) -> str:
    return text[max(0, label.start - _LEAD_CHARS) : label.end]


def _is_something_else(value: str, text: str, start: int) -> bool:
    return is_harmless(value) or is_called_something_else(text, start)


def _continues_list(earlier: Value, value: Value, text: str) -> bool:
    """As recovery codes do."""
    between = text[earlier.end : value.start]
    is_alike = len(value.text) == len(earlier.text) and value.digits > 0
    return is_alike and bool(between) and not between.strip(" \n,，、/")
