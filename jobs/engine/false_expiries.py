"""Bringing back what triage archived as over, on a day that has yet to come."""

from dataclasses import replace
from datetime import timedelta

from jobs.core.clock import to_iso
from jobs.core.memory import Decision, change
from jobs.engine.apply import Applier

_REASONS_OF_TIME = ("expired", "passing")
# Clocks are corrected by less than this all the time.
_DRIFT = timedelta(minutes=10)


def bring_back_false_expiries(applier: Applier) -> list[Decision]:
    """An entry that is over by the right time as well is archived again by the pass that follows."""
    keeper, decisions = applier.run.keeper, applier.run.ledger.decisions
    soon = to_iso(keeper.clock() + _DRIFT)
    numbers = {
        memory: number
        for number, memory, action, reason in reversed(decisions.standing_since(soon))
        if action == "archive" and reason in _REASONS_OF_TIME
    }
    if not numbers:
        return []
    archived_at, records = decisions.effects("archived"), decisions.by_id(numbers.values())
    done = applier.apply(
        [
            change(
                memory,
                replace(memory, archived=False),
                "restore",
                "rule",
                "clock_was_wrong",
                undoes=record.id,
            )
            for memory in applier.store.some(numbers).memories
            if (record := records[numbers[memory.id]]).ts == archived_at.get(memory.id)
            and (record.left and record.left.state == memory.state)
            # With a clock that reads earlier than the entry was saved, it is the present time that is wrong.
            and memory.created_at <= soon
        ]
    )
    if not applier.run.dry_run:
        decisions.forget_effects(
            [decision.memory for decision in done]
        )  # or it would count as a person's restore
    return done
