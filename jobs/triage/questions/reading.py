"""The model's one reading of an entry: the question, the form of the reply, and what is kept of it."""

import re
from collections.abc import Mapping
from datetime import date
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from jobs.core.memory import Memory, digest
from jobs.ledger.answers import ModelReply
from jobs.llm.questions import Question

Kind = Literal["lasting", "project", "unsure", "passing", "junk"]
_LONGEST_LASTING_FIRST: tuple[Kind, ...] = "lasting", "project", "unsure", "passing", "junk"
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MAX_TOPIC_WORDS = 10
_MAX_CUES = 32
_REPLY_TOKENS = 110
_TOPIC_WORD = re.compile(r"[^\W_]{2,24}")
_CUE = re.compile(r"[^\W_]{1,24}")
# Ends the key of an answer that was asked for its rank and cues. Earlier releases asked for neither.
_WITH_CUES = "+cues"


class Nature(BaseModel):
    """One entry, as the model read it."""

    model_config = ConfigDict(frozen=True)

    kind: Kind
    ends: date | None = None
    topic: tuple[str, ...] = ()
    rank: int | None = None  # 1: always needed; 2: lasting and personal; 3: one project's, or passing
    cues: tuple[str, ...] | None = None  # None if the model has yet to be asked for them

    def joined(self, member: "Nature | None") -> "Nature":
        """A survivor lasts as long, and ranks as high, as any entry merged into it."""
        member = member or Nature(kind="unsure")
        cues = (
            None if self.cues is None else tuple(dict.fromkeys(self.cues + (member.cues or ())))[:_MAX_CUES]
        )
        return Nature(
            kind=min(self.kind, member.kind, key=_LONGEST_LASTING_FIRST.index),
            ends=max(self.ends, member.ends) if self.ends and member.ends else None,
            topic=self.topic,
            rank=min(filter(None, (self.rank, member.rank)), default=None),
            cues=cues,
        )


def _as_text(words: object) -> str:
    return " ".join(map(str, words if isinstance(words, list) else [words or ""])).lower()


def _as_day(text: Any) -> date | None:
    return date.fromisoformat(str(text)) if text else None


class _Reply(BaseModel):
    kind: Kind
    ends: Annotated[date | None, BeforeValidator(_as_day)] = None
    topic: Annotated[str, BeforeValidator(_as_text)] = ""
    rank: Annotated[
        int | None, BeforeValidator(lambda rank: rank if str(rank) in ("1", "2", "3") else None)
    ] = None
    cues: Annotated[str, BeforeValidator(_as_text)] = ""


def reading_key(memory: Memory, saved_on: date | None) -> str:
    """The day is part of it, because "tomorrow" saved on two days means two things."""
    return digest("read", memory.title, memory.content, saved_on)


def reading_question(memory: Memory, saved_on: date | None) -> Question:
    saved = f"{saved_on} {_WEEKDAYS[saved_on.weekday()]}" if saved_on else "unknown"
    entry = {"saved": saved, "title": memory.title, "content": memory.content}
    return Question(
        reading_key(memory, saved_on) + _WITH_CUES,
        memory.id,
        {"entry": entry},
        _checked,
        reply_tokens=_REPLY_TOKENS,
    )


def natures_among(answers: Mapping[str, ModelReply]) -> dict[str, Nature]:
    """By `reading_key`. Of two answers the later counts, unless it is unsure."""
    natures: dict[str, Nature] = {}
    for question, answer in answers.items():
        if "kind" in answer:
            key, nature = question.removesuffix(_WITH_CUES), Nature.model_validate(answer)
            natures[key] = _updated(natures[key], nature) if key in natures else nature
    return natures


def refused_among(answers: Mapping[str, ModelReply]) -> set[str]:
    return {question.removesuffix(_WITH_CUES) for question, answer in answers.items() if answer.get("parked")}


def as_answer(key: str, nature: Nature) -> tuple[str, ModelReply]:
    """The question and answer under which a survivor's inherited reading is kept."""
    return key if nature.cues is None else key + _WITH_CUES, nature.model_dump(mode="json")


def _updated(earlier: Nature, later: Nature) -> Nature:
    if later.kind != "unsure" or earlier.cues is not None:
        return later
    return earlier.model_copy(update={"rank": later.rank, "cues": later.cues})


def _checked(answer: dict[str, Any]) -> ModelReply:
    """What makes no sense counts as "unsure", so that it is not paid for twice."""
    try:
        reply = _Reply.model_validate(answer)
    except ValidationError:
        reply = _Reply(kind="unsure")
    return Nature(
        kind=reply.kind,
        ends=reply.ends,
        topic=tuple(dict.fromkeys(_TOPIC_WORD.findall(reply.topic)))[:_MAX_TOPIC_WORDS],
        rank=reply.rank,
        cues=tuple(dict.fromkeys(_CUE.findall(reply.cues)))[:_MAX_CUES],
    ).model_dump(mode="json")
