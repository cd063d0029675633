"""What counts as an entry's text, wherever it has been copied to."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from jobs.confidential.finding import find_secrets, find_suspects
from jobs.core.encoding import to_bytes

ERASED = "[erased]"
# A shorter sentence could be anyone's, so it is only looked for as a whole line.
_TELLING_BYTES = 16
_TELLING_SECRET_CHARS = 6
_UNMISTAKABLE_SECRET_CHARS = 12
_SENTENCE_END = re.compile(r"\n|(?<=[。！？；])(?![”’」』）。！？])|(?<=[.!?;])\s")
_APPEND_STAMP = re.compile(r"^\[\d{4}-[\d:.TZ-]+\] ", re.MULTILINE)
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


class Traces:
    def __init__(self, versions: Iterable[Version]) -> None:
        self.secrets: set[str] = set()
        self._sentences: set[str] = set()
        self.titles: set[str] = set()
        self._short_lines: set[str] = set()
        for title, content in versions:
            self.titles.add(title.strip())
            for text, label in (title, ""), (content, title):
                self.secrets.update(_secrets_in(text, label))
            for part in map(str.strip, _SENTENCE_END.split(_APPEND_STAMP.sub("", content))):
                if len(to_bytes(part)) >= _TELLING_BYTES and not _NOT_PROSE.fullmatch(part):
                    self._sentences.add(part)
            self._short_lines.update(map(str.strip, content.split("\n")))
        self._short_lines = {line for line in self._short_lines if re.search(r"\w", line)}
        self.titles.discard("")
        self._short_secrets = {secret for secret in self.secrets if not _is_telling(secret)}
        # Longest first, so that a sentence goes whole before the secret in it.
        anywhere = sorted(self._sentences | (self.secrets - self._short_secrets), key=len, reverse=True)
        self._spellings = [(spelling, trace) for trace in anywhere for spelling in _spellings(trace)]

    def found_in(self, text: str, title: str = "") -> set[str]:
        """The sentences and secrets that `text` shares with the entry."""
        found = {trace for spelling, trace in self._spellings if spelling in text and _spans(spelling, text)}
        return found | {text[start:end] for start, end in self._short_secrets_in(text, title)}

    def lines_in(self, text: str) -> set[str]:
        return {line.strip() for line in text.split("\n")} & (self._short_lines | self.titles)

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
        return "\n".join(ERASED if line.strip() in gone else line for line in text.split("\n"))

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
    return [match.span() for match in re.finditer(pattern, text)]
