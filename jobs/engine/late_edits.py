"""Bringing back an entry that we archived, and into which mneme has since merged a person's edit."""

from dataclasses import replace
from datetime import timedelta

from jobs.core.clock import from_iso
from jobs.core.memory import Decision, Memory, change
from jobs.engine.apply import Applier
from jobs.mneme.mirror.folder import is_only_archived

# mneme reads its clock once for the history, and once more for the row.
_ONE_WRITE = timedelta(seconds=1)
_LAST_EDITS = """SELECT id, json_extract(content_history, '$[0].updated_at') FROM memories
                 WHERE archived AND json_valid(content_history)
                 AND json_extract(content_history, '$[0].source') = 'human_override'"""


def bring_back_late_edits(applier: Applier) -> list[Decision]:
    store = applier.store
    if "content_history" not in store.columns or not (edited_at := dict(store.query(_LAST_EDITS))):
        return []
    archived_at = applier.run.ledger.decisions.effects("archived")
    return applier.apply(
        [
            change(memory, replace(memory, archived=False), "keep", "user", "hand_edit")
            for memory in store.some(edited_at.keys() & archived_at.keys()).memories
            if is_only_archived(memory)
            and _is_last_write(str(edited_at[memory.id]), archived_at[memory.id], memory)
        ]
    )


def _is_last_write(edited_at: str, archived_at: str, memory: Memory) -> bool:
    """After a later write, it may be the person who has archived it."""
    edited, written = from_iso(edited_at), from_iso(memory.updated_at)
    return bool(edited and written and archived_at < edited_at and written - edited < _ONE_WRITE)
