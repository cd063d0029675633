"""Runs the rules over a text, after a quick test that clears most texts."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from jobs.confidential.formats import find_formats
from jobs.confidential.hints import bare_codes, hints_at_secret, hints_at_words, suspect_codes
from jobs.confidential.numbers import find_numbers
from jobs.confidential.secret import Secret
from jobs.confidential.stated import find_stated
from jobs.confidential.values import narrowed
from jobs.confidential.words import find_labels
from jobs.core.encoding import to_bytes

MASK = "••••••"

# A secret with no label has a long unbroken run, many digits, or a digit and a symbol. The test is made on
# the text's outline, in which each character stands for its class, since that is far quicker than a pattern.
_OUTLINE = bytes.maketrans(b"123456789@#$%^&", b"000000000!!!!!!")
_UNBROKEN = bytes(ord("a") if 0x21 <= code < 0x7F else ord(" ") for code in range(256))
_WIDE_LETTER = re.compile("[０-９Ａ-Ｚａ-ｚ]")


def _has_shape(text: str) -> bool:
    data = to_bytes(text)
    if b"a" * 16 in data.translate(_UNBROKEN) or b"mysql" in data or b"sshpass" in data or b"curl " in data:
        return True
    outline = data.translate(_OUTLINE)
    return outline.count(b"0") >= 9 or (b"0" in outline and b"!" in outline)


def _candidates(text: str, title: str) -> Iterator[Secret]:
    """Spans count from the start of `text`, so those in the title are negative."""
    whole = f"{title}\n{text}"
    if not whole.isascii() and _WIDE_LETTER.search(whole):
        whole = narrowed(whole)
    labels, has_shape = find_labels(whole), _has_shape(whole)
    if not (labels or has_shape):
        return
    whole = narrowed(whole)
    body = len(title) + 1
    found = [*find_stated(whole, labels, body)]
    if has_shape:
        found += find_numbers(whole)
        found += find_formats(whole, known=found)
    for secret in found:
        yield secret._replace(start=secret.start - body, end=secret.end - body)


def find_secrets(text: str, title: str = "") -> list[Secret]:
    """The secrets in `text`, in order and never overlapping. `title` is read only for what it says of them."""
    secrets: list[Secret] = []
    certain = (secret for secret in _candidates(text, title) if secret.certain and secret.end > 0)
    for secret in sorted(certain, key=lambda secret: (secret.start, -secret.end)):
        if secrets and secret.start < secrets[-1].end:
            secrets[-1] = secrets[-1]._replace(end=max(secret.end, secrets[-1].end))
        else:
            secrets.append(secret._replace(start=max(secret.start, 0)))
    return secrets


def find_suspects(text: str, title: str = "") -> list[Secret]:
    """What in `text` only might be a secret."""
    return [secret for secret in _candidates(text, title) if not secret.certain and secret.start >= 0]


def likely_spans(text: str, title: str = "") -> list[tuple[int, int]]:
    """Where `text` has a secret or a code that looks like one. They may overlap.

    Nothing sets a secret of plain words apart from its sentence, so there the span is the whole text.
    """
    body, whole = len(title) + 1, narrowed(f"{title}\n{text}")
    codes = suspect_codes(whole, title)
    spans = [(code.start - body, code.end - body) for code in codes]
    spans += [(secret.start, secret.end) for secret in _candidates(text, title)]
    inside = {(max(start, 0), end) for start, end in spans if end > 0}
    found = sorted((start, end) for start, end in inside if any(map(str.isalnum, text[start:end])))
    return found or ([(0, len(text))] if text and hints_at_words(whole, title) else [])


def holds_secret(text: str, title: str = "") -> bool:
    """Whether the text or the title has a secret."""
    return any(secret.certain for secret in _candidates(text, title))


def might_hold_secret(text: str, title: str = "") -> bool:
    """Wider than `holds_secret`: also true for what only looks like one."""
    return any(_candidates(text, title)) or hints_at_secret(text, title)


def masked(text: str, title: str = "") -> str:
    """`text` with each secret replaced by a mask of one length."""
    parts, position = [], 0
    for secret in find_secrets(text, title):
        parts += [text[position : secret.start], MASK]
        position = secret.end
    return "".join([*parts, text[position:]])


def without_bare_codes(text: str) -> str:
    """For the brief and recall, which go to a model with every session."""
    for code in reversed(list(bare_codes(text))):
        text = text[: code.start] + MASK + text[code.end :]
    return text


def secret_values(title: str, content: str) -> set[str]:
    return {
        text[secret.start : secret.end]
        for text, label in ((title, ""), (content, title))
        for secret in find_secrets(text, label)
    }


def without_values(text: str, values: Iterable[str]) -> str:
    """Masks known secrets where a text repeats them with no label, in any case and with any spacing."""
    for value in sorted(values, key=len, reverse=True):
        if parts := re.findall(r"[^\s_-]+", value):
            text = re.sub(r"[\s_-]*".join(map(re.escape, parts)), MASK, text, flags=re.IGNORECASE)
    return text


def masked_entry(title: str, content: str) -> tuple[str, str]:
    """Also masks a secret where either text repeats it with no label."""
    if not (values := secret_values(title, content)):
        return title, content
    return without_values(masked(title), values), without_values(masked(content, title), values)


def each_text(value: Any, change: Callable[[str], str]) -> Any:
    """A JSON value with each of its texts changed, however deep. Keys stay."""
    if isinstance(value, dict):
        return {key: each_text(part, change) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [each_text(part, change) for part in value]
    return change(value) if isinstance(value, str) else value
