"""Whether a person's answer can be carried out, on the entries as they saw them."""

from collections.abc import Sequence

from jobs.core.errors import KeeperError, UsageError
from jobs.core.memory import Memory
from jobs.engine.apply import Applier
from jobs.language.parts import dated_parts, entry_id
from jobs.language.timing.saving import saving_of
from jobs.review.backlog import cases_naming
from jobs.review.offers import merge_obstacle
from jobs.triage.inputs import savings_of
from jobs.triage.planning.cases import Case, ReviewAnswer
from jobs.triage.planning.duplicates import reaches_as_far

ENTRY_ANSWERS = ("keep", "move", "archive", "forget")
PAIR_ANSWERS = ("merge", "distinct", "supersede")
_PART_ANSWERS = ("archive", "distinct", "supersede")
_INTO_ANOTHER = ("merge", "supersede")

Checked = tuple[ReviewAnswer, list[Memory]]  # with the entries or parts that it names


def named_entries(applier: Applier, answer: ReviewAnswer) -> list[Memory]:
    """The one that stays comes last."""
    keys = answer.named
    fits = len(keys) > 1 if answer.verb in PAIR_ANSWERS else answer.verb in ENTRY_ANSWERS and bool(keys)
    if not fits or bool(answer.into) != (answer.verb in _INTO_ANOTHER):
        raise UsageError("review_answer", answer=answer.verb)
    entries = [applier.store.find(entry_id(key)) for key in keys]
    if answer.names_parts:
        entries = _named_parts(applier, answer, entries)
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


def _named_parts(applier: Applier, answer: ReviewAnswer, entries: list[Memory]) -> list[Memory]:
    if answer.verb not in _PART_ANSWERS or len(set(entries)) > 1:
        raise UsageError("part_answer")
    memory = entries[0]
    if memory.stub:
        raise KeeperError("not_applied", id=memory.id, reason="not_whole")
    saving = savings_of(applier.store, applier.run.ledger, [memory]).get(memory.id) or saving_of(memory)
    parts = {part.id: part for part in dated_parts(memory, saving.opening) if part.id != memory.id}
    wanted = [memory.id + key.removeprefix(entry_id(key)) for key in answer.named]
    if missing := [key for key in wanted if key not in parts]:
        raise KeeperError("part_unknown", id=missing[0])
    return [parts[key] for key in wanted]


def _reaches(successor: Memory, old: Memory) -> bool:
    return reaches_as_far(successor, old) and successor.sensitivity in (None, old.sensitivity)


def check_shown(applier: Applier, checked: Sequence[Checked]) -> None:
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
