"""Guarded writes, in transactions short enough that DSH, which freezes while it waits, does not notice."""

import time
from collections.abc import Callable, Iterator, Sequence

from jobs.core.errors import KeeperError
from jobs.mneme.references import References
from jobs.mneme.rows import Change
from jobs.mneme.store import PERSONA_KEY, Store
from jobs.mneme.writing.operations import (
    Batch,
    Delete,
    Increment,
    Insert,
    Operation,
    Outcome,
    Require,
    Update,
)

HOLD_SECONDS = 0.008
# SQLite's busy handler sleeps up to 25 ms between its first tries; a shorter gap could starve mneme.
GAP_SECONDS = 0.03
# No real attribute ends at this time, so the store alone shows which ones a persona switch closed.
CLOSED_BY_US = "1970-01-01T00:00:00.000Z"
_FIRST_BATCH_UNITS = 25
_MAX_BATCH_UNITS = 200


def write_changes(store: Store, units: Sequence[Sequence[Change]], scrub: bool = False) -> list[Outcome]:
    """Apply each unit whole or not at all. For each, give None or the reason why it was skipped."""
    references = References(store)

    def drops(part: slice) -> list[Operation]:
        deleted = [change.id for unit in units[part] for change in unit if change.values is None]
        return references.drops(deleted) if deleted else []

    return _commit(store, [list(_operations(store, references, unit)) for unit in units], drops, scrub)


def write_operations(
    store: Store, units: Sequence[Sequence[Operation]], scrub: bool = False
) -> list[Outcome]:
    """As `write_changes`, for rows of any table."""
    return _commit(store, units, lambda part: [], scrub)


def write_setting(store: Store, key: str, value: str | None) -> None:
    """None removes the setting."""
    if not store.columns_of("user_settings"):
        raise KeeperError("not_a_store", path=store.path, missing="user_settings")
    unit: list[Operation] = [Delete("user_settings", {"key": key})]
    if value is not None:
        unit.append(Insert("user_settings", {"key": key, "value": value}))
    if write_operations(store, [unit]) != [None]:
        raise KeeperError("setting_refused", path=store.path, key=key)


def write_persona(store: Store, name: str | None) -> None:
    write_setting(store, PERSONA_KEY, name or None)


def _commit(
    store: Store,
    units: Sequence[Sequence[Operation]],
    closing: Callable[[slice], list[Operation]],
    scrub: bool,
) -> list[Outcome]:
    counts_writes = "generation" in store.columns_of("mirror_state")
    count = [Increment("mirror_state", {"id": "main"}, "generation")] if counts_writes else []
    outcomes: list[Outcome] = []
    size = _FIRST_BATCH_UNITS
    while len(outcomes) < len(units):
        part = slice(len(outcomes), len(outcomes) + size)
        receipt = store.commit(Batch(units[part], [*closing(part), *count], scrub))
        outcomes += receipt.outcomes
        fitting = int(len(receipt.outcomes) * HOLD_SECONDS / max(receipt.held_seconds, 1e-6))
        size = max(1, min(fitting, _MAX_BATCH_UNITS))
        time.sleep(GAP_SECONDS)
    return outcomes


def _operations(store: Store, references: References, unit: Sequence[Change]) -> Iterator[Operation]:
    for change in unit:
        yield Require("memories", {"id": change.id} | change.guard, present=change.before is not None)
    for change in unit:
        if change.values is None:
            yield from references.guards(change.id)
            yield Delete("memories", {"id": change.id})
        elif change.before is None:
            yield Insert("memories", {k: v for k, v in change.values.items() if k in store.columns})
            yield from references.restorations(change.id, change.references)
        elif change.values:
            yield Update("memories", {"id": change.id}, change.values)
        if change.hides is not None and "valid_until" in store.columns_of("entity_attrs"):
            now, was = (CLOSED_BY_US, None) if change.hides else (None, CLOSED_BY_US)
            yield Update("entity_attrs", {"memory_id": change.id, "valid_until": was}, {"valid_until": now})
