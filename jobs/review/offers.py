"""The answers that a case can take."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from jobs.core.memory import Memory
from jobs.language.compare.differences import says_the_opposite
from jobs.language.gist import Gist
from jobs.language.timing.reading import ANY_MONDAY, read_timing
from jobs.language.weaving import gains
from jobs.ledger.queue import ASKS_TO_FORGET, PARTS
from jobs.triage.planning.cases import Case, ReviewAnswer
from jobs.triage.planning.draft import ROUTED_TYPES
from jobs.triage.planning.duplicates import audience, survivor_rank
from jobs.triage.planning.merge import merge


def offered(case: Case) -> list[ReviewAnswer]:
    """Only answers that can succeed."""
    entries, shown = case.entries, case.question
    ids = tuple(memory.id for memory in entries)
    answers = [ReviewAnswer("distinct" if case.other else "keep", ids, shown=shown)]
    if case.reason == ASKS_TO_FORGET:
        each = [(key,) for key in ids] if case.other else []
        return [ReviewAnswer("forget", some, shown=shown) for some in (ids, *each)] + answers
    if case.other:
        answers += [ReviewAnswer("supersede", _without(ids, key), key, shown) for key in reversed(ids)]
    if case.reason not in PARTS:
        answers += _for_whole_entries(case)
    elif len(ids) > 2:
        answers += [ReviewAnswer("archive", (key,), shown=shown) for key in ids]
    if case.suggestion and case.suggestion not in answers:
        answers.insert(0, case.suggestion)
    return answers


def merged_preview(case: Case, answer: ReviewAnswer) -> Memory:
    by_id = {memory.id: memory for memory in case.members}
    survivor = by_id[answer.into]
    return merge(survivor, [by_id[key] for key in answer.ids], "user", "reviewed")[0].after or survivor


def merge_gains(case: Case, answer: ReviewAnswer) -> list[str]:
    """The passages that the survivor's text gains."""
    before = next(memory for memory in case.members if memory.id == answer.into)
    return gains(before.content, merged_preview(case, answer).content)


def merge_obstacle(entries: Sequence[Memory]) -> str | None:
    if len({audience(memory) for memory in entries}) > 1 or any(
        m.stub or m.type == "document" for m in entries
    ):
        return "cannot_merge"
    return "template_braces" if any(memory.has_template_braces for memory in entries) else None


def would_garble(case: Case) -> bool:
    """Whether a merge would join opposites, or give a word such as "tomorrow" another day."""
    gists = [Gist(memory) for memory in case.entries]
    newest_day = case.saved(gists[-1].memory)[:10]
    older = [gist for gist in gists if case.saved(gist.memory)[:10] != newest_day]
    if any(read_timing(gist, ANY_MONDAY).dates for gist in older):
        return True
    return any(says_the_opposite(*pair) for pair in combinations(gists, 2))


def merging(case: Case) -> ReviewAnswer | None:
    entries = case.entries
    if merge_obstacle(entries) or would_garble(case):
        return None
    survivor = min(map(Gist, entries), key=survivor_rank).memory.id
    return ReviewAnswer(
        "merge", _without([memory.id for memory in entries], survivor), survivor, case.question
    )


def _for_whole_entries(case: Case) -> Iterator[ReviewAnswer]:
    if case.other and (answer := merging(case)):
        yield answer
    for memory in case.entries:
        if memory.type in ROUTED_TYPES:
            yield ReviewAnswer("move", (memory.id,), shown=case.question)
        if memory.type != "document":
            yield ReviewAnswer("archive", (memory.id,), shown=case.question)


def _without(ids: Sequence[str], left_out: str) -> tuple[str, ...]:
    return tuple(key for key in ids if key != left_out)
