"""Entries that are no memory at all: tool residue, empty extractions, bare clock readings."""

import re
import unicodedata
from functools import cache

from jobs.core.memory import Memory
from jobs.language.gist import Gist, names_the_user
from jobs.language.signs import signs_in
from jobs.language.text import any_of, items, length, word_file

# A longer entry may hold something of value among the residue.
MAX_JUNK_CHARS = 400
# In Chinese characters: room for a tool's name in a title, and not for a statement.
TOOL_NAME_LENGTH = 2
_CLOCK = (
    r"(?=.*\d)(?:[\d\s:/.,+()年月日号点时分秒tz-]|[上下中]午|[早晚]上|凌晨|(?:星期|周)[一二三四五六日天]|北京时间"
    r"|[ap]m|utc|gmt|[a-z]{1,2}[sd]t|at|st|nd|rd|th|[a-z]{3,6}day|(?:asia|europe|america)/[a-z_]+"
    r"|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*)++"
)
_TIME_OF_DAY = re.compile(r"\d:\d\d|\d ?[点时]")
_ZONE_OFFSET = re.compile(r"(?:utc|gmt) ?[+-][\d:]+")
_WRAPPING = " \t\r\n.。!…*`\"'()"
_TAG = re.compile(r"</?(?:tool|function|think|system|result|output|error)\w*>|```\w*")
_PART_END = re.compile(r"[\n.。!,;—]| - ")
_BLANK_TO_FILL = re.compile(r"\{\{[\w. ]+\}\}|\$?\{\w+\}|[\[<][a-z_ ]+[\]>]")
_TEMPLATE_VERBS = re.compile(r"\b(?:prefers|likes|wants|when|because|over)\b|喜欢|希望")
# A longer figure may be a code or a phone number.
_COUNTERS = re.compile(r"(?<!\d)\d{1,5}(?!\d)|(?<![a-z])[a-z](?![a-z])")
_HOLLOW_JSON = re.compile(r"\[\s*\]|\{\s*\}|\"\"|null|[\[{:,]$")
_STATES_A_FACT = frozenset(
    {"exempt", "health", "safety", "identity", "family", "habit", "maybe", "taste", "milestone", "choice"}
)


class _Shapes:
    def __init__(self) -> None:
        words = word_file("junk")
        self.placeholders = frozenset(items(words["placeholders"]))
        self.report = re.compile(any_of(items(words["reports"])))
        self.subject = re.compile(any_of(items(words["subjects"])))
        tool_words = items(words["machinery"]) + items(words["reports"])
        self.tool_word = re.compile(any_of(word for word in tool_words if len(word) > 1))
        self.vocabulary = re.compile(any_of(items(words["labels"]) + tool_words))
        self.label = re.compile(rf"(?:[\W_]|{self.vocabulary.pattern}|{_COUNTERS.pattern})*+")
        self.residue = re.compile("|".join(words["residue"].splitlines()).replace("CLOCK", _CLOCK))
        self.failure = re.compile("|".join(words["failure"].splitlines()))
        self.marker = re.compile("|".join(map(re.escape, items(words["markers"]))))
        idle_words = any_of(items(words["idle"]) + items(words["labels"]) + tool_words)
        self.idle = re.compile(rf"(?:[\W_]|{idle_words}|\d\d?:\d\d)*+")
        self.clock = re.compile(_CLOCK)


_shapes = cache(_Shapes)


def is_junk(entry: Memory | Gist) -> bool:
    """Only if neither the body nor the title says anything."""
    gist = entry if isinstance(entry, Gist) else Gist(entry)
    title, body, shapes = gist.title, gist.body.strip(), _shapes()
    if gist.memory.stub or len(title) + len(body) > MAX_JUNK_CHARS:
        return False
    if is_marked := _has_a_marker_apart(body):
        body = shapes.marker.sub("", body)
    bare = (_TAG.sub("", body) if "<" in body or "`" in body else body).strip(_WRAPPING)
    if shapes.residue.fullmatch(bare) or (is_marked and shapes.idle.fullmatch(bare)):
        title = shapes.marker.sub("", title)
        return not _states_a_fact(title) or bool(shapes.residue.fullmatch(title.strip(_WRAPPING)))
    if shapes.failure.fullmatch(bare) or (bare.startswith(("{", "[")) and _is_hollow_json(bare)):
        return _tells_of_a_tool(title)
    return _is_label(title) and _says_nothing(bare)


def _has_a_marker_apart(body: str) -> bool:
    """As a clause of its own. Inside one, it is part of a rule such as "Reply NO_REPLY if all is well"."""
    marker = _shapes().marker
    return bool(marker.search(body)) and any(
        marker.fullmatch(part.strip(_WRAPPING)) or part.endswith(">") for part in _PART_END.split(body)
    )


def _says_nothing(body: str) -> bool:
    shapes = _shapes()
    if body in shapes.placeholders or all(unicodedata.category(char)[0] in "PZC" for char in body):
        return True
    if shapes.clock.fullmatch(body):
        return bool(_TIME_OF_DAY.search(_ZONE_OFFSET.sub("", body)))
    if _BLANK_TO_FILL.search(body):
        return _is_label(_TEMPLATE_VERBS.sub("", _BLANK_TO_FILL.sub("", body)))
    return _is_label(body) and bool(shapes.report.search(body)) and not shapes.subject.search(body)


def _is_hollow_json(body: str) -> bool:
    return _is_label(body) and bool(_HOLLOW_JSON.search(body) or _shapes().report.search(body))


def _beyond_labels(folded: str) -> str:
    return _COUNTERS.sub("", _shapes().vocabulary.sub(" ", folded))


def _is_label(folded: str) -> bool:
    return bool(_shapes().label.fullmatch(folded))


def _tells_of_a_tool(title: str) -> bool:
    if _is_label(title):
        return True
    short = length(_beyond_labels(title)) <= TOOL_NAME_LENGTH
    return short and bool(_shapes().tool_word.search(title)) and not _states_a_fact(title)


def _states_a_fact(title: str) -> bool:
    rest = length(_beyond_labels(title))
    if rest and names_the_user(title):
        return True
    return rest > 3 * TOOL_NAME_LENGTH or (rest > 0 and not _STATES_A_FACT.isdisjoint(signs_in(title)))
