"""Whether a person's answer can be carried out, on the entries as they saw them."""

from collections.abc import Sequence

from jobs.core.errors import KeeperError, UsageError
from jobs.core.memory import Memory
from jobs.engine.apply import Applier
from jobs.review.backlog import cases_naming
from jobs.review.offers import merge_obstacle
from jobs.triage.planning.cases import Case, ReviewAnswer
from jobs.triage.planning.duplicates import reaches_as_far

ENTRY_ANSWERS = ("keep", "move", "archive")
PAIR_ANSWERS = ("merge", "distinct", "supersede")
_INTO_ANOTHER = ("merge", "supersede")


def named_entries(applier: Applier, answer: ReviewAnswer) -> list[Memory]:
    """The one that stays comes last."""
    keys = answer.named
    fits = len(keys) > 1 if answer.verb in PAIR_ANSWERS else answer.verb in ENTRY_ANSWERS and bool(keys)
    if not fits or bool(answer.into) != (answer.verb in _INTO_ANOTHER):
        raise UsageError("review_answer", answer=answer.verb)
    entries = [applier.store.find(key) for key in keys]
    for place, memory in enumerate(entries):
        if memory in entries[:place]:
            raise UsageError("same_entry", id=memory.id)
        if not memory.visible:
            raise KeeperError("memory_not_visible", id=memory.id)
        if memory.type == "document" and answer.verb not in ("keep", "distinct"):
            raise KeeperError("not_applied", id=memory.id, reason="not_whole")
    if answer.verb == "merge" and (obstacle := merge_obstacle(entries)):
        is_foreign = obstacle == "cannot_merge"
        raise KeeperError(obstacle if is_foreign else "not_applied", id=entries[0].id, reason=obstacle)
    if answer.verb == "supersede" and not all(_reaches(entries[-1], old) for old in entries[:-1]):
        raise KeeperError("cannot_supersede")
    return entries


def _reaches(successor: Memory, old: Memory) -> bool:
    return reaches_as_far(successor, old) and successor.sensitivity in (None, old.sensitivity)


def check_shown(applier: Applier, checked: Sequence[tuple[ReviewAnswer, list[Memory]]]) -> None:
    # An answer may name only some of the case that was shown.
    doubtful = [
        (answer, found) for answer, found in checked if answer.shown not in (None, Case.of(found).question)
    ]
    if not doubtful:
        return
    named = {entries[0].id for _, entries in doubtful}
    members = {case.question: case.members for case in cases_naming(applier.store, applier.run.ledger, named)}
    for answer, entries in doubtful:
        if not set(entries) <= set(members.get(answer.shown or "", ())):
            raise KeeperError("not_applied", id=entries[0].id, reason="changed_since")
