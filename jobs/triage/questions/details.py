"""An entry cut into the sentences that a model may pick, and those that must be kept whatever it picks."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from jobs.core.memory import Memory
from jobs.language.compare.claims import covers
from jobs.language.compare.titles import title_holds_a_fact
from jobs.language.gist import Gist, reduce
from jobs.language.sentences import sentences
from jobs.language.text import fold
from jobs.language.weaving import blocks, is_heading, is_item, leans_back

# Figures, and names that no paraphrase could stand for: addresses, paths, flags and code.
_EXACT = re.compile(r"\d+|--[a-z][\w-]+|[a-z][a-z\d]*(?:[_@/][a-z\d][a-z\d.-]*[a-z\d])+", re.ASCII)
_LIST_NUMBER = re.compile(r"^\s*\d+[.)、] ?")


class _Part(NamedTuple):
    text: str
    line: int
    heading: int | None  # the number of the part that it stands under


def numbered_sentences(memory: Memory) -> list[str]:
    """The title, then the body's sentences. A list item or a block of code counts as one."""
    return [part.text for part in _parts(memory)]


def passages_to_keep(
    member: Memory, picked: Collection[int], held: Sequence[str], is_vital: bool
) -> list[str]:
    """The picked sentences, and any other with a figure or an exact name that would otherwise be lost.

    Of a health or safety fact, a sentence is left out only if `held` has all its words.
    """
    parts = _parts(member)
    keeping = {number for number in picked if 0 <= number < len(parts)}
    kept_text = fold("\n".join([*held, *(parts[number].text for number in keeping)]))
    # Reduced too, so that a figure counts as held where it is spelled out.
    known = {*_EXACT.findall(kept_text), *_EXACT.findall(reduce(kept_text))}
    held_sentences = sentences("\n".join(held))
    for number, part in enumerate(parts[1:], 1):
        exact = set(_EXACT.findall(_LIST_NUMBER.sub("", fold(part.text))))
        if not exact <= known or (is_vital and not any(covers(own, part.text) for own in held_sentences)):
            keeping.add(number)
            known |= exact
    if is_vital and title_holds_a_fact(Gist(member), kept_text):
        keeping.add(0)
    return _passages(parts, keeping)


def _parts(memory: Memory) -> list[_Part]:
    parts = [_Part(memory.title.strip(), -1, None)]
    lines = list(filter(str.strip, blocks(memory.content)))
    heading = None
    for place, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=False)):
        if is_heading(line, following):
            heading = len(parts)
            parts.append(_Part(line.rstrip(), place, None))
        else:
            texts = [line.rstrip()] if "\n" in line or is_item(line) else sentences(line)
            parts += [_Part(text, place, heading) for text in texts]
    return parts


def _passages(parts: list[_Part], keeping: set[int]) -> list[str]:
    """A sentence takes its heading along, and stays on one line with those beside it."""
    under: dict[int | None, dict[int, list[str]]] = {}
    for number in sorted(keeping | _antecedents(parts, keeping)):
        part = parts[number]
        if not any(parts[other].heading == number for other in keeping):
            under.setdefault(part.heading, {}).setdefault(part.line, []).append(part.text)
    passages = []
    for heading, lines in under.items():
        texts = [" ".join(line) for line in lines.values()]
        passages += texts if heading is None else ["\n".join([parts[heading].text, *texts])]
    return passages


def _antecedents(parts: list[_Part], keeping: set[int]) -> set[int]:
    """The sentence before one such as "It has diabetes", where a model picked that alone."""
    return {
        number - 1
        for number in keeping
        if number > 1 and parts[number - 1].line == parts[number].line and leans_back(parts[number].text)
    }
