"""What a model is sent: text in which each unexplained code stands as a letter, such as ⟦A⟧."""

import json
import re
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from jobs.confidential.codes import find_codes
from jobs.confidential.finding import each_text

MASK = re.compile(r"⟦[A-Z]{1,4}⟧")
_ABOUT_MASKS = Path(__file__).with_name("prompts") / "masks.md"


class Request:
    """The only thing that a client sends. Equal codes get one mask, so a model sees which entries differ."""

    def __init__(self, instructions: str, data: dict[str, Any]) -> None:
        self._masks: dict[str, str] = {}
        self.data: dict[str, Any] = each_text(data, self._masked)
        self.instructions = (
            f"{instructions}\n{_ABOUT_MASKS.read_text('utf-8')}" if self._masks else instructions
        )

    def unmasked(self, reply: Any, source: object) -> Any:
        """With the codes put back that stand in `source`. The mask of another item's code stays."""
        own = json.dumps(source, ensure_ascii=False)
        codes = {mask: code for code, mask in self._masks.items() if code in own}
        return each_text(reply, lambda text: MASK.sub(lambda mask: codes.get(mask[0], mask[0]), text))

    def _masked(self, text: str) -> str:
        # What already looks like a mask is masked too, so that it comes back as it was.
        spans = sorted([*(found.span() for found in MASK.finditer(text)), *code_spans(text)])
        parts, position = [], 0
        for start, end in spans:
            mask = self._masks.setdefault(text[start:end], f"⟦{_letters(len(self._masks))}⟧")
            parts += [text[position:start], mask]
            position = end
        return "".join([*parts, text[position:]])


def code_spans(text: str) -> list[tuple[int, int]]:
    return [(code.start, code.end) for code in find_codes(text) if not code.is_familiar]


def without_masks(reply: Any) -> Any:
    return each_text(reply, lambda text: MASK.sub("", text))


def _letters(number: int) -> str:
    """A to Z, then AA."""
    more, last = divmod(number, len(ascii_uppercase))
    return (_letters(more - 1) if more else "") + ascii_uppercase[last]
