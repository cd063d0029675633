"""The decisions that leave one entry in place of several."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from jobs.core.memory import Action, Decider, Decision, Memory, change
from jobs.language.compare.differences import says_all
from jobs.language.compare.titles import title_holds_a_fact
from jobs.language.gist import Gist
from jobs.language.text import fold
from jobs.language.weaving import combined_text

# mneme gives the prompt's slots to the earlier of these.
_TYPES_BY_REACH = ("preference", "decision", "project")
# Below this, mneme puts only preferences and summaries in the prompt.
_LEAST_INJECTED = 3


def merge(survivor: Memory, members: Sequence[Memory], by: Decider, reason: str) -> list[Decision]:
    """One unit that loses no statement: the survivor's new state first, then each member's archiving."""
    texts: list[str] = []
    for member in members:
        if not says_all(Gist(survivor), Gist(member)):
            known = "\n".join([survivor.title, survivor.content, *texts])
            texts += [member.title] if title_holds_a_fact(Gist(member), fold(known)) else []
            texts.append(member.content)
    return gather_into(survivor, members, texts, by, reason)


def gather_into(
    survivor: Memory, members: Sequence[Memory], texts: Iterable[str], by: Decider, reason: str
) -> list[Decision]:
    """As `merge`, but the survivor gains only what is new in `texts`. The members keep their wording in the archive."""
    content = combined_text(survivor.content, *texts)
    everyone = survivor, *members
    types = {memory.type for memory in everyone}
    merged = replace(
        survivor,
        type=next((kind for kind in _TYPES_BY_REACH if kind in types), survivor.type),
        content=content,
        tags=tuple(dict.fromkeys(tag for memory in everyone for tag in memory.tags)),
        importance=max(memory.importance for memory in everyone),
        updated_at=max(memory.updated_at for memory in everyone),
    )
    return _unit(change(survivor, merged, "keep", by, "merge_keeper"), members, "merge", reason)


def supersede(successor: Memory, old: Sequence[Memory], by: Decider, reason: str) -> list[Decision]:
    """One unit: the successor, with its text as it is and as much weight as they had, then their archiving."""
    raised = replace(successor, importance=max(memory.importance for memory in (successor, *old)))
    if successor.type != "preference" and any(memory.type == "preference" for memory in old):
        raised = replace(raised, importance=max(raised.importance, _LEAST_INJECTED))
    return _unit(change(successor, raised, "keep", by, "successor"), old, "supersede", reason)


def _unit(staying: Decision, going: Sequence[Memory], action: Action, reason: str) -> list[Decision]:
    unit = f"{action} {going[0].id}"
    return [
        replace(staying, unit=unit),
        *(
            change(
                memory,
                replace(memory, archived=True),
                action,
                staying.by,
                reason,
                into=staying.memory,
                unit=unit,
            )
            for memory in going
        ),
    ]
