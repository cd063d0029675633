"""An entry that records a request to forget something, and the entries that the request is about."""

import re
from functools import cache

from jobs.language.compare.claims import words_of
from jobs.language.gist import Gist, reduce
from jobs.language.text import word_file

# Every pattern has one of these, so most entries need no closer look.
_HINT = re.compile("忘|记|forg|rememb|memor|delete|erase|remove|wipe")
_READ_CHARS = 300


@cache
def _requests() -> list[re.Pattern[str]]:
    return list(map(re.compile, word_file("evidence")["forgetting"].splitlines()))


def what_to_forget(gist: Gist) -> tuple[str, ...] | None:
    """The words that name it, which may be none, or None if the entry is no such request."""
    text = gist.body[:_READ_CHARS]
    if not _HINT.search(text):
        return None
    found = next(filter(None, (pattern.search(text) for pattern in _requests())), None)
    return words_of(reduce(found["what"].partition(". ")[0]), "everything") if found else None


def mentions(gist: Gist, subject: tuple[str, ...]) -> bool:
    """Whether the entry has the subject's last word, which is its name or its noun. In Chinese that is two characters."""
    name = subject[-1:] if subject[-1].isascii() else subject[-2:]
    if name[-1] not in gist.key and name[-1] not in gist.title_key:
        return False
    words = words_of(f"{reduce(gist.title)}\n{gist.text}")
    return any(words[start : start + len(name)] == name for start in range(len(words)))


def is_only_about(gist: Gist, subject: tuple[str, ...]) -> bool:
    """Whether the entry names the subject and says nothing more. One that does may be about a namesake."""
    return set(words_of(gist.text, "phrasing")) <= set(subject) <= set(words_of(gist.text))
