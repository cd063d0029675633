"""The model's ruling on a group of entries: the question, the form of the reply, and what is kept of it."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from functools import partial
from string import ascii_lowercase
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict

from jobs.core.memory import Memory, digest
from jobs.language.parts import entry_id
from jobs.ledger.answers import ModelReply
from jobs.llm.questions import Question
from jobs.triage.questions.details import numbered_sentences

# A model loses track in a larger group.
GROUP_ENTRIES, GROUP_CHARS = 8, 4000


class SameFact(NamedTuple):
    survivor: str
    details: dict[str, list[int]]  # for each other entry, the numbers of its sentences that add a detail


class GroupRuling(BaseModel):
    """One group, as the model settled it. Entries go by their `version`, and those not named are all true."""

    model_config = ConfigDict(frozen=True)

    entries: tuple[str, ...]
    same: tuple[SameFact, ...] = ()
    replaced: tuple[tuple[str, str], ...] = ()  # old, successor
    partly: tuple[tuple[str, str], ...] = ()
    unsure: bool = False


class _Same(BaseModel):
    keep: str
    drop: list[str]
    add: list[str] | None = None


class _Replacement(BaseModel):
    old: str
    by: str


class _Reply(BaseModel):
    same: list[_Same] | None = None
    replaced: list[_Replacement] | None = None
    partly: list[_Replacement] | None = None
    unsure: bool | None = None


class _Shown(NamedTuple):
    version: str
    sentences: list[str]


def version(memory: Memory, saved_on: date | None) -> str:
    """Names an entry for as long as its text and its day stay the same."""
    return digest(memory.id, memory.title, memory.content, saved_on)


def group_key(versions: Iterable[str]) -> str:
    return digest("settle", *sorted(versions))


def fit_one_question(memories: Sequence[Memory]) -> bool:
    return len(memories) <= GROUP_ENTRIES and sum(len(memory.content) for memory in memories) <= GROUP_CHARS


def group_question(entries: Sequence[tuple[Memory, date | None]]) -> Question:
    """`entries` come oldest first, each with its day of saving."""
    shown, items = {}, []
    for letter, (memory, day) in zip(ascii_lowercase, entries, strict=False):
        shown[letter] = _Shown(version(memory, day), numbered_sentences(memory))
        texts = {f"{letter}{number}": text for number, text in enumerate(shown[letter].sentences)}
        items.append({"id": letter, "saved": str(day), "sentences": texts})
    key = group_key(entry.version for entry in shown.values())
    # Kept under the newest entry, which is the likeliest to outlast the others.
    return Question(key, entry_id(entries[-1][0].id), {"entries": items}, partial(_checked, shown))


def rulings_among(answers: Mapping[str, ModelReply]) -> list[GroupRuling]:
    return [GroupRuling.model_validate(answer) for answer in answers.values() if "entries" in answer]


def _checked(shown: Mapping[str, _Shown], answer: dict[str, Any]) -> ModelReply:
    """One fault makes the whole answer "unsure": its other parts may rest on the faulty one."""
    try:
        ruling = _ruling(shown, _Reply.model_validate(answer))
    except (KeyError, ValueError):
        ruling = None
    versions = tuple(entry.version for entry in shown.values())
    return (ruling or GroupRuling(entries=versions, unsure=True)).model_dump(mode="json")


def _ruling(shown: Mapping[str, _Shown], reply: _Reply) -> GroupRuling | None:
    if reply.unsure or reply.model_fields_set.isdisjoint(("same", "replaced")):
        return None
    same = tuple(_same_fact(shown, fact) for fact in reply.same or ())
    replaced, partly = (
        tuple((shown[pair.old].version, shown[pair.by].version) for pair in pairs or ())
        for pairs in (reply.replaced, reply.partly)
    )
    # Where the reply says two things of one entry, the one that keeps more of it counts.
    facts = [{fact.survivor, *fact.details} for fact in same]
    replaced = tuple(
        (old, new)
        for old, new in replaced
        if old not in dict(partly) and not any({old, new} <= fact for fact in facts)
    )
    versions = tuple(entry.version for entry in shown.values())
    return GroupRuling(entries=versions, same=same, replaced=replaced, partly=partly)


def _same_fact(shown: Mapping[str, _Shown], fact: _Same) -> SameFact:
    details: dict[str, list[int]] = {letter: [] for letter in fact.drop if letter != fact.keep}
    for name in fact.add or ():
        letter, number = name[:1], int(name[1:])
        if number not in range(len(shown[letter].sentences)):
            raise ValueError("no such sentence")
        if letter != fact.keep:
            details[letter].append(number)
    return SameFact(shown[fact.keep].version, {shown[key].version: found for key, found in details.items()})
