"""A question for the model, and how questions are packed into requests."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from jobs.confidential.finding import might_hold_secret
from jobs.core.encoding import to_bytes
from jobs.ledger.answers import ModelReply

BATCH_CHARS = 30_000
# A longer reply would pass many models' limit on output, or the timeout.
BATCH_REPLY_TOKENS = 2500
PARKED: ModelReply = {"parked": True}


@dataclass(frozen=True)
class Question:
    key: str  # a digest of all that the answer depends on
    memory: str
    data: dict[str, Any]
    check: Callable[[dict[str, Any]], ModelReply | None]  # the usable part of a reply, if any
    reply_tokens: int = 0  # about how long its answer is
    rewrites: bool = False  # its answer is text for the store, so masked codes are put back in it


@dataclass
class Asked:
    answers: dict[str, ModelReply] = field(default_factory=dict)
    stopped: str | None = None  # why some questions were not put


def distinct(questions: Iterable[Question]) -> list[Question]:
    return list({question.key: question for question in questions}.values())


def is_confidential(value: object) -> bool:
    """Whether any text in it, however deep, might hold a secret."""
    if isinstance(value, str):
        return might_hold_secret(value)
    if isinstance(value, dict):
        # A title such as "Wi-Fi password" makes a secret of a bare value, so neighbours are also read together.
        texts = [part for part in value.values() if isinstance(part, str)]
        if any(might_hold_secret(text, title) for title, text in pairwise(texts)):
            return True
        value = list(value.values())
    return isinstance(value, list | tuple) and any(map(is_confidential, value))


def estimate_tokens(value: object) -> int:
    """On the high side: a token for each Chinese character, or for three letters."""
    return len(to_bytes(json.dumps(value, ensure_ascii=False))) // 3


def batched(questions: Iterable[Question], size: int, window: int | None) -> list[list[Question]]:
    """Items get half of a model's window of tokens, and the instructions and the reply get the rest."""
    batches: list[list[Question]] = []
    chars = tokens = reply_tokens = 0
    most_reply_tokens = min(BATCH_REPLY_TOKENS, window // 4) if window else BATCH_REPLY_TOKENS
    for question in questions:
        own_chars, own_tokens = len(str(question.data)), estimate_tokens(question.data)
        chars, tokens = chars + own_chars, tokens + own_tokens
        reply_tokens += question.reply_tokens
        overflows = (
            chars > BATCH_CHARS or reply_tokens > most_reply_tokens or (window and tokens > window / 2)
        )
        if not batches or len(batches[-1]) == size or overflows:
            batches.append([])
            chars, tokens, reply_tokens = own_chars, own_tokens, question.reply_tokens
        batches[-1].append(question)
    return batches
