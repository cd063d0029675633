"""Adding one text to another, so that nothing is said twice and nothing changes its meaning."""

import re
from dataclasses import dataclass, field
from itertools import groupby, takewhile

from jobs.language.compare.claims import Claim, claims_in, claims_of, covers, limits
from jobs.language.compare.marks import frames
from jobs.language.sentences import SENTENCE_END, opens_with, sentences
from jobs.language.text import squash

# mneme cuts an entry here when it puts it in the prompt.
PROMPT_CHARS = 300
_CLOSING_MARKS = "。！？；.!?;"
_STATEMENT_WORDS = 5
# Sentences are compared word by word only with this many others, and a longer one is kept whole.
_SENTENCES_COMPARED, _SENTENCE_CHARS = 40, 300
_ANOTHER_SUBJECT = re.compile(
    r"[他她它牠]|^ *(?:and |but )?(?:[A-Z]|(?:he|she|it|they|who|which|whose|the)\b)"
)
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


def combined_text(kept: str, *added: str) -> str:
    """`kept`, with what the `added` texts say and it does not. Every word is taken from one of them."""
    prose = [text for text in added if not _has_structure(text)]
    text, gained = _with_sentences(kept, prose, extends=len(kept) < PROMPT_CHARS)
    if len(_joined([text, *gained])) > PROMPT_CHARS:
        text, gained = _with_sentences(kept, prose, extends=False)
    text = _placed(text, _joined(gained)) if gained else text
    for other in filter(_has_structure, added):
        if not opens_with(text + "\n", other):
            text = _woven(blocks(text), blocks(other))
    # Only trimmed LF text survives the mirror.
    return kept if text == kept else text.replace("\r\n", "\n").strip()


def gains(before: str, after: str) -> list[str]:
    """The passages of `after` that `before` lacks."""
    had = {squash(claim.text) for claim in claims_in(before)} | {""}
    return [
        "".join(claim.text for claim in run).strip()
        for sentence in sentences(after)
        for is_old, run in groupby(claims_of(sentence), lambda claim: squash(claim.text) in had)
        if not is_old
    ]


def _has_structure(text: str) -> bool:
    """Whether its lines may depend on each other, as those of a list or of code do."""
    lines = list(filter(str.strip, text.splitlines()))
    return len(lines) > 1 and any(_is_structure(line) or not _is_closed(line) for line in lines)


def _is_closed(text: str) -> bool:
    return text.rstrip(" ”’」』）)").endswith(tuple(_CLOSING_MARKS))


def _is_structure(line: str) -> bool:
    return is_item(line) or is_heading(line, "") or line.strip().startswith(("```", "---"))


def _with_sentences(kept: str, texts: list[str], extends: bool) -> tuple[str, list[str]]:
    """`kept`, and the sentences that it gains. With `extends`, new clauses join the sentence that they go on from."""
    gained: list[str] = []
    known = sentences(kept)
    for text in texts:
        follows_a_new_one = False
        for sentence in sentences(text):
            if not (follows_a_new_one and leans_back(sentence)):
                follows_a_new_one = False
                compared = known[:_SENTENCES_COMPARED] if len(sentence) <= _SENTENCE_CHARS else []
                if sentence in known or any(covers(own, sentence) for own in compared):
                    continue
                known.append(sentence)
                sentence = _without_known_ending(sentence, compared)
                if extends and (longer := _extended(kept, sentence)):
                    kept = longer
                    continue
            gained.append(sentence)
            follows_a_new_one = True
    return kept, gained


def _without_known_ending(sentence: str, known: list[str]) -> str:
    """Its last clauses go if they are known, and what leads up to them is a statement by itself."""
    claims, closing = claims_of(sentence), sentence[len(sentence.rstrip(_CLOSING_MARKS)) :]
    for count in range(1, len(claims) if known else 0):
        lead, rest = _texts(claims[:count], claims[count:])
        if _is_a_statement(claims[:count]) and any(covers(own, rest) for own in known):
            return lead[:-1] + closing
    return sentence


def _is_a_statement(claims: list[Claim]) -> bool:
    sets_a_scene = limits(claims) or "scenes" in frames().find(" ".join(claim.reduced for claim in claims))
    return len(claims[-1].words) >= _STATEMENT_WORDS and claims[-1].text[-1] in ",，" and not sets_a_scene


def _keeps_to_one_subject(sentence: str) -> bool:
    """So that a clause at its end is still about what its first one is."""
    later = claims_of(sentence)[1:]
    return not limits(later) and not any(_ANOTHER_SUBJECT.search(claim.text) for claim in later)


def _texts(*runs: list[Claim]) -> list[str]:
    return ["".join(claim.text for claim in run) for run in runs]


def _extended(kept: str, sentence: str) -> str | None:
    """If the sentence opens with what one of `kept` says, `kept` with that one running on as it does."""
    claims = claims_of(sentence)
    if "```" in kept or len(kept) + len(sentence) > 2 * PROMPT_CHARS:
        return None
    for own in sentences(kept):
        for count in range(len(claims) - 1, 0, -1):
            lead, rest = _texts(claims[:count], claims[count:])
            if kept.count(own) == 1 and covers(own, lead) and _keeps_to_one_subject(own):
                return kept.replace(own, own.rstrip(_CLOSING_MARKS) + lead[-1] + rest)
    return None


def _joined(texts: list[str]) -> str:
    """On one line, if they are whole sentences."""
    whole = texts[0] if texts else ""
    for text in texts[1:]:
        gap = " " if whole[-1:].isascii() else ""
        whole += (gap if _is_closed(whole) and _is_closed(text.partition("\n")[0]) else "\n") + text
    return whole


def _placed(kept: str, gain: str) -> str:
    """At the end, or else as late as still reaches mneme's prompt."""
    kept = kept.replace("\r\n", "\n").strip()
    # After a list, a line with no gap before it would read as part of the last item.
    at_end = f"{kept}\n\n{gain}" if _is_structure(blocks(kept)[-1]) else _joined([kept, gain])
    if len(at_end) <= PROMPT_CHARS:
        return at_end
    room = PROMPT_CHARS - len(gain) - 1
    prose = "\n".join(takewhile(lambda line: not _is_structure(line), blocks(kept)))
    for end in reversed(list(SENTENCE_END.finditer(prose, 0, room))):
        before, after = kept[: end.start()], kept[end.end() :]
        if end.end() < min(room, len(kept)) and not leans_back(after):
            opening = _joined([before, gain])
            return f"{opening}\n{after}" if "\n" in end[0] else _joined([opening, after])
    return f"{gain}\n{kept}" if len(gain) <= PROMPT_CHARS // 2 else at_end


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
