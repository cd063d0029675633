"""Adding one text to another, so that nothing is said twice and nothing changes its meaning."""

import re
from dataclasses import dataclass, field

from jobs.language.gist import clauses, locate, reduce, tokens
from jobs.language.sentences import opens_with, sentences
from jobs.language.spelling import spelled_differently
from jobs.language.text import fold, squash

_BLOCK = re.compile(r"^[ \t]*```(?s:.*?)\n[ \t]*```.*$|^.*$", re.MULTILINE)
_ITEM = re.compile(r"\s*(?:[-*+] |\||\d+[.)、])")
_HEADING = re.compile(r"\s*(?:#.*|\*\*.*\*\*|.*[:：])\s*")
_LEANS_BACK = re.compile(
    r"(?:He|She|It|They|His|Her|Its|Their|This|That|These|Those)\b|[他她它牠其这這那该該]"
)


@dataclass
class _Section:
    heading: str
    lines: list[str] = field(default_factory=list)


def blocks(text: str) -> list[str]:
    """Lines, with a fenced piece of code as one."""
    return _BLOCK.findall(text.replace("\r\n", "\n").strip())


def is_item(line: str) -> bool:
    return bool(_ITEM.match(line))


def is_heading(line: str, following: str) -> bool:
    return not is_item(line) and bool(squash(line)) and (bool(_HEADING.fullmatch(line)) or is_item(following))


def leans_back(sentence: str) -> bool:
    """Whether it opens with a word that may stand for something in the sentence before."""
    return bool(_LEANS_BACK.match(sentence))


def combined_text(kept: str, added: str) -> str:
    """`kept`, with each sentence or line of `added` that it does not already hold."""
    if kept == added or opens_with(kept, added):
        return kept
    folded = fold(kept)
    held, letters = tokens(folded), squash(folded)

    def is_held(part: str) -> bool:
        own = fold(part)
        if squash(own) not in letters or spelled_differently(kept, part):
            return False
        # A word such as "because" ends a clause as a comma does.
        return bool(locate(tokens(own), held) or locate(clauses(reduce(own)), clauses(reduce(folded))))

    if is_held(added):
        return kept
    if "\n" in added.strip():
        return _woven(blocks(kept), blocks(added))
    missing: list[str] = []
    follows_a_missing_one = False
    for part in sentences(added):
        follows_a_missing_one = not is_held(part) or (follows_a_missing_one and leans_back(part))
        missing += [part] if follows_a_missing_one else []
    # After a list, a line with no gap before it would read as part of the last item.
    gap = [""] if any(map(is_item, blocks(kept)[-1:])) else []
    # Only trimmed LF text survives the mirror.
    return "\n".join([kept.strip(), *gap, *missing]).replace("\r\n", "\n").strip() if missing else kept


def _woven(ours: list[str], theirs: list[str]) -> str:
    """Each of their lines that we lack goes under the heading that it had."""
    if not any(squash(line) for line in set(ours) & set(theirs)):
        return "\n".join(ours + [""] * is_item(ours[-1]) + theirs).strip()
    sections = _sections(ours)
    for section in _sections(theirs):
        if own := next((own for own in sections if own.heading.strip() == section.heading.strip()), None):
            end = max((place + 1 for place, line in enumerate(own.lines) if line.strip()), default=0)
            own.lines[end:end] = [line for line in section.lines if line.strip() and line not in own.lines]
        elif section.heading in ours:  # a plain line of ours, with a list under it in theirs
            sections = _sections(_lines(sections), section.heading)
            next(own for own in sections if own.heading == section.heading).lines[:0] = section.lines
        else:
            sections.append(section)
    return "\n".join(_lines(sections)).strip()


def _sections(lines: list[str], also_heading: str | None = None) -> list[_Section]:
    found = [_Section("")]
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        if line == also_heading or is_heading(line, following):
            found.append(_Section(line))
        else:
            found[-1].lines.append(line)
    return found


def _lines(sections: list[_Section]) -> list[str]:
    return [line for section in sections for line in [*filter(None, [section.heading]), *section.lines]]
