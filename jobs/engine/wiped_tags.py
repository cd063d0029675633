"""Putting back tags that mneme replaced: a persona's, and the marker on a hidden row."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from jobs.core.memory import HIDDEN_TAG, PERSONA_PREFIX, Decision, Memory, change, digest
from jobs.engine.apply import Applier
from jobs.ledger.database import Ledger
from jobs.ledger.seen import Owner
from jobs.mneme.store import Store


def plan_wiped_tags(store: Store, ledger: Ledger) -> list[Decision]:
    """A same-title save changes the content and replaces the tags. A person's retagging leaves the content."""
    owners = ledger.seen.owners()
    decisions = []
    for memory in store.some(owners.keys()).memories:
        was = owners[memory.id]
        lost_marker = was.hidden and memory.archived and memory.forgotten and not memory.hidden
        lost_personas = not memory.personas and (lost_marker or digest(memory.content) != was.content_digest)
        lost = [PERSONA_PREFIX + name for name in was.personas] if lost_personas else []
        if lost or lost_marker:
            tagged = replace(memory, tags=(*memory.tags, *lost, *([HIDDEN_TAG] if lost_marker else [])))
            decisions.append(change(memory, tagged, "tag", "rule", "tag_wiped"))
    return decisions


def repair_tags(applier: Applier) -> list[Decision]:
    return applier.apply(plan_wiped_tags(applier.store, applier.run.ledger))


def remember_owners(memories: Iterable[Memory], ledger: Ledger, unsettled: Collection[str] = ()) -> None:
    owners = {m.id: Owner(sorted(m.personas), digest(m.content), m.hidden) for m in memories if m.personas}
    ledger.seen.set_owners(
        {key: was for key, was in ledger.seen.owners().items() if key in unsettled} | owners
    )
