"""A person settles open cases and pins entries. Their answers are remembered for good."""

from dataclasses import dataclass, replace

from jobs.apply import writing
from jobs.errors import KeeperError, UsageError
from jobs.keeper import Keeper
from jobs.ledger.seen import OpenCase
from jobs.model import Decision, Memory, change, remark
from jobs.run import Run, start_run
from jobs.triage.duplicates import merge_group
from jobs.triage.merge import merge
from jobs.triage.plan import Case

ENTRY_ANSWERS = ("keep", "move", "archive")
PAIR_ANSWERS = ("merge", "distinct")


@dataclass(frozen=True)
class Backlog:
    total: int
    cases: list[Case]


def backlog(keeper: Keeper, limit: int = -1, offset: int = 0) -> Backlog:
    """Open cases with their entries as they are now, pairs first."""
    with keeper.store() as store, keeper.ledger() as ledger:
        records = ledger.seen.open_cases(limit, offset)
        memories = store.by_id({key for record in records for key in record[:2]})
        total = ledger.seen.backlog()
    visible = {key: memory for key, memory in memories.items() if memory.visible}
    cases = [
        Case(visible[record.memory], visible.get(record.other), record.reason)
        for record in records
        if record.memory in visible and (not record.other or record.other in visible)
    ]
    return Backlog(total - (len(records) - len(cases)), cases)


def settle(keeper: Keeper, answer: str, memory_id: str, other_id: str = "", shown: str | None = None) -> Run:
    """`merge` folds the first entry into the other. `shown` is the case's `question` as the person saw it."""
    if answer not in (PAIR_ANSWERS if other_id else ENTRY_ANSWERS):
        raise UsageError("review_answer", answer=answer)
    with start_run(keeper, "review") as run, writing(run) as applier:
        memory = applier.store.find(memory_id)
        other = applier.store.find(other_id) if other_id else None
        if other and other.id == memory.id:
            raise UsageError("same_entry", id=memory.id)
        for entry in filter(None, (memory, other)):
            if not entry.visible:
                raise KeeperError("memory_not_visible", id=entry.id)
        if shown not in (None, Case(memory, other, "").question):
            raise KeeperError("not_applied", id=memory.id, reason="changed_since")
        if other and answer == "distinct":
            run.ledger.choices.add_distinct(memory.id, other.id, keeper.now())
        elif answer == "keep":
            run.ledger.choices.add("kept", [memory.id], keeper.now())
        if not applier.apply(_decisions(answer, memory, other)):
            raise KeeperError("not_applied", id=memory.id, reason=run.skipped[memory.id])
        cases = run.ledger.seen.cases_of([memory.id])
        run.ledger.seen.update_cases([case for case in cases if _closes(case, answer, memory, other)])
    return run


def _decisions(answer: str, memory: Memory, other: Memory | None) -> list[Decision]:
    if answer in ("keep", "distinct"):
        return [
            remark(memory, "keep", "user", "distinct" if other else "reviewed", other.id if other else None)
        ]
    if memory.type == "document":
        raise KeeperError("not_applied", id=memory.id, reason="not_whole")
    if other is None:
        after = replace(memory, type="project") if answer == "move" else replace(memory, archived=True)
        return [change(memory, after, "move" if answer == "move" else "archive", "user", "reviewed")]
    if merge_group(memory) != merge_group(other) or memory.stub or other.stub:
        raise KeeperError("cannot_merge")
    if memory.has_template_braces or other.has_template_braces:
        raise KeeperError("not_applied", id=memory.id, reason="template_braces")
    return merge(other, [memory], "user", "reviewed")


def _closes(case: OpenCase, answer: str, memory: Memory, other: Memory | None) -> bool:
    if answer == "distinct":
        return other is not None and other.id in case[:2]
    return answer != "keep" or not case.other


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
        applier.apply([remark(memory, "keep", "user", "unpinned")])
    return run
