"""From a unit of decisions to its writes, given the rows as they are now."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from jobs.core.memory import Decision
from jobs.mneme.rows import Change, MalformedRow, Row, to_change, to_memory, version_of

_PLACE_FIELDS = ("agent_scope", "workspace_scope", "sensitivity", "stub", "disposed")


def changes_for(
    unit: Sequence[Decision], rows: Mapping[str, Row], now: str, columns: Collection[str]
) -> list[Change] | None:
    """None if any of its rows has changed since the decisions were made."""
    if not all(is_as_planned(decision, rows.get(decision.memory)) for decision in unit):
        return None
    return [to_change(_dated(d, unit, rows), rows.get(d.memory), now, columns) for d in unit]


def is_as_planned(decision: Decision, row: Row | None) -> bool:
    """Whether `row` is still the entry that `decision` was made on."""
    if decision.before is None or row is None:
        return decision.before is None and row is None
    try:
        found = to_memory(row)
    except MalformedRow:
        return False
    planned = decision.before
    # Age is what condemns a row, so a purge also minds the time.
    same_time = decision.after is not None or found.updated_at == planned.updated_at
    same_place = all(getattr(found, name) == getattr(planned, name) for name in _PLACE_FIELDS)
    return found.state == planned.state and same_time and same_place


def _dated(decision: Decision, unit: Sequence[Decision], rows: Mapping[str, Row]) -> Decision:
    """A merge's survivor takes over its newest member's place in mneme's prompt."""
    if not (decision.reason == "merge_keeper" and decision.before and decision.after):
        return decision
    newest = max(version_of(rows[member.memory]) for member in unit if member.memory in rows)
    before = replace(decision.before, updated_at=version_of(rows[decision.memory]))
    return replace(decision, before=before, after=replace(decision.after, updated_at=newest))
