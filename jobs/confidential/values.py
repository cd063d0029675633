"""What a run of characters looks like: random, chosen as a password, or something harmless."""

import re

from jobs.confidential.words import pattern, word_set

UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"

_PLACEHOLDER = r"\$\{?[A-Za-z_]+\}?|\$\(.*|<.*|\{.*|%\w+%?|.*(?:\*{3}|•|(?i:x{4})|\.{3}).*|(?i:your[-_].*)"
_NO_SECRET = re.compile(
    "|".join(
        (
            _PLACEHOLDER,
            r"[A-Z][A-Z0-9]*(?:_[A-Z]+[0-9]?)+|id_[a-z]+\d*",  # the name of a variable or of a key file
            r"(?:~|\.{1,2}|[A-Z]:)?[/\\][a-zA-Z._][\w.-]*[/\\].*|~/.*|\.[a-z.]+|\w+://.*",  # a path or an address
            r"[\w./-]+\.(?:[a-z]{2,4}|local)(?:/.*)?|[\w.+-]+@[\w-]+(?:\.[a-z]{2,})+",  # a file, a host, an email
            r"[a-z_]+(?:\.[A-Za-z_]+)+(?:[(\[].*)?|[A-Za-z_]+\(.*",  # code
            r"(?:19|20)\d\d[-/.]\d\d?(?:[-/.]\d\d?)?|\d\d?[-/.]\d\d?[-/.](?:19|20)\d\d|\d\d?:\d\d.{0,6}",  # a date
            r"v?\d+(?:\.\d+)+(?::\d+)?|\$\d[\d,.]*|\d{1,3}(?:,\d{3})+",  # a version or an amount
            r"(?i:\d{1,4}(?:-\d{1,4})?\+?-?(?:char\w*|digits?|bits?|days?|words?|hours?|min|st|nd|rd|th|[ap]m|[kmg]b?|ghz))",
            r"(?i:(?:sha|aes|rsa|md|wpa|utf|hs|rs|tls|iso|rfc)-?\d{1,5}(?:-[a-z]+)?)",  # a standard
        )
    )
)
_CHANGE_OF_CLASS = re.compile(r"[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])|[A-Z](?=[A-Z][a-z])")
_ODD_CAPITAL = re.compile(r"(?<=[a-z])[A-Z](?![a-z]{2})|(?<=[A-Z])[A-Z](?=[a-z])")
_CLASSES = tuple(map(re.compile, (r"[a-z]", r"[A-Z]", r"\d", r"[!@#$%^&*+?~=]")))
_HASH = re.compile(rf"{UUID}|[0-9a-f]{{7,}}", re.IGNORECASE)
_LONGEST_NAME = 200
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | {0x3000: 0x20, 0xA0: 0x20}
# Chinese sentences end their clauses with these, so they are no part of a value.
_NARROW = {code: narrow for code, narrow in _FULL_WIDTH.items() if chr(code) not in "，；（）"}


def narrowed(text: str) -> str:
    """With full-width letters as ASCII. It is one character for one, so spans hold for the original."""
    return text if text.isascii() else text.translate(_NARROW)


def is_harmless(value: str) -> bool:
    """A placeholder, a path, a date, a product's name or the like."""
    return value.lower() in word_set("name") or bool(_NO_SECRET.fullmatch(value[:_LONGEST_NAME]))


def is_placeholder(value: str) -> bool:
    return bool(re.fullmatch(_PLACEHOLDER, value[:_LONGEST_NAME]))


def is_hash(value: str) -> bool:
    return bool(_HASH.fullmatch(value))


def looks_random(value: str) -> bool:
    """Random text changes between digits, capitals and small letters far more often than names do."""
    return len(value) >= 12 and len(_CHANGE_OF_CLASS.findall(value)) >= max(4, len(value) / 4)


def has_random_case(value: str) -> bool:
    """Capitals fall where no name such as getUserToken would have them."""
    return len(value) >= 8 and value.isalpha() and len(_ODD_CAPITAL.findall(value)) >= 2


def looks_chosen(value: str) -> bool:
    """Letters, digits and a symbol, as password rules demand."""
    has_symbol = re.search(r"[!@#$%^&]", value) and not re.search(
        r"^#|[/=]|[@#^]v?[\d.]+\Z|%[\dA-F]{2}", value
    )
    return len(value) >= 8 and bool(has_symbol) and has_digit(value) and count_classes(value) >= 3


def count_classes(value: str) -> int:
    """How many of these it has: small letters, capitals, digits, symbols."""
    return sum(bool(characters.search(value)) for characters in _CLASSES)


def has_digit(value: str) -> bool:
    return any(map(str.isdigit, value))


def is_called_something_else(text: str, start: int) -> bool:
    """Whether the words just before `start` call the value a commit, an order number or the like."""
    called = pattern(r"<other>[号號码碼]?(?:\s(?:number|no\.?|id))?\s?(?:<link>)?[\s#`]{0,3}\Z")
    return bool(called.search(text, max(0, start - 28), start))


def describes_secret(text: str, start: int) -> bool:
    """Whether the words from `start` say where a secret is kept or what it is like, rather than give it."""
    adverbs = r"\s?(?:(?:<filler>|[a-z]{2,20}ly|not|never|always|too|very)\s){0,3}"
    quality = r"(?:<description>|[a-z]{2,20}ed(?=\s))(?:\s<prose>|(?![\w ]))"
    return bool(pattern(rf"{adverbs}(?:<whereabouts>|{quality})").match(text, start))
