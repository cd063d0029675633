"""Entries that have the shape of a secret though no label announces one: 行李箱的锁是 739.

Such an entry is kept from models and from the brief. It is not flagged, since a hint can be wrong.
"""

import re
from collections.abc import Iterator

from jobs.confidential.codes import Code, find_codes
from jobs.confidential.values import describes_secret, is_called_something_else, is_harmless, narrowed
from jobs.confidential.words import mentions, pattern, word_set

_REACH_CHARS = 80
_FIGURE = r"[\d零〇幺一二三四五六七八九]"
_DIGITS = re.compile(rf"[#*]?{_FIGURE}(?:[ 、-]?{_FIGURE})+#?|[a-z]+(?:[ ,-]+[a-z]+)+")
# A phone number, a commit or a colour.
_NO_SECRET = re.compile(
    r"1[3-9]\d(?:[ -]?\d{4}){2}|0\d{2,4}[ -]?\d{3,4}[ -]?\d{3,4}|\+.*"
    r"|[\da-f]{40}|#(?=.*[A-Fa-f])[\dA-Fa-f]{6}"
)
_PRODUCT = re.compile(r"[A-Z][A-Za-z-]{0,5}\d[\w.-]*|[a-z]\d-\w+")
# Three characters at most, a price, or capitals and then figures, as in a course or a model: BIO214, AX3000T.
_NAMES_A_THING = re.compile(
    r".{1,3}|[A-Z]{0,3}\$\d+|[A-Z][A-Z.:-]{0,5}\d{1,5}(?:[A-Z]{1,3}\d?|(?:-\d\d?)+)?|\d\.\d\d?[a-d]"
)
_BRAND = re.compile(r"(?<![A-Za-z])[A-Z]{2,4} \Z")
_STREET = re.compile(r" [A-Z][a-z]{1,20} [A-Z]")
# A licence key, or a long number in groups.
_GROUPS = re.compile(r"(?:[A-Z\d]{4,6}-){3,}[A-Z\d]{4,6}|(?:\d{4,6} ){3,}\d{3,6}")
# What people choose for a PIN or a password.
_CHOSEN = re.compile(r"\d{4,8}|(?=.{7})[A-Za-z][a-z]{3,}[_@]?\d{2,}[A-Za-z!]*")
_ROW_OF_WORDS = re.compile(r"(?:\b[a-z]{3,8} ){11,24}[a-z]{3,8}\b|(?:[一-鿿] ){11}[一-鿿]")

_QUOTED = r"\s?[\"“「‘'][^\n\"”」]{2,40}[\"”」’']"
_BARRED = ("barring", "checking")
_JOINED = ("barring", "joining")
# How a secret of plain words is given, and the lists of which one must have a word near it.
_IN_WORDS = (
    (r"<uttering>|<recalling>|<spelling>", _BARRED),
    (r"<spelling>|<uttering>\s?(?:<link>|<loose_link>)", ("joining",)),
    (r"(?:<typing>|<saying>)\s(?!<prose>|<means>)[a-z]{4}", _BARRED),
    (rf"(?:<saying>|<answering>|<link>|<loose_link>|<typing>){_QUOTED}", (*_BARRED, "joining")),
    (r"<asking>[^。.\n]{0,80}?(?:<answering>|:)", ("checking", "recalling")),
    (r"[个個]字母|the letters", ("entering",)),
    (r"<answering>", ("checking",)),
    (r"<opening>(?:\s[\w'-]+){0,6}?\s(?:with|using|by)\s(?!(?:[\w']+\s){0,3}<means>)", _JOINED),
    # In a Chinese sentence, a Latin word stands out.
    (r"[是为為用输輸入敲填]\s?(?!<name>|<means>)(?-i:[a-z]{4,30})(?: [a-z]{2,30}){0,5}(?:[，。；]|\Z| ?就)", _JOINED),
    (r"(?:login|logon)\sis\s[a-z]{5,30}[.,;]|(?:\badmin|\broot|:\s\w{3,30})\s/\s[a-z]{6,30}(?![\w/ ])", _JOINED),
    (r"\bas\s(?:[\w']+\s){1,2}pass(?:word|phrase|code)\b(?!\s<not_secret>)|[当當作做][为為]?密[码碼]", ("barring",)),
    (r"(?:(?:[左右]|\b(?:left|right)\b)[^\d。.]{0,12}\d\d?(?!\d)[^\d。.]{0,8}?){3}", ("guarding",)),
)  # fmt: skip
_CONTEXTS = {name for _, contexts in _IN_WORDS for name in contexts}


def hints_at_secret(text: str, title: str) -> bool:
    whole = narrowed(f"{title}\n{text}")
    return hints_at_words(whole, title) or any(suspect_codes(whole, title))


def suspect_codes(whole: str, title: str) -> Iterator[Code]:
    """`whole` is the title, a line break and the text, narrowed."""
    return (code for code in find_codes(whole) if _is_suspect(code, whole, title))


def bare_codes(text: str) -> Iterator[Code]:
    """Codes that a person could have chosen or been given as a secret, and that nothing shows to be public."""
    text = narrowed(text)
    for code in find_codes(text):
        if not (code.is_familiar or _is_shown_harmless(code, text) or _NAMES_A_THING.fullmatch(code.text)):
            is_model_number = code.text.isdigit() and _BRAND.search(text, max(0, code.start - 8), code.start)
            if not (
                is_model_number or is_called_something_else(text, code.start) or _STREET.match(text, code.end)
            ):
                yield code


def _is_shown_harmless(code: Code, text: str) -> bool:
    if _NO_SECRET.fullmatch(code.text) or (is_harmless(code.text) and not _DIGITS.fullmatch(code.text)):
        return True
    before = text[max(0, code.start - 40) : code.start]
    return bool(pattern(r"<public>(?:\s|#|<link>|number){0,4}\Z").search(before))


def _is_suspect(code: Code, text: str, title: str) -> bool:
    if _is_shown_harmless(code, text):
        return False
    before = text[max(0, code.start - 40) : code.start]
    is_entered = pattern(r"<entering>(?:\s[a-z]+){0,2}[^!-~，。；]{0,4}[\s:\"'`“「*]{0,3}\Z").search(before)
    if is_called_something_else(text, code.start):
        return bool(is_entered) and before.endswith(" in ")  # "taps in 4821", unlike "in 2019"
    if is_entered:
        return True
    if _STREET.match(text, code.end):
        return False
    is_stated = pattern(r"(?:<link>|<loose_link>|<needing>)(?:\s|<filler>|[\"'`“「]){0,4}\Z").search(before)
    seems_public = pattern(r"<public>|<lately>(?:\s|<link>){0,3}\Z").search(before)
    if _GROUPS.fullmatch(code.text):
        return True
    if is_stated and not (code.is_familiar or seems_public) and _CHOSEN.fullmatch(code.text):
        return True
    is_short = len(code.text) <= 3 and code.start > len(title)
    if not is_stated and (code.is_familiar or is_short or _PRODUCT.fullmatch(code.text)):
        return False
    around = _around(text, title, code.start, code.end)
    return mentions("guarding", around) or mentions("barring", around)


def hints_at_words(text: str, title: str) -> bool:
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
