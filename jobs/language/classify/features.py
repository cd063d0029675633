"""What the classifier sees of an entry. After a change here or in a word list, train it again."""

import re
from collections.abc import Iterable
from math import sqrt
from operator import add
from typing import NamedTuple

from jobs.core.encoding import to_bytes, to_text
from jobs.language.gist import Gist
from jobs.language.signs import signs_of

# The opening of a long entry says what kind it is. In UTF-8, so that it says as much in either language.
READ_BYTES = 200
SIGN_VALUE = 0.15
# A Latin word is cut to five letters, which stands in for its stem.
_TOKEN = re.compile(r"[^\sa-z]|(?<![a-z])[a-z]{1,5}")
_DIGITS = re.compile(r"\d+")
# A quoted work, or a name such as tinyQueue, order_sync or a capital in mid-sentence.
_NAME = re.compile(r"[《“「]|[A-Z_](?:(?<=[a-z].)|(?<=[a-z,] .)[a-z]|(?<=[^\x00-\x7f].)|(?<=[^\x00-\x7f] .))")
# One particular thing as the setting: "写《…》时", "在 tinyqueue 里", "In the Harbour audit, …".
_SETTING = re.compile(
    r"[在写寫给給拍画畫译譯做]《|》[里裡中的]|[给給为為替][^，。]{1,10}(?:做|设计|設計|写|寫|开发|開發)的"
    r"|在 ?[A-Za-z][\w-]+ ?[^，。\s]{0,3}[里裡中][，,]|n the [A-Z][a-z]+ \w|for the [A-Z][a-z]+ \w"
)
_OPENING_SETTING = re.compile(
    r"《|在? ?[a-z]+[-_][a-z]+ ?[^\x00-\x7f]|(?:In|For) the \w|The (?!User)[A-Z][a-z]+ \w"
)


class Features(NamedTuple):
    words: set[str]  # Chinese characters, Latin words and marks, alone and in pairs
    signs: list[str]  # each worth SIGN_VALUE

    @property
    def word_value(self) -> float:
        return 1 / sqrt(len(self.words) or 1)

    def values(self) -> dict[str, float]:
        return dict.fromkeys(self.words, self.word_value) | dict.fromkeys(self.signs, SIGN_VALUE)


def _opening(text: str) -> str:
    return to_text(to_bytes(text[:READ_BYTES])[:READ_BYTES]).removesuffix(
        "\ufffd"
    )  # the cut may split a character


def text_features(folded: str, signs: Iterable[str]) -> Features:
    tokens = _TOKEN.findall(_DIGITS.sub("0", _opening(folded)))
    # No word holds a space, so none can be taken for a sign.
    return Features({*tokens, *map(add, tokens, tokens[1:])}, [f"sign {name}" for name in signs])


def has_a_name(gist: Gist) -> bool:
    return bool(_NAME.search(_opening(gist.memory.content)))


def has_a_setting(gist: Gist) -> bool:
    """Whether one named thing is what the entry opens with, or where it takes place."""
    opening = _opening(gist.memory.content)
    return bool(_OPENING_SETTING.match(opening) or _SETTING.search(opening))


def entry_features(gist: Gist) -> Features:
    signs = list(signs_of(gist))
    if gist.memory.type == "decision":
        signs.append("decision")
    if has_a_name(gist):
        signs.append("name")
    if has_a_setting(gist):
        signs.append("setting")
    return text_features(f"{gist.title}|{gist.body}", signs)
