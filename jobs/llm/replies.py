"""Reading a model's reply. Its reasoning is never an answer, nor is any part of a reply that was cut off."""

import json
import re
from dataclasses import dataclass
from typing import Any, Literal

from jobs.llm.failures import ModelFailure

MAX_REPLY_BYTES = 2_000_000
MAX_TOKEN_COUNT = 100_000_000

_TAG = r"(?:\w{1,10}:)?(?:think|thinking|thought|reasoning|analysis)"
_REASONING_OPENS = re.compile(rf"<{_TAG}>|\[think\]|◁think▷|<\|channel\|>analysis", re.IGNORECASE)
_REASONING_CLOSES = re.compile(rf"</{_TAG}>|\[/think\]|◁/think▷|<\|channel\|>final", re.IGNORECASE)
_FENCE = re.compile(r"```(?:json)?", re.IGNORECASE)
_JSON_BEGINS = re.compile(r'(?:\[\s*+)?\{\s*+"')

Numbered = dict[int, dict[str, Any]]


@dataclass(frozen=True)
class Completion:
    text: str
    prompt_tokens: int
    completion_tokens: int
    ended: Literal["whole", "cut_off", "refused"] = "whole"
    by_ollama: bool = False


def token_count(value: object) -> int:
    """0 for a figure that cannot be true."""
    return int(value) if isinstance(value, int | float) and 0 <= value <= MAX_TOKEN_COUNT else 0


def read_answers(completion: Completion, items: int) -> Numbered:
    """The answers to a request of so many items, or the failure that leaves it with none."""
    if completion.ended != "whole":
        raise ModelFailure("cut_off" if completion.ended == "cut_off" else "content_refused")
    if not completion.text.strip():
        raise ModelFailure("blank_reply")
    values = _json_values(completion.text)
    answers = {number: answer for number, answer in _numbered(values).items() if 1 <= number <= items}
    has_the_form = any(value == [] or (isinstance(value, dict) and "answers" in value) for value in values)
    if not (answers if items else has_the_form):
        raise ModelFailure("bad_reply", refusal=True)
    return answers


def _json_values(text: str) -> list[Any]:
    # A reply that is all JSON has no reasoning, though a rewritten memory in it may speak of <think>.
    bare = text.strip().removeprefix("```json").strip("`")
    try:
        return [json.loads(bare)]
    except (ValueError, RecursionError):
        text = _REASONING_CLOSES.split(text)[-1]  # some templates open the reasoning in the prompt
    if _REASONING_OPENS.search(text):
        raise ModelFailure("cut_off")
    decoder = json.JSONDecoder()
    values, prose, position = [], [], 0
    while begun := _JSON_BEGINS.search(text, position):
        prose.append(text[position : begun.start()])
        try:
            value, position = decoder.raw_decode(text, begun.start())
        except (ValueError, RecursionError):
            # Nothing is picked out of broken JSON: a part of an answer can mean something else.
            raise ModelFailure("cut_off") from None
        values.append(value)
    if _FENCE.sub("", "".join([*prose, text[position:]])).strip(", \r\n\t"):
        # Amid prose, a lone answer may be the model thinking aloud.
        return [value for value in values if isinstance(value, list) or "n" not in value]
    return values


def _numbered(values: list[Any]) -> Numbered:
    answers: Numbered = {}
    contradicted = set()
    for item in (item for value in values for item in _items(value) if isinstance(item, dict)):
        label = item.get("n")
        if not (isinstance(label, int | str) and re.fullmatch("[0-9]{1,5}", str(label))):
            continue
        if answers.setdefault(int(label), item) != item:
            contradicted.add(int(label))
    return {number: item for number, item in answers.items() if number not in contradicted}


def _items(value: object) -> list[Any]:
    """Only the top level counts: an answer may hold numbered objects of its own."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else []
    if "n" in value:
        return [value]
    parts = [value["answers"]] if "answers" in value else list(value.values())
    if len(parts) != 1:
        return []
    return parts[0] if isinstance(parts[0], list) else parts
