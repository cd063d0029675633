"""Two texts, cut into the parts that they share and the parts that differ."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from rapidfuzz.distance import Indel

from jobs.core.memory import MAX_ENTRY_CHARS

Parts = list[tuple[str, bool]]  # text, and whether it differs

_PIECE = re.compile(r"[A-Za-z0-9]+|.", re.DOTALL)
_LEAST_SIMILARITY = 0.6
_CONTEXT_CHARS = 30
_SHORT_CHARS = 240
_LONG_CHARS = 700


def differences(first: str, second: str) -> tuple[Parts, Parts]:
    ours, theirs = _PIECE.findall(first), _PIECE.findall(second)
    steps = Indel.opcodes(ours, theirs)
    return (
        [
            ("".join(ours[s.src_start : s.src_end]), s.tag != "equal")
            for s in steps
            if s.src_end > s.src_start
        ],
        [
            ("".join(theirs[s.dest_start : s.dest_end]), s.tag != "equal")
            for s in steps
            if s.dest_end > s.dest_start
        ],
    )


@dataclass(frozen=True)
class Folded:
    parts: Parts
    whole: str | None  # the full text, if the parts leave some out


def folded(text: str, other: str = "") -> Folded:
    """`text` cut down to where it differs from `other`. Texts that share little are not marked."""
    ours, theirs = text[:MAX_ENTRY_CHARS], other[:MAX_ENTRY_CHARS]
    is_alike = ours != theirs and (
        Indel.normalized_similarity(ours, theirs) >= _LEAST_SIMILARITY or (theirs and theirs in ours)
    )
    parts = differences(ours, theirs)[0] if is_alike else [(ours, False)]
    return _fold(text, parts)


def folded_around(text: str, passages: Iterable[str]) -> Folded:
    return _fold(text, marked(text, passages))


def marked(text: str, passages: Iterable[str]) -> Parts:
    pattern = "|".join(map(re.escape, sorted(filter(None, passages), key=len, reverse=True)))
    pieces = re.split(f"({pattern})", text) if pattern else [text]
    return [(piece, place % 2 == 1) for place, piece in enumerate(pieces)]


def _fold(text: str, parts: Parts) -> Folded:
    if len(text) > _SHORT_CHARS and len(parts) > 1:
        parts = [(piece if differs else _without_middle(piece), differs) for piece, differs in parts]
    parts = _cut(parts, _LONG_CHARS if len(parts) > 1 else _SHORT_CHARS)
    return Folded(parts, None if "".join(piece for piece, _ in parts) == text else text)


def _without_middle(piece: str) -> str:
    is_long = len(piece) > 3 * _CONTEXT_CHARS
    return f"{piece[:_CONTEXT_CHARS]} … {piece[-_CONTEXT_CHARS:]}" if is_long else piece


def _cut(parts: Parts, room: int) -> Parts:
    kept: Parts = []
    for piece, differs in parts:
        kept.append((piece[:room], differs))
        room -= len(piece)
        if room < 0:
            return [*kept, ("…", False)]
    return kept
