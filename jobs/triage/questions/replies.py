"""The usable part of a model's reply. What makes no sense counts as "unsure", so that it is not paid for twice."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from jobs.core.memory import Memory
from jobs.ledger.answers import ModelReply
from jobs.triage.questions.details import numbered_sentences
from jobs.triage.questions.judgements import GroupRuling, SameFact


def checked_verdict(
    entries: Mapping[str, Memory], versions: Mapping[str, str], reply: dict[str, Any]
) -> ModelReply:
    """One fault voids the whole group's answer: its other parts may rest on the faulty one."""
    try:
        verdict = (
            _verdict(entries, versions, reply)
            if reply.keys() & {"same", "replaced"} and not reply.get("unsure")
            else None
        )
    except (KeyError, TypeError, ValueError):
        verdict = None
    return asdict(verdict or GroupRuling(tuple(versions.values()), unsure=True))


def _verdict(
    entries: Mapping[str, Memory], versions: Mapping[str, str], reply: dict[str, Any]
) -> GroupRuling:
    same = tuple(_same_fact(entries, versions, fact) for fact in reply.get("same") or ())
    replaced, partly = (
        tuple((versions[pair["old"]], versions[pair["by"]]) for pair in reply.get(name) or ())
        for name in ("replaced", "partly")
    )
    # Where the reply says two things of one entry, the one that keeps more of it counts.
    facts = [{fact.survivor, *fact.details} for fact in same]
    replaced = tuple(
        (old, new)
        for old, new in replaced
        if old not in dict(partly) and not any({old, new} <= fact for fact in facts)
    )
    return GroupRuling(tuple(versions.values()), same, replaced, partly)


def _same_fact(entries: Mapping[str, Memory], versions: Mapping[str, str], fact: dict[str, Any]) -> SameFact:
    survivor = fact["keep"]
    details: dict[str, list[int]] = {letter: [] for letter in fact["drop"] if letter != survivor}
    for name in fact.get("add") or ():
        letter, number = name[:1], int(name[1:])
        if number not in range(len(numbered_sentences(entries[letter]))):
            raise ValueError("no such sentence")
        if letter != survivor:
            details[letter].append(number)
    return SameFact(versions[survivor], {versions[key]: found for key, found in details.items()})
