"""Two texts, cut into the parts that they share and the parts that differ."""

import re

from rapidfuzz.distance import Indel

Parts = list[tuple[str, bool]]  # text, and whether it differs

_PIECE = re.compile(r"[A-Za-z0-9]+|.", re.DOTALL)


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
