"""Cutting one entry out of mirror files, also those that we cannot render. All other bytes stay."""

import re
from pathlib import Path

from jobs.core.files import draft_of, write_draft
from jobs.mneme.mirror.render import MIRROR_NAMES

_ANY_ID = re.compile(rb"(?<![^\r\n])- \*\*ID\*\*: `([^`]+)`")
_TITLE = re.compile(rb"(?<![^\r\n])## ")
_CLOSING = re.compile(rb"(?<![^\r\n])---[ \t]*(?:[\r\n]+|\Z)")


def mirror_files(folder: Path) -> list[Path]:
    return [path for name in MIRROR_NAMES if (path := folder / name).is_file()]


def cut_entry(path: Path, key: str) -> None:
    data = kept = path.read_bytes()
    while span := _block(kept, key.encode()):
        kept = kept[: span[0]] + kept[span[1] :]
    if kept != data:
        draft = write_draft(path, kept, path.stat())
        if path.read_bytes() == data:  # or mneme has just rendered it, without the entry
            draft.replace(path)
    draft_of(path).unlink(missing_ok=True)


def _block(data: bytes, key: bytes) -> tuple[int, int] | None:
    """From the entry's title to its closing rule. What a person wrote after that rule is not the entry's."""
    anchors = list(_ANY_ID.finditer(data))
    starts = [
        max(
            (title.start() for title in _TITLE.finditer(data, earlier, anchor.start())),
            default=anchor.start(),
        )
        for earlier, anchor in zip([0, *(anchor.end() for anchor in anchors)], anchors, strict=False)
    ]
    for anchor, start, end in zip(anchors, starts, [*starts[1:], len(data)], strict=False):
        if anchor[1] == key:
            return start, max(
                (rule.end() for rule in _CLOSING.finditer(data, anchor.end(), end)), default=end
            )
    return None
