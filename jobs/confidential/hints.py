"""Entries that have the shape of a secret though no label announces one: 行李箱的锁是 739.

Such an entry is kept from models and from the brief. It is not flagged, since a hint can be wrong.
"""

import re

from jobs.confidential.codes import Code, find_codes
from jobs.confidential.values import describes_secret, is_called_something_else, is_harmless, narrowed
from jobs.confidential.words import mentions, pattern, word_set

_REACH_CHARS = 80
_FIGURE = r"[\d零〇幺一二三四五六七八九]"
_DIGITS = re.compile(rf"[#*]?{_FIGURE}(?:[ 、-]?{_FIGURE})+#?|[a-z]+(?:[ ,-]+[a-z]+)+")
_PHONE_OR_COMMIT = re.compile(r"1[3-9]\d(?:[ -]?\d{4}){2}|0\d{2,4}[ -]?\d{3,4}[ -]?\d{3,4}|\+.*|[\da-f]{40}")
_PRODUCT = re.compile(r"[A-Z][A-Za-z-]{0,5}\d[\w.-]*|[a-z]\d-\w+")
_STREET = re.compile(r" [A-Z][a-z]{1,20} [A-Z]")
# A licence key, or a long number in groups.
_GROUPS = re.compile(r"(?:[A-Z\d]{4,6}-){3,}[A-Z\d]{4,6}|(?:\d{4,6} ){3,}\d{3,6}")
# What people choose for a PIN or a password.
_CHOSEN = re.compile(r"\d{4,8}|(?=.{7})[A-Za-z][a-z]{3,}[_@]?\d{2,}[A-Za-z!]*")
_ROW_OF_WORDS = re.compile(r"(?:\b[a-z]{3,8} ){11,24}[a-z]{3,8}\b")

# How a secret of plain words is given, and the lists of which one must have a word near it.
_IN_WORDS = (
    (r"<uttering>", ("guarding", "checking", "entering")),
    (r"<spelling>", ("guarding", "checking", "entering", "joining")),
    (r"(?:<saying>|<link>|<loose_link>|<entering>)\s?[\"“「‘'][^\n\"”」]{2,40}[\"”」’']", ("guarding", "checking")),
    (r"<asking>[^。.\n]{0,80}?(?:<answering>|:)", ("checking", "recalling")),
    (r"<recalling>[^。.\n]{0,20}?<link>", ("checking",)),
    (r"(?:[输輸敲填用]入?)\s?(?-i:[a-z]{5,30})(?![!-~])", ("opening",)),
    (r"<opening>(?:\s\w+){0,3}?\s(?:with|using)\s(?!(?:\w+\s){0,3}<means>)", ("opening",)),
    (r"(?:login|logon)\sis\s[a-z]{5,30}[.,;]|\b(?:admin|root)\s?/\s?[a-z]{5,30}(?![\w/])", ("guarding", "joining")),
    (r"\bas\s(?:[\w']+\s){1,2}pass(?:word|phrase|code)\b(?!\s<not_secret>)|[当當作做][为為]?密[码碼]", ("guarding",)),
    (r"(?:(?:[左右]|\b(?:left|right)\b)[^\d。.]{0,12}\d\d?(?!\d)[^\d。.]{0,8}?){3}", ("guarding",)),
)  # fmt: skip
_CONTEXTS = {name for _, contexts in _IN_WORDS for name in contexts}


def hints_at_secret(text: str, title: str) -> bool:
    whole = narrowed(f"{title}\n{text}")
    return _hints_at_words(whole, title) or any(_is_suspect(code, whole, title) for code in find_codes(whole))


def _is_suspect(code: Code, text: str, title: str) -> bool:
    before = text[max(0, code.start - 40) : code.start]
    if _PHONE_OR_COMMIT.fullmatch(code.text) or (is_harmless(code.text) and not _DIGITS.fullmatch(code.text)):
        return False
    if pattern(r"<public>(?:\s|#|<link>|number){0,4}\Z").search(before):
        return False
    is_entered = pattern(r"<entering>(?:\s[a-z]+){0,2}[^!-~，。；]{0,4}[\s:\"'`“「*]{0,3}\Z").search(before)
    if is_called_something_else(text, code.start):
        return bool(is_entered) and before.endswith(" in ")  # "taps in 4821", unlike "in 2019"
    if is_entered:
        return True
    if _STREET.match(text, code.end):
        return False
    is_stated = pattern(r"(?:<link>|<loose_link>|<needing>)(?:\s|<filler>|[\"'`“「]){0,4}\Z").search(before)
    if _GROUPS.fullmatch(code.text) or (is_stated and not code.is_familiar and _CHOSEN.fullmatch(code.text)):
        return True
    if not is_stated and (code.is_familiar or _PRODUCT.fullmatch(code.text)):
        return False
    return mentions("guarding", _around(text, title, code.start, code.end))


def _hints_at_words(text: str, title: str) -> bool:
    """A security answer, a passphrase or a dial's turns: nothing in them could be masked as a code."""
    if any(word_set("prose").isdisjoint(row.split()) for row in _ROW_OF_WORDS.findall(text)):
        return True
    if mentions("challenge", text):
        links = pattern(r"<link>|<answering>|[\"“「]").finditer(text)
        if any(not describes_secret(text, link.end()) for link in links):
            return True
    mentioned = {name for name in _CONTEXTS if mentions(name, text)}
    return any(
        mentions(name, _around(text, title, *found.span()))
        for shape, contexts in _IN_WORDS
        for name in mentioned.intersection(contexts)
        for found in pattern(shape).finditer(text)
    )


def _around(text: str, title: str, start: int, end: int) -> str:
    return f"{title[:_REACH_CHARS]}\n{text[max(0, start - _REACH_CHARS) : end + _REACH_CHARS]}"
