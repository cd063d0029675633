"""What counts as an entry's text, wherever it has been copied to."""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from jobs.confidential.finding import find_secrets, find_suspects
from jobs.core.encoding import to_bytes
from jobs.language.sentences import sentences
from jobs.language.text import HAN
from jobs.language.timing.saving import DATED_APPEND

ERASED = "[erased]"
# A shorter sentence of a longer entry could be anyone's, so it is only looked for as a whole line.
_TELLING_BYTES = 16
_TELLING_SECRET_CHARS = 6
_UNMISTAKABLE_SECRET_CHARS = 12
# An entry that says no more than this has nothing else to be known by.
_TELLING_WHEN_ALONE = re.compile(rf"\S+ \S+ \S|(?:[{HAN}].*){{4}}")
_MARKS = "。！？；，.!?;,"
_CLAUSE_END = re.compile(r"，|,\s")
# JSON writes these with a backslash.
_ESCAPED = re.compile(r'["\\/\x00-\x1f\u2028\u2029\ud800-\udfff]')
# Ids, times, codes and rules: the databases are full of these.
_NOT_PROSE = re.compile(r"[\da-f:.TZ-]+|[a-z_:]+|[\W_]+")
TEXT_FIELDS = ("title", "content", "_full_content")


class Version(NamedTuple):
    title: str
    content: str

    @property
    def is_erased(self) -> bool:
        return {self.title, self.content} <= {ERASED, ""}


def parsed(text: str) -> list[Any] | dict[str, Any] | None:
    """The JSON list or object that a cell holds, if it holds one."""
    try:
        return json.loads(text) if text.startswith(("[", "{")) else None
    except (ValueError, RecursionError):
        return None


def versions_in(value: object, key: str, owner: str | None, title: str = "") -> Iterator[Version]:
    """Each text that a record gives for the entry `key`, at any depth of JSON."""
    if isinstance(value, str):
        yield from versions_in(parsed(value), key, owner, title)
    elif isinstance(value, list):
        for item in value:
            if owner == key or key in str(item):  # mneme's records list hundreds of other entries
                yield from versions_in(item, key, owner, title)
    elif isinstance(value, dict):
        owner = key if value.get("id") == key else owner
        texts = {name: value[name] for name in TEXT_FIELDS if isinstance(value.get(name), str)}
        if owner == key and any(texts.values()):
            title = texts.pop("title", title)
            yield from (Version(title, content) for content in texts.values() or [""])
        for name in value:
            if name not in texts:
                yield from versions_in(value[name], key, owner, title)


def clauses_of(version: Version) -> Iterator[Version]:
    """A merge may have handed on any one of them."""
    for sentence in _sentences_of(version.content):
        yield from (Version("", clause.strip()) for clause in _CLAUSE_END.split(sentence))


class Traces:
    def __init__(self, versions: Sequence[Version]) -> None:
        self.secrets: set[str] = set()
        self.titles = {title.strip() for title, _ in versions} - {""}
        self._lines = {
            line.strip() for _, text in versions for line in text.split("\n") if re.search(r"\w", line)
        }
        self._text = "\n".join(text for version in versions for text in version).casefold()
        self._phrases: set[str] = set()  # too short to look for anywhere, so only between punctuation
        traces: dict[str, str] = {}  # a sentence is one trace, with its closing mark or without
        for title, content in versions:
            for text, label in (title, ""), (content, title):
                self.secrets.update(_secrets_in(text, label))
            said = {part: part.rstrip(_MARKS) for part in _sentences_of(content) if _is_prose(part)}
            telling = [part for part in said if len(to_bytes(part)) >= _TELLING_BYTES]
            if not telling:
                telling = [part for part in said if _TELLING_WHEN_ALONE.search(part)]
                self._phrases.update(said[part] for part in said if part not in telling)
            traces |= {form: said[part] for part in telling for form in (part, said[part])}
        self._short_secrets = {secret for secret in self.secrets if not _is_telling(secret)}
        traces |= {secret: secret for secret in self.secrets - self._short_secrets}
        # Longest first, so that a sentence goes whole before the secret in it.
        anywhere = sorted(traces, key=len, reverse=True)
        self._spellings = [(spelling, traces[form]) for form in anywhere for spelling in _spellings(form)]
        self._sought = {*traces.values(), *self._short_secrets, *self._phrases, *self._lines, *self.titles}

    def anchors(self) -> set[bytes]:
        """Text in which none of these occurs holds no trace, however its JSON is escaped."""
        runs = {max(_ESCAPED.split(trace), key=len) for trace in self._sought} - {""}
        in_ascii = {json.dumps(run)[1:-1].replace("\\", "\\" * count) for run in runs for count in (1, 2, 4)}
        return set(map(to_bytes, runs | in_ascii))

    def mention(self, name: str) -> bool:
        return bool(name.strip() and _spans(name.casefold(), self._text))

    def found_in(self, text: str, title: str = "") -> set[str]:
        """The sentences and secrets that `text` shares with the entry."""
        found = {trace for spelling, trace in self._spellings if spelling in text and _spans(spelling, text)}
        found |= {phrase for phrase in self._phrases if phrase in text and _as_clause(phrase).search(text)}
        return found | {text[start:end] for start, end in self._short_secrets_in(text, title)}

    def lines_in(self, text: str) -> set[str]:
        return {line.strip() for line in text.split("\n")} & (self._lines | self.titles)

    def without(self, text: str, spared: set[str], title: str = "") -> str:
        for start, end in reversed(self._short_secrets_in(text, title)):
            if text[start:end] not in spared:
                text = text[:start] + ERASED + text[end:]
        for spelling, trace in self._spellings:
            if spelling in text and trace not in spared:
                for start, end in reversed(_spans(spelling, text)):
                    text = text[:start] + ERASED + text[end:]
        return text

    def without_lines(self, text: str, spared: set[str]) -> str:
        gone = self.lines_in(text) - spared
        text = "\n".join(ERASED if line.strip() in gone else line for line in text.split("\n"))
        for phrase in self._phrases - spared:
            text = _as_clause(phrase).sub(rf"\g<1>{ERASED}", text)
        return text

    def as_bytes(self, spared: set[str], titles: bool = False) -> list[bytes]:
        """For searching a file whose form we do not know."""
        spellings = [spelling for spelling, trace in self._spellings if trace not in spared]
        if titles:
            spellings += [spelling for title in self.titles for spelling in _spellings(title)]
        return list(map(to_bytes, spellings))

    def _short_secrets_in(self, text: str, title: str) -> list[tuple[int, int]]:
        """A PIN is also a year or a price, so it counts only where it reads as a secret."""
        if not any(secret in text for secret in self._short_secrets):
            return []
        spans = ((secret.start, secret.end) for secret in find_secrets(text, title))
        return [(start, end) for start, end in spans if text[start:end] in self._short_secrets]


def _sentences_of(content: str) -> list[str]:
    return sentences(DATED_APPEND.sub("\n", content))


def _is_prose(sentence: str) -> bool:
    return not _NOT_PROSE.fullmatch(sentence.rstrip(_MARKS) or sentence)


def _as_clause(phrase: str) -> re.Pattern[str]:
    return re.compile(rf"(^|[{_MARKS}\]] *){re.escape(phrase)}(?=[{_MARKS}]|$)", re.MULTILINE)


def _secrets_in(text: str, title: str) -> Iterator[str]:
    for secret in find_secrets(text, title):
        value = text[secret.start : secret.end]
        yield value
        yield unicodedata.normalize("NFKC", value)
        if secret.kind in ("card_number", "identity_number"):
            yield (compact := re.sub(r"[\s-]", "", value))
            yield " ".join(re.findall(".{1,4}", compact))
    for suspect in find_suspects(text, title):
        value = text[suspect.start : suspect.end]
        if len(value) >= _UNMISTAKABLE_SECRET_CHARS and not re.fullmatch(r"[\da-f-]{36}", value):
            yield value


def _is_telling(secret: str) -> bool:
    return len(secret) >= (_TELLING_BYTES if secret.isalpha() else _TELLING_SECRET_CHARS)


def _spellings(text: str) -> list[str]:
    """As it is, and as JSON writes it, once or nested."""
    escaped = [json.dumps(text, ensure_ascii=only_ascii)[1:-1] for only_ascii in (False, True)]
    nested = [json.dumps(form, ensure_ascii=False)[1:-1] for form in escaped]
    return list(dict.fromkeys([text, *escaped, *nested]))


def _spans(spelling: str, text: str) -> list[tuple[int, int]]:
    pattern = re.escape(spelling)
    if (
        spelling.isascii() and len(spelling) < _UNMISTAKABLE_SECRET_CHARS
    ):  # not inside an id or a longer number
        pattern = rf"(?<![A-Za-z\d])(?<!\d-){pattern}(?![A-Za-z\d]|-\d)"
    elif " " in spelling and spelling[-1].isascii() and spelling[-1].isalnum():  # not into a longer word
        pattern += r"(?![A-Za-z\d])"
    return [match.span() for match in re.finditer(pattern, text)]
