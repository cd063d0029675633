"""Reading a mirror file, and telling whether we could write the same file back."""

import re
from dataclasses import dataclass

from jobs.mneme.mirror.render import MARKDOWN_SIGNS, WORDS, Dialect, Head, render_head, render_header

_FIELD_BY_LABEL = {label: name for words in WORDS.values() for name, label in words.items()}
ENTRY_START = re.compile(r"^- \*\*ID\*\*: `([^`]+)`\n(?=- \*\*(类型|Type)\*\*:)", re.MULTILINE)
_FIELD = re.compile(r"- \*\*([^*\n]+)\*\*: ?(.*)\n?")
_TITLE = re.compile(r"^## (.*)$", re.MULTILINE)
_DIGEST = re.compile(r"^<!-- mirror-digest: ([0-9a-f]+) -->\n?", re.MULTILINE)
# As in JavaScript, where a lone CR also ends a line.
_CLOSING = re.compile(r"(?<![^\r\n])---[^\S\r\n]*(?![^\r\n])")
_TAG = re.compile(r"`((?:\\.|[^`\\])*)`")


@dataclass(frozen=True)
class Entry:
    head: Head
    title: str
    content: str
    digest: str | None
    block: str  # as it stands in the file
    regular: bool  # nothing in it but what we render, and the title and body


@dataclass(frozen=True)
class MirrorFile:
    entries: tuple[Entry, ...]
    dialect: Dialect
    generated_at: str
    reproducible: bool
    respaced: bool = False  # an editor has padded its lines or changed their ends, beyond what mneme reads
    stray_entry: bool = False  # text before the first entry is, or may be, an entry whose head is broken


def as_parsed(title: str, content: str) -> tuple[str, str]:
    """What a row's text becomes on its way through the mirror, with nobody editing it."""
    return re.split(r"\r?\n", title)[0].strip(), content.replace("\r\n", "\n").strip()


def plain_lines(text: str) -> str:
    """With LF line ends, and no spaces before them."""
    return "\n".join(line.rstrip(" \t") for line in re.split(r"\r\n?|\n", text))


def count_digests(text: str) -> int:
    return len(_DIGEST.findall(text))


def parse_file(kind: str, text: str) -> MirrorFile:
    text = text.replace("\r\n", "\n")
    plain = plain_lines(text)
    respaced = len(ENTRY_START.findall(plain)) > len(ENTRY_START.findall(text))
    text = plain if respaced else text
    anchors = list(ENTRY_START.finditer(text))
    starts = []
    for index, anchor in enumerate(anchors):
        titles = list(_TITLE.finditer(text, anchors[index - 1].end() if index else 0, anchor.start()))
        starts.append(titles[-1].start() if titles else anchor.start())
    header = text[: starts[0]] if starts else text
    front = dict(re.findall(r"^generated\.(by|at): (.*)$", header, re.MULTILINE))
    language = "en" if anchors and anchors[0][2] == "Type" else "zh"
    dialect = Dialect(language, bool(_DIGEST.search(text)), front.get("by"))
    ends = [*starts[1:], len(text)]
    entries = tuple(_parse_entry(text[start:end], dialect) for start, end in zip(starts, ends, strict=False))
    heads = [entry.head for entry in entries]
    expected = render_header(kind, heads, dialect, front.get("at", ""))
    reproducible = (
        _unpadded(header) == _unpadded(expected)
        and all(entry.regular for entry in entries)
        and len({head.id for head in heads}) == len(heads)
    )
    stray_entry = bool(_TITLE.search(header))
    return MirrorFile(entries, dialect, front.get("at", ""), reproducible, respaced, stray_entry)


def _parse_entry(block: str, dialect: Dialect) -> Entry:
    anchor = ENTRY_START.search(block)
    assert anchor, "a block is cut around its anchor"
    title_line, _, entity_line = block[: anchor.start()].partition("\n")
    fields: dict[str, str] = {}
    position = anchor.end()
    while line := _FIELD.match(block, position):
        fields[_FIELD_BY_LABEL.get(line[1], line[1])] = line[2].strip()
        position = line.end()
    head = Head(
        anchor[1],
        fields.get("type", ""),
        fields.get("importance", ""),
        tuple(map(_unescape, _TAG.findall(fields.get("tags", "")))),
        fields.get("updated", ""),
        _unescape(fields.get("source", "")),
        fields.get("scope", ""),
        fields.get("sensitivity", ""),
        tuple(_unescape(tag).strip() for tag in re.split(r"(?:^| )#", entity_line.strip())[1:]),
    )
    digest = _DIGEST.search(block, position)
    body = _DIGEST.sub("", block[position:], count=1)
    closings = list(_CLOSING.finditer(body))
    closed = bool(closings) and not body[closings[-1].end() :].strip()
    same_head = _unpadded(block[len(title_line) : position]) == _unpadded(render_head(head, dialect))
    return Entry(
        head,
        _unescape(title_line.removeprefix("## ")).strip(),
        (body[: closings[-1].start()] if closings else body).strip(),
        digest[1] if digest else None,
        block.rstrip() + "\n",
        regular=bool(title_line) and closed and same_head,
    )


def _unescape(text: str) -> str:
    return re.sub(rf"\\({MARKDOWN_SIGNS})", r"\1", text)


def _unpadded(text: str) -> list[str]:
    """Editors strip trailing spaces and respace blank lines when they save."""
    return [line.rstrip() for line in text.split("\n") if line.strip()]
