"""Pins: entries that triage, purge and the model leave alone."""

from jobs.core.errors import KeeperError
from jobs.core.memory import remark
from jobs.engine.apply import writing
from jobs.engine.keeper import Keeper
from jobs.engine.run import Run, start_run


def pin(keeper: Keeper, memory_id: str) -> Run:
    with start_run(keeper, "pin") as run, writing(run) as applier:
        memory = applier.store.find(memory_id)
        run.ledger.choices.add("pinned", [memory.id], keeper.now())
        run.ledger.seen.update_cases(run.ledger.seen.cases_of([memory.id]))
        applier.apply([remark(memory, "keep", "user", "pinned")])
    return run


def unpin(keeper: Keeper, memory_id: str) -> Run:
    with start_run(keeper, "pin") as run, writing(run) as applier:
        memory = applier.store.find(memory_id)
        if not run.ledger.choices.unpin(memory.id):
            raise KeeperError("not_pinned", id=memory.id)
        run.ledger.seen.forget([memory.id])  # so that the next triage takes it for new
        applier.apply([remark(memory, "keep", "user", "unpinned")])
    return run
