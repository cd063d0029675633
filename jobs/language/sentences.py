"""Where a sentence ends, in text as it was written or folded."""

import re

from jobs.language.text import HAN

_ABBREVIATIONS = ("[dmjs]r", "mrs", "m[st]", "prof", "st", "vs", r"e\.g", r"i\.e", "approx")
_NOT_ABBREVIATED = "".join(rf"(?<!\b(?i:{short})\.)" for short in _ABBREVIATIONS)
_NOT_AN_INITIAL = r"(?<!\b[A-Z]\.)"
_NOT_A_NUMBER_SIGN = r"(?!(?<=\b(?i:no)\.) \d)"
_NOT_CLOSING = "(?![”’」』）)。！？!?])"
# It matches the gap after the closing mark, which may be empty. Folding makes Chinese marks narrow.
SENTENCE_END = re.compile(
    rf"\n|(?<=[。！？；.!?;])(?:(?<=[。！？；]){_NOT_CLOSING}"
    rf"|(?<=[!?;])(?:\s+|(?=[{HAN}])|(?<=[{HAN}].){_NOT_CLOSING})"
    rf"|(?<=\.){_NOT_ABBREVIATED}{_NOT_AN_INITIAL}{_NOT_A_NUMBER_SIGN}\s+)"
)


def sentences(text: str) -> list[str]:
    """Trimmed, each with its closing mark. The end of a line ends a sentence too."""
    return list(filter(None, map(str.strip, SENTENCE_END.split(text))))


def opens_with(text: str, start: str) -> bool:
    """Whether `start` is, letter for letter, the first sentences of `text`."""
    return bool(start) and text.startswith(start) and bool(SENTENCE_END.match(text, len(start)))
