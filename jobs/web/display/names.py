"""Entries as a confirmation names them. All its text is masked."""

from collections.abc import Mapping
from os.path import commonprefix

from jobs.confidential.entries import has_secret, masked_memory
from jobs.core.memory import Memory
from jobs.reports.summary import one_line
from jobs.wording.catalogue import say

_TITLE_CHARS = 40
_EXCERPT_CHARS = 30
_LEAD_IN_CHARS = 12


def names_of(language: str, entries: Mapping[str, Memory]) -> dict[str, str]:
    """Quoted titles, by id. Entries that share one get an excerpt, unless they hold a secret."""
    titles = {key: one_line(masked_memory(memory).title, _TITLE_CHARS) for key, memory in entries.items()}
    texts = {
        key: " ".join(memory.content.split()) for key, memory in entries.items() if not has_secret(memory)
    }
    names = {}
    for key, title in titles.items():
        name = say(language, "page.quoted", title=title or say(language, "page.untitled"))
        namesakes = [other for other in titles if other != key and titles[other] == title]
        if namesakes and texts.get(key):
            excerpt = _excerpt(texts[key], [texts.get(other, "") for other in namesakes])
            name = say(language, "page.with_excerpt", name=name, excerpt=excerpt)
        names[key] = name
    return names


def _excerpt(text: str, others: list[str]) -> str:
    """It shows where the text parts from the most similar of the others."""
    shared = max((len(commonprefix([text, other])) for other in others if other != text), default=0)  # noqa: RUF071 (texts, not paths)
    start = shared - _LEAD_IN_CHARS if shared >= _EXCERPT_CHARS - _LEAD_IN_CHARS else 0
    return ("…" if start else "") + one_line(text[start:], _EXCERPT_CHARS)
