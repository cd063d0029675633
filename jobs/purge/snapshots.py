"""Purged entries by id, for titles in the history."""

from collections.abc import Collection

from jobs.core.memory import Memory
from jobs.engine.keeper import Keeper
from jobs.engine.removed import removed_entries
from jobs.ledger.database import Ledger


def purged_entries(
    keeper: Keeper, ledger: Ledger, ids: Collection[str] | None = None, text: str = ""
) -> dict[str, Memory]:
    """`text` is part of a title, a body or an id."""
    found, word = [entry.memory for entry in removed_entries(keeper, ledger, ids)], text.casefold()
    return {m.id: m for m in found if word in f"{m.title}\n{m.content}\n{m.id}".casefold()}
