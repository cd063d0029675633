"""An automatic run that would put much of the store away waits for a person."""

from jobs.core.memory import Decision
from jobs.engine.run import Run
from jobs.ledger.records import ARCHIVING_ACTIONS
from jobs.triage.planning.cases import Case
from jobs.triage.planning.plan import Plan
from jobs.wording.catalogue import say

HOLD_ABOVE_SHARE = 0.25
HOLD_ABOVE_COUNT = 50


def hold_if_sweeping(run: Run, plan: Plan, visible: int) -> None:
    """If so, the plan's changes become cases."""
    earlier, planned = _archives(run.decisions), _archives(plan.changes)
    if run.trigger == "manual" or earlier + planned <= max(
        HOLD_ABOVE_COUNT, HOLD_ABOVE_SHARE * (visible + earlier)
    ):
        return
    run.result = "held"
    run.emit("triage.held", "error", archives=planned, visible=visible, message=say("en", "warning.held"))
    originals = {d.memory: d.before for d in reversed(plan.changes) if d.before}
    plan.cases = [case for case in plan.cases if not any(memory.id in originals for memory in case.members)]
    plan.remarks = [decision for decision in plan.remarks if decision.memory not in originals]
    plan.cases += [
        Case(originals[d.memory], originals.get(d.into or ""), f"held_{d.action}")
        for d in plan.changes
        if d.action != "keep"
    ]
    plan.changes = []


def _archives(decisions: list[Decision]) -> int:
    return sum(decision.action in ARCHIVING_ACTIONS for decision in decisions)
