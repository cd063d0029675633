"""An entry as the lines that are told: one for most, several for a long one. Its words are never changed."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import tzinfo
from textwrap import wrap

from jobs.core.encoding import printable
from jobs.core.memory import Memory
from jobs.language.parts import dated_parts
from jobs.language.sentences import sentences
from jobs.language.timing.saving import DATED_APPEND, day_of

WHOLE_CHARS = 500
PASSAGE_CHARS = 350
_TITLE_CHARS = 80
# Control characters, and those that hide text or turn it round.
_UNSEEN = re.compile("[\x00-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2060-\u2069\ufeff\U000e0000-\U000e007f]")
# DSH takes `{{name}}` for a variable, and a model's own markers begin `<|`.
_NEEDS_A_GAP = re.compile(r"(?<=\{)(?=\{)|(?<=\})(?=\})|(?<=<)(?=[|｜])")
_OPENS_OUR_TAG = re.compile(r"[<＜](?=[\s/／\\]*memories)", re.IGNORECASE)


def passages(memory: Memory, opening: str) -> Iterator[Memory]:
    """Oldest first, each with the time of its saving in `created_at`. `opening` is that of the first words."""
    whole = replace(memory, created_at=opening)
    if len(memory.content) <= WHOLE_CHARS:
        yield whole
        return
    for part in dated_parts(whole):
        for text in _packed(part.content):
            yield replace(part, content=text)


def line_of(passage: Memory, shows_title: bool, zone: tzinfo) -> str:
    """One line, which can neither close the frame around it nor break a turn."""
    title = passage.title.strip()
    text = DATED_APPEND.sub(lambda stamp: f" / ({day_of(stamp[1], zone) or stamp[1]}) ", passage.content)
    if title and shows_title:
        title = title if len(title) <= _TITLE_CHARS or not text.strip() else title[:_TITLE_CHARS] + "…"
        text = f"{title}{': ' if title.isascii() else '：'}{text}" if text.strip() else title
    text = _UNSEEN.sub("", " ".join(printable(text).split()))
    return _OPENS_OUR_TAG.sub("‹", _NEEDS_A_GAP.sub(" ", text))


def _packed(text: str) -> Iterator[str]:
    passage = ""
    for sentence in sentences(text):
        for piece in wrap(sentence, PASSAGE_CHARS) if len(sentence) > PASSAGE_CHARS else [sentence]:
            if len(passage) + len(piece) > PASSAGE_CHARS and len(passage) > PASSAGE_CHARS / 3:
                yield passage
                passage = ""
            passage += f" {piece}" if passage and passage[-1].isascii() else piece
    if passage:
        yield passage
